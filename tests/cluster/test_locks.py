"""What a node holds while it commits, and what it does when another holds what it needs."""

import asyncio

import pytest

from tests.support.wire import eventually, texts

pytestmark = pytest.mark.heavy

WAITING = (
    "SELECT pid, query FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
)


@pytest.fixture
async def rival(database):
    from turnkeeper_server.db.postgres import direct_connection

    async with direct_connection(database) as connection:
        yield connection


async def waiting_for(rival):
    await rival.execute("SELECT pg_stat_clear_snapshot()")
    return await rival.fetchrow(WAITING)


async def paused_session(node):
    session = await node.admin.new_session()
    await session.call("queue.pause")
    return session


async def test_a_node_writes_its_rows_before_it_takes_the_commit_lock(nodes, rival):
    await nodes[0].harness()
    session = await paused_session(nodes[0])
    for _ in range(20):  # Any commits that the nodes' start has made it take the lock first for.
        await session.call("queue.pause")
    async with rival.transaction():
        await rival.execute("SELECT FROM feed_head FOR UPDATE")
        queueing = asyncio.create_task(session.prompt("one"))
        pid, query = await eventually(lambda: waiting_for(rival))
        written = "SELECT relation::regclass::text FROM pg_locks WHERE pid = $1 AND mode = $2"
        tables = {name for [name] in await rival.fetch(written, pid, "RowExclusiveLock")}
    assert "append_to_feed" in query
    assert tables >= {"receipts", "sessions", "log"}
    await queueing


async def test_a_node_that_meets_a_locked_row_waits_for_it_alone(nodes, rival):
    async def waits_alone():
        waiting = await waiting_for(rival)
        alone = "SELECT 1 FROM pg_locks WHERE pid = $1 AND locktype = $2 AND mode = 'ExclusiveLock'"
        return waiting and await rival.fetchval(alone, waiting["pid"], "advisory")

    await nodes[0].harness()
    session = await paused_session(nodes[0])
    async with rival.transaction():
        await rival.execute("SELECT FROM sessions FOR UPDATE")
        queueing = asyncio.create_task(session.prompt("one"))
        await eventually(waits_alone)
    await queueing
    assert texts(await session.snapshot()) == ["one"]


async def test_nodes_that_change_the_same_sessions_in_opposite_orders_lose_nothing(nodes):
    await nodes[0].harness()
    sessions = [await paused_session(nodes[0]) for _ in range(6)]
    for turn in range(20):
        await asyncio.gather(
            *(nodes[1].admin.on(each).prompt(f"{turn}a") for each in sessions),
            *(nodes[2].admin.on(each).prompt(f"{turn}b") for each in reversed(sessions)),
        )
    expected = sorted(f"{turn}{node}" for turn in range(20) for node in "ab")
    assert [sorted(texts(await each.snapshot())) for each in sessions] == [expected] * 6
