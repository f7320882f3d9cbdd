"""Each person has a share of the server, and a turn's log has a cap."""

import gc
import inspect
from functools import partial

import httpx
import pytest
from msgspec.structs import replace
from websockets.exceptions import InvalidStatus

from tests.support.wire import DONE, chunk, permission, refused
from turnkeeper_protocol.limits import KIB, LIMITS, MIB
from turnkeeper_server.transports.budget import Account, Budget

BLOCK = "x" * 64 * KIB


async def limited(server, **limits):
    await server.restart(limits=replace(LIMITS, **limits))
    await server.token("ann")
    ann, bot = await server.sign_in("ann"), await server.sign_in("bot", "bot", actsFor="ann")
    return ann, bot, await server.harness()


async def test_a_person_and_their_bots_share_their_connections(server):
    ann, bot, _ = await limited(server, person_connections=2)
    assert (await ann.call("hello"))["limits"]["personConnections"] == 2
    with pytest.raises(InvalidStatus, match="503"):
        await server.sign_in("ann")
    with refused("unavailable", "'ann' has their limit of 2 connections", limit=2):
        await (await server.connect()).call("hello", token=server.tokens["bot"])
    await server.sign_in("ben")
    await bot.socket.close()
    await ann.settle()
    await server.sign_in("ann")


async def test_and_their_event_streams(server):
    await limited(server, person_event_streams=1)
    url = f"http://127.0.0.1:{server.port}/api/queue/events"
    async with httpx.AsyncClient(trust_env=False) as http:

        def stream(token):
            return http.stream("GET", url, headers={"Authorization": f"Bearer {token}"})

        async with stream(server.tokens["ann"]), stream(server.tokens["bot"]) as second:
            assert (second.status_code, b"limit of 1 event" in await second.aread()) == (503, True)
            async with stream(server.admin_token) as other:
                assert other.status_code == 200


async def test_sessions_and_tasks_are_counted_across_restarts_and_deletions(server):
    ann, bot, harness = await limited(server, person_sessions=1, person_tasks=1)
    task = await bot.new_task()
    await harness.play(DONE)
    await task.ending()
    session = await bot.new_session()
    ann, bot, harness = await limited(server, person_sessions=1, person_tasks=1)
    with refused("too_large", "limit of 1 sessions", limit=1):
        await ann.new_session()
    with refused("too_large", "limit of 1 tasks", limit=1):
        await ann.new_task("another")
    await server.admin.new_session()
    await ann.on(session).call("session.delete")
    await ann.call("task.delete", key=task.key)
    await ann.new_session()
    await ann.new_task("another")


@pytest.mark.parametrize("what", ["prompt", "file", "task"])
async def test_stored_bytes_are_limited_until_something_is_deleted(server, what):
    ann, bot, _ = await limited(server, person_stored_bytes=len(BLOCK))
    full, other = await bot.new_session(), await ann.new_session()
    match what:
        case "prompt":
            await full.prompt(BLOCK)
        case "file":
            await full.call("attachment.upload", name="a", data="AAAA")
        case "task":
            await bot.new_task(content=BLOCK, cron="@yearly")
    for attempt in (other.prompt("more"), ann.new_task("new"), server.admin.on(other).prompt("so")):
        with refused("too_large", "'ann' has their limit of 65536 stored bytes"):
            await attempt
    await (await server.admin.new_session()).prompt("others go on")
    await full.control("stop")
    await (bot.call("task.delete", key="task") if what == "task" else full.call("session.delete"))
    await other.prompt("more")


async def test_a_run_does_not_start_for_an_owner_who_has_no_room(server):
    ann, _, harness = await limited(server, person_stored_bytes=len(BLOCK))
    assert "stored bytes" in (await (await ann.new_task(content=BLOCK)).ending())["error"]
    assert await harness.started() == []


