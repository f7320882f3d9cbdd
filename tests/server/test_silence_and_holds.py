"""A turn that says nothing is shown as silent, and an entry that is being edited isn't sent."""

import pytest

from tests.support.wire import chunk, permission, refused
from turnkeeper_protocol.wire import timestamp


async def silent_since(session):
    await session.call("action.seen", actionId="behind any alarm")
    return (await session.snapshot())["running"].get("silentSince")


async def test_two_minutes_without_an_update_or_a_question(server, session, harness):
    clock, action_id = server.clock, await session.prompt("go")
    await harness.take()
    clock.advance(seconds=100)
    await harness.call("turn.update", actionId=action_id, seq=1, updates=[chunk("a")])
    spoke_at = clock.now()
    clock.advance(seconds=119)
    assert await silent_since(session) is None
    clock.advance(seconds=1)
    assert await silent_since(session) == timestamp(spoke_at)
    await harness.call("turn.update", actionId=action_id, seq=2, updates=[chunk("b")])
    assert await silent_since(session) is None

    await harness.begin("turn.ask", actionId=action_id, question=permission())
    question = await session.question()
    clock.advance(minutes=60)
    assert await silent_since(session) is None
    await session.choose(question, "ok")
    answered_at = clock.now()
    clock.advance(minutes=2)
    assert await silent_since(session) == timestamp(answered_at)


@pytest.mark.parametrize("ending", ["edit", "remove", "steer", "release", "leave", "time"])
async def test_a_held_entry_waits_until_its_hold_ends(server, session, harness, ending):
    editor = await server.connect(server.admin_token)
    running, held, _ = await session.prompts("running", "held", "behind")
    with refused("not_queued"):
        await session.call("queue.hold", actionId=running)
    for _ in range(2):
        await editor.on(session).call("queue.hold", actionId=held)
        server.clock.advance(seconds=59)
    await harness.complete()
    server.clock.advance(seconds=60)
    assert (await session.waits_for(), await harness.started()) == ("editing", [running])
    assert (await server.admin.call("digest.get"))["attention"] == []

    if ending == "leave":
        await editor.close()
    elif ending == "time":
        server.clock.advance(seconds=1)
    else:
        text = {"prompt": "held"} if ending == "edit" else {}
        await session.call(f"queue.{ending}", actionId=held, **text)
    assert (await harness.take())["prompt"] == ("behind" if ending == "remove" else "held")


async def test_a_held_entry_takes_no_slot_from_others(server, admin):
    harness = await server.harness(capacity=1)
    held, other = await admin.new_session(), await admin.new_session()
    await held.call("queue.hold", actionId=(await held.prompts("running", "held"))[1])
    await harness.complete()
    await other.prompt("goes")
    assert (await harness.take())["prompt"] == "goes"
