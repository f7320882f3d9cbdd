"""`queue.inject`, beyond the conformance kit's cases."""

import pytest

from tests.support.wire import new_id, refused, texts


@pytest.fixture
async def ids(session, harness):
    """A running turn that takes prompts, and two that wait."""
    ids = await session.prompts("running", "joining", "last")
    await harness.take(canInject=True)
    return ids


async def test_an_entry_on_its_way_can_not_be_changed(session, harness, ids):
    _, joining, last = ids
    injecting = await session.begin("queue.inject", actionId=joining)
    for method, fields in (("edit", {"prompt": "x"}), ("remove", {}), ("steer", {}), ("move", {})):
        with refused("invalid_state", "on its way"):
            await session.call(f"queue.{method}", actionId=joining, **fields)
    assert "another prompt" in (await session.call("queue.inject", actionId=last))["why"]
    await session.call("queue.clear")
    snapshot = await session.snapshot()
    assert (texts(snapshot), snapshot["running"]["injecting"]) == (["joining"], joining)
    await harness.answer_injection(False)
    assert not (await injecting)["injected"]
    assert (await session.snapshot())["running"]["canInject"]


async def test_an_offer_outlasts_a_restart_and_a_repeated_call_learns_its_outcome(
    server, session, harness, ids
):
    running, joining, _ = ids
    await session.begin("queue.inject", call_id := new_id(), actionId=joining)
    first = await harness.next("turn.inject")
    await server.restart()
    session = server.admin.on(session)
    again = await session.begin("queue.inject", call_id, actionId=joining)
    harness = await server.harness(turns=[running])
    assert await harness.answer_injection(True) == first
    assert (await again)["injected"]

    await server.restart()
    session = server.admin.on(session)
    assert await session.state(joining) == "running"
    await (await server.harness(turns=[running])).finish(running, "cancelled")
    assert await session.state(joining) == "cancelled"
    assert (await session.call("queue.inject", call_id, actionId=joining))["injected"]


async def test_an_error_for_an_answer_leaves_it_queued(session, harness, ids):
    injecting = await session.begin("queue.inject", actionId=ids[1])
    await harness.send(
        id=(await harness.next("turn.inject"))["id"], error={"code": 1, "message": "?"}
    )
    assert not (await injecting)["injected"]


@pytest.mark.parametrize("rest", ['"error":null', '"result":{"injected":1e999}'])
async def test_an_unreadable_answer_leaves_it_queued(session, harness, ids, rest):
    injecting = await session.begin("queue.inject", actionId=ids[1])
    offer = await harness.next("turn.inject")
    await harness.socket.send(f'{{"jsonrpc":"2.0","id":"{offer["id"]}",{rest}}}')
    assert not (await injecting)["injected"]
    await harness.call("hello")


async def test_only_a_waiting_prompt_can_be_injected(session, ids):
    with refused("not_queued", state="running"):
        await session.call("queue.inject", actionId=ids[0])
    with refused("invalid_state", "turn of its own"):
        await session.call("queue.inject", actionId=(await session.control("compact"))["actionId"])


async def test_injected_prompts_count_towards_the_queues_limit(session, harness, ids):
    injecting = await session.begin("queue.inject", actionId=ids[1])
    await harness.answer_injection(True)
    await injecting
    await session.prompts(*"x" * 48)
    with refused("queue_full"):
        await session.prompt("one more")


async def test_a_retry_brings_the_prompts_that_had_joined(session, harness, ids):
    running, joining, _ = ids
    injecting = await session.begin("queue.inject", actionId=joining)
    await harness.answer_injection(True)
    await injecting
    await session.call("queue.pause")
    await harness.call("turn.finish", actionId=running, error="no credit", injected=[joining])

    retried = await session.call("queue.retry", actionId=running, keepPause=True)
    snapshot = await session.snapshot()
    assert (texts(snapshot), snapshot["waiting"]["reason"]) == (
        ["running", "joining", "last"],
        "paused",
    )
    assert retried["injected"] == [snapshot["entries"][1]["actionId"]]
