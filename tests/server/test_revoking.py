"""Taking access away also ends the work that it had started."""

import asyncio

import pytest

from tests.support.wire import DONE, refused, texts


@pytest.fixture
async def alice(server, session):
    alice = await server.sign_in("alice")
    await session.call("session.grant", name="alice", level="edit")
    return alice


async def test_revoking_stops_the_turn_and_removes_the_prompts_of_a_person_and_their_bot(
    server, admin, harness, session, alice
):
    bot = await server.sign_in("helper", "bot", actsFor="alice")
    running, waiting = await alice.on(session).prompts("hers", "hers too")
    await bot.on(session).prompt("her bot's")
    await session.prompt("the admin's")
    await harness.take()
    assert await admin.call("token.revoke", name="alice") == {"runs": 0, "turns": 1, "prompts": 2}
    await harness.finish(await harness.cancelled(), "cancelled")

    assert (await session.state(running), await session.state(waiting)) == ("cancelled", "removed")
    assert texts(await session.snapshot()) == ["the admin's"]
    assert (await session.waits_for(), await harness.started()) == ("stopped", [running])
    assert "hers too" in [each.get("prompt") for each in await session.log()]


async def test_revoking_a_bot_leaves_its_persons_work(server, admin, harness, session, alice):
    bot = await server.sign_in("helper", "bot", actsFor="alice")
    await alice.on(session).prompts("running", "hers")
    await bot.on(session).prompt("the bot's")
    assert await admin.call("token.revoke", name="helper") == {"runs": 0, "turns": 0, "prompts": 1}
    snapshot = await session.snapshot()
    assert (texts(snapshot), "cancelling" in snapshot["running"]) == (["hers"], False)


async def test_an_admins_prompts_are_found_in_sessions_that_grant_them_nothing(
    server, admin, session
):
    other = await server.sign_in("other", "admin")
    await session.call("queue.pause")
    await other.on(session).prompt("theirs")
    await server.restart()
    assert (await server.admin.call("token.revoke", name="other"))["prompts"] == 1
    assert texts(await server.admin.on(session).snapshot()) == []


async def test_a_prompt_sent_in_the_same_commit_is_removed_too(admin, session, alice):
    await session.call("queue.pause")
    for number in range(20):
        await alice.on(session).begin("session.control", type="prompt", prompt=str(number))
    await asyncio.sleep(0)
    await admin.call("token.revoke", name="alice")
    assert texts(await session.snapshot()) == []


@pytest.mark.parametrize("answered", [True, False])
async def test_a_turn_that_was_given_their_prompt_is_stopped(
    admin, harness, session, alice, answered
):
    turn = await session.prompt("the admin's")
    await harness.take(canInject=True)
    hers = await alice.on(session).prompt("hers")
    await session.begin("queue.inject", actionId=hers)
    request = await harness.next("turn.inject")
    if answered:
        await harness.send(id=request["id"], result={"injected": True})
        await harness.barrier()
    await admin.call("token.revoke", name="alice")
    await harness.send(id=request["id"], result={"injected": False})
    await harness.finish(await harness.cancelled(), "cancelled")
    assert (await session.state(hers), await harness.started()) == ("cancelled", [turn])


async def test_revoking_stops_a_run_and_kills_its_check(server, admin, harness):
    alice = await server.sign_in("alice")
    await alice.new_task("checking", check="make test")
    await harness.play(DONE)
    job = await harness.next("job.start")
    await alice.new_task("working")
    turn = await harness.take()
    assert await admin.call("token.revoke", name="alice") == {"runs": 2, "turns": 0, "prompts": 0}
    assert (await harness.next("job.cancel"))["params"]["jobId"] == job["id"]
    await harness.finish(await harness.cancelled(), "cancelled")
    await harness.send(id=job["id"], result={"exitCode": 1})
    tasks = (await admin.call("task.list"))["tasks"]
    assert [each["executions"][-1]["error"] for each in tasks] == [
        "the access of alice was revoked"
    ] * 2
    assert (await harness.started())[-1] == turn["id"]


@pytest.mark.parametrize("level", ["view", "none"])
async def test_a_withdrawn_grant_removes_waiting_prompts_in_that_session_alone(
    admin, harness, session, alice, level
):
    await alice.on(session).prompts("running", "waiting")
    await harness.take()
    elsewhere = await alice.new_session()
    await elsewhere.prompts("running", "waiting")
    ended = await session.call("session.grant", name="alice", level=level)
    assert ended == {"runs": 0, "turns": 0, "prompts": 1}
    snapshot = await session.snapshot()
    assert (texts(snapshot), "cancelling" in snapshot["running"]) == ([], False)
    assert texts(await elsewhere.snapshot()) == ["waiting"]


async def test_a_withdrawn_grants_prompt_does_not_come_back_from_a_failed_start(
    harness, session, alice
):
    hers = await alice.on(session).prompt("hers")
    await session.call("session.grant", name="alice", level="none")
    await harness.refuse()
    assert await session.state(hers) == "cancelled"


async def test_someone_whom_a_harness_no_longer_lists_can_do_no_more_there(server, harness, admin):
    alice, bob = await server.sign_in("alice"), await server.sign_in("bob")
    hers, his = await alice.new_session(), await bob.new_session()
    running, waiting = await hers.prompts("running", "waiting")
    await admin.on(hers).prompt("the admin's")
    await harness.take()
    task = await alice.new_task()
    await harness.register(users=["bob"], turns=[running, (await harness.take())["id"]])

    snapshot = await hers.snapshot()
    assert (texts(snapshot), snapshot["running"]["cancelling"]) == (["the admin's"], True)
    assert (await hers.state(waiting), (await task.ending())["result"]) == ("removed", "stopped")
    with refused("forbidden", "no longer lists"):
        await hers.prompt("again")
    with refused("forbidden", "no longer lists"):
        await hers.call("queue.edit", actionId=snapshot["entries"][0]["actionId"], prompt="mine")
    await his.prompt("as before")


async def test_revoking_someone_pauses_a_task_that_they_changed(server, admin, harness):
    changed, untouched = [await admin.new_task(key, cron="@hourly") for key in "ab"]
    await (await server.sign_in("bob", "admin")).call("task.update", key="a", check="his own")
    await (await server.sign_in("bobby", "admin")).call("task.update", key="b", priority=1)
    await admin.call("token.revoke", name="bob")
    assert [(await each.get())["paused"] for each in (changed, untouched)] == [True, False]


async def test_a_session_lists_people_with_the_access_that_they_have(server, session):
    for name, role in (("bob", "user"), ("root", "admin"), ("gone", "user")):
        await server.token(name, role)
        await session.call("session.grant", name=name, level="view")
    await server.admin.call("token.revoke", name="gone")
    people = {each.pop("name"): each for each in (await session.call("session.get"))["people"]}
    assert people["bob"] == {"level": "view", "role": "user"}
    assert (people["root"]["level"], people["gone"]["revoked"]) == ("owner", True)
