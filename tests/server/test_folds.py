"""A finished turn's fold is stored, and its messages are the same as those made from the log."""

import pytest

from tests.support.jobs import OFFER, changed, edit, job
from tests.support.wire import TOOL, chunk, eventually, permission, refused
from turnkeeper_server.db import postgres

MIB = 1024 * 1024


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER)


async def sql(server, statement):
    """On the database itself, since a copy has no folds."""
    if url := server.settings.get("database_url"):
        async with postgres.direct_connection(url) as connection:
            return await connection.fetch(statement)
    with server.database() as db:
        return db.execute(statement).fetchall()


async def until_folded(server, turns):
    async def are_stored():
        server.clock.advance(seconds=2)
        return len(await sql(server, "SELECT 1 FROM folds")) == turns

    await eventually(are_stored)


async def in_pages(session, limit):
    backwards, forwards = [], []
    while page := await session.messages(
        limit=limit, beforeSeq=backwards[0]["seq"] if backwards else 10**9
    ):
        backwards = page + backwards
    while page := await session.messages(
        limit=limit, afterSeq=forwards[-1]["seq"] if forwards else 0
    ):
        forwards += page
    assert forwards == backwards
    return forwards


async def test_stored_folds_give_the_same_messages_without_the_updates(server, session, harness):
    first, joining, *_ = await session.prompts("first", "joining", "silent", "third", "running")
    await harness.take(canInject=True)
    await harness.call("turn.update", actionId=first, seq=1, updates=[chunk("a\0é"), TOOL])
    injecting = await session.begin("queue.inject", actionId=joining)
    await harness.answer_injection(True)
    await injecting
    asking = await harness.begin("turn.ask", actionId=first, question=permission())
    await session.choose(await session.question(), "ok")
    await asking
    await harness.call("turn.update", actionId=first, seq=3, updates=[chunk("b")])
    await harness.finish(first)
    await harness.complete()
    await harness.play("c", error="It broke.")
    await session.call("queue.resume")
    await harness.take()
    from_the_log = await session.messages()
    texts = ["first", "a\0é\n\nb", "joining", "silent", "third", "c", "running"]
    assert [each["text"] for each in from_the_log] == texts

    await until_folded(server, 3)
    await sql(server, "DELETE FROM log WHERE kind = 'update'")
    for limit in (1, 3, 100):
        assert await in_pages(session, limit) == from_the_log


async def test_what_happens_to_a_turn_after_it_was_folded_shows(server, session, harness):
    action_id = await session.prompt("Edit.")
    await edit(harness, "a")
    await until_folded(server, 1)
    undoing = await session.begin("changes.undo", actionId=action_id)
    await job(harness, "undo", changes=changed("a"))
    undo_id = (await undoing)["actionId"]
    assert [each["undoneBy"] for each in await session.messages()] == [undo_id] * 2


async def test_a_start_folds_what_was_missed_and_a_deletion_removes_it(server, session, harness):
    for _ in range(2):
        await session.prompt("q")
        await harness.complete("a")
    await server.restart()
    await until_folded(server, 2)
    session = server.admin.on(session)
    await session.call("session.delete")
    with refused("forbidden"):
        await session.messages()
    await until_folded(server, 0)


async def test_a_long_running_turn_is_folded_on_from_where_it_was_last_read(
    server, session, harness
):
    action_id = await session.prompt("q")
    await harness.take()
    await harness.call("turn.update", actionId=action_id, seq=1, updates=[chunk("a")] * 600)
    assert (await session.messages())[1]["text"] == "a" * 600
    await sql(server, "DELETE FROM log WHERE kind = 'update'")
    await harness.call("turn.update", actionId=action_id, seq=601, updates=[chunk("b")])
    assert (await session.messages())[1]["parts"] == [{"type": "text", "text": "a" * 600 + "b"}]


@pytest.mark.heavy
async def test_many_and_large_turns_are_folded_and_read_in_pieces(server, session, harness):
    for number in range(60):
        await session.prompt(f"q{number}" + "x" * (number % 20 == 1) * (MIB - 9))
        await harness.complete(*["y" * MIB] * 5 if number == 30 else [f"a{number}"])
    from_the_log = await in_pages(session, 1000)
    assert [each.get("truncated") for each in from_the_log].count(True) == 1
    await until_folded(server, 60)
    assert await in_pages(session, 1000) == from_the_log
