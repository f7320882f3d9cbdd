"""One person's backlog doesn't keep slots from others."""

import pytest

from tests.support.wire import DONE


async def test_a_free_slot_goes_to_who_holds_the_fewest_and_priority_orders_their_own(server):
    harness, ann, ben = (
        await server.harness(),
        await server.sign_in("ann"),
        await server.sign_in("ben"),
    )
    await server.admin.call("config.set", maxConcurrent=2)
    for key in ("ann1", "ann2", "ann3", "ann4"):
        await ann.new_task(key, f"[{key}]", priority=10)
    for key, priority in (("ben-low", 1), ("ben-high", 2)):
        await ben.new_task(key, f"[{key}]", priority=priority)
    first = await harness.take()
    assert "[ann1]" in first["prompt"]
    for key in ("ann2", "ben-high", "ben-low", "ann3"):
        assert f"[{key}]" in (await harness.play(DONE))["prompt"]


async def test_with_one_slot_people_take_turns(server):
    harness, ann, ben = (
        await server.harness(),
        await server.sign_in("ann"),
        await server.sign_in("ben"),
    )
    await server.admin.call("config.set", maxConcurrent=1)
    for person, key in [(ann, "a1"), (ann, "a2"), (ann, "a3"), (ben, "b1"), (ben, "b2")]:
        await person.new_task(key, f"[{key}]")
    for key in ("a1", "b1", "a2", "b2", "a3"):
        assert f"[{key}]" in (await harness.play(DONE))["prompt"]


async def test_so_it_is_with_a_harnesss_slots_also_after_a_restart(server):
    harness = await server.harness(capacity=2)
    ann, ben = await server.sign_in("ann"), await server.sign_in("ben")
    for person, text in [*((ann, f"a{n}") for n in range(4)), (ben, "b0"), (ben, "b1")]:
        await (await person.new_session()).prompt(text)
    turns = [(await harness.take())["id"] for _ in range(2)]
    await server.restart()
    harness = await server.harness(capacity=2, turns=turns)
    await harness.finish(turns[1])
    assert [(await harness.complete())["prompt"] for _ in range(4)] == ["b0", "b1", "a2", "a3"]


async def test_a_task_gets_onto_a_harness_that_anothers_sessions_crowd(server):
    harness = await server.harness(capacity=1)
    ann, ben = await server.sign_in("ann"), await server.sign_in("ben")
    for number in range(4):
        await (await ann.new_session()).prompt(f"a{number}")
    own = await ann.new_task("own")
    await ben.new_task("other", "[ben]")
    prompts = [(await harness.play(DONE))["prompt"] for _ in range(3)]
    assert ["[ben]" in each for each in prompts].count(True) == 1
    assert (await own.get())["status"] == "pending"


@pytest.mark.parametrize("has", ["a turn", "a prompt that is being edited"])
async def test_and_so_it_does_if_its_owner_has_less_there(server, has):
    harness = await server.harness(capacity=4)
    ann, ben = await server.sign_in("ann"), await server.sign_in("ben")
    session = await ben.new_session()
    await session.call("queue.pause")
    action_id = await session.prompt("b0")
    if has != "a turn":
        await session.call("queue.hold", actionId=action_id)
    await session.call("queue.resume")
    for number in range(6):
        await (await ann.new_session()).prompt(f"a{number}")
    turns = [await harness.take() for _ in range(4)]
    await ben.new_task("other", "[ben]")
    await harness.finish(turns[-1]["id"])
    assert "[ben]" in (await harness.take())["prompt"]