@pytest.mark.parametrize(
    ("limit", "why"),
    [
        ("turn_log_bytes", "its log reached the limit of 131072"),
        ("person_stored_bytes", "131072 stored"),
    ],
)
async def test_a_turn_that_floods_its_log_is_stopped_and_fails(server, limit, why):
    ann, _, harness = await limited(server, **{limit: 2 * len(BLOCK)})
    session = await ann.new_session()
    flooding, waiting = await session.prompts("flood", "next")
    await harness.take()
    await harness.call("turn.update", actionId=flooding, seq=1, updates=[chunk(BLOCK)])
    await server.restart(limits=replace(LIMITS, **{limit: 2 * len(BLOCK)}))
    ann, harness = await server.sign_in("ann"), await server.harness(turns=[flooding])
    for seq in range(2, 8):
        await harness.call("turn.update", actionId=flooding, seq=seq, updates=[chunk(BLOCK)])
    assert await harness.cancelled() == flooding
    asked = await harness.call("turn.ask", actionId=flooding, question=permission())
    assert asked == {"answer": {"kind": "cancelled"}}
    await harness.finish(flooding, "cancelled")
    await harness.call("agent.update", agentSessionId=session.id, updates=[chunk("late")])

    session = ann.on(session)
    ending = await session.ending(flooding)
    assert (ending["state"], why in ending["error"]) == ("failed", True)
    assert (await session.state(waiting), await session.waits_for()) == ("queued", "turnFailed")
    *kept, marker = [each["update"] for each in await session.log() if each["kind"] == "update"]
    assert kept == [chunk(BLOCK)] * 2
    assert (marker["sessionUpdate"], why in marker["why"]) == ("_turnkeeper_omitted", True)


async def test_each_turn_has_the_whole_cap(server):
    ann, _, harness = await limited(server, turn_log_bytes=len(BLOCK))
    session = await ann.new_session()
    for _ in range(3):
        action_id = await session.prompt(BLOCK)
        await harness.play(BLOCK)
        assert await session.state(action_id) == "completed"


async def test_a_session_is_reused_though_there_is_no_room_for_another(server):
    ann, _, harness = await limited(server, person_sessions=1)
    await harness.register(workspaces=[{"id": "site", "path": "/site"}])
    first = await ann.new_session(workspace="site", reuse=True)
    assert (await ann.new_session(workspace="site", reuse=True)).id == first.id
    with refused("too_large", "limit of 1 sessions"):
        await ann.new_session(workspace="site", reuse=True, permissions="deny")


def test_the_budget_spares_a_connection_that_holds_little_however_long():
    budget, cut = Budget(MIB), []
    waiting, flooding = (Account(budget, partial(cut.append, name)) for name in ("wait", "flood"))
    waiting.add(200)
    waiting.since -= 3600
    flooding.add(MIB)
    assert (cut, budget.used) == (["flood"], 200)


async def test_a_refused_call_leaves_nothing_for_the_garbage_collector(server, session):
    """It runs seldom, and until then each such call would keep its params."""
    url = f"http://127.0.0.1:{server.port}/api/queue/task"
    headers = {"authorization": f"Bearer {server.admin_token}"}
    async with httpx.AsyncClient(headers=headers, trust_env=False) as web:
        gc.collect()
        gc.set_debug(gc.DEBUG_SAVEALL)
        try:
            with refused("not_queued"):
                await session.call("queue.edit", actionId="absent", prompt=BLOCK)
            with refused("invalid_params"):
                await session.call("session.get", unknown=BLOCK)
            task = {"requestId": "r", "key": "k", "content": BLOCK, "harness": "absent"}
            assert "absent" in (await web.post(url, json=task)).text
            await session.snapshot()
            gc.collect()
            frames = [each for each in gc.garbage if inspect.isframe(each)]
        finally:
            gc.set_debug(0)
            gc.garbage.clear()
    assert [each for each in frames if "turnkeeper_server" in each.f_code.co_filename] == []
