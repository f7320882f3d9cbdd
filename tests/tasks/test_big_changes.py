"""A change to many tasks, runs or rows takes several commits, and is finished after a restart."""

import asyncio

import pytest

from tests.support.wire import DONE, chunk, eventually, new_id, refused

MANY = 70


async def paused_ones(admin):
    tasks = (await admin.call("task.list", limit=1000))["tasks"]
    return {each["key"] for each in tasks if each["paused"]}


@pytest.mark.parametrize("restarts", [False, True])
async def test_revoking_pauses_every_task_and_starts_none_meanwhile(server, harness, restarts):
    ann, keys = await server.sign_in("ann"), {f"k{number}" for number in range(MANY)}
    await server.admin.call("config.set", maxConcurrent=1)
    # The last key runs first, and the next ones due are the last to be paused.
    for key in sorted(keys, reverse=True):
        await ann.new_task(key, "[ann]")
    await server.admin.new_task("k5-other", "[other]")
    running = await harness.take()

    revoking = await server.admin.begin("token.revoke", name="ann")
    assert await harness.cancelled() == running["id"]
    if restarts:
        await server.restart()
        harness = await server.harness()
        await eventually(lambda: _equals(paused_ones(server.admin), keys))
    else:
        await harness.finish(running["id"], "cancelled")
        assert (await revoking)["runs"] == 1
        assert await paused_ones(server.admin) == keys
    assert "[other]" in (await harness.take())["prompt"]


async def _equals(found, expected):
    return await found == expected


async def test_sharing_and_deleting_a_task_reach_all_its_runs(server, admin, harness):
    ben, task = await server.sign_in("ben"), await admin.new_task()
    for _ in range(44):
        await harness.play(DONE)
        await task.do("rerun", force=True)
    await harness.play(DONE)

    async def seen():
        return len((await ben.call("session.list", limit=1000))["sessions"])

    await task.do("grant", name="ben", level="view")
    assert await seen() == 45
    await task.do("delete")
    assert (await seen(), await server.rows("SELECT 1 FROM runs")) == (0, [])


async def many_tasks(admin):
    keys = [f"k{number}" for number in range(MANY)]
    await asyncio.gather(*(admin.new_task(key, cron="@yearly") for key in keys))
    return keys


async def test_many_keys_take_several_commits_in_order_and_happen_once(server, admin, harness):
    keys, call_id = await many_tasks(admin), new_id()
    named = [*keys, "none", keys[0]]
    archiving = await admin.begin("task.archive", call_id, keys=named)
    await admin.call("task.restore", key=keys[-1])
    reply = await archiving
    assert [(each["key"], each["ok"]) for each in reply["results"]] == [
        (key, key != "none") for key in named
    ]
    assert await admin.call("task.archive", call_id, keys=named) == reply
    await admin.call("task.pause", used := new_id(), key=keys[-1])
    with refused("id_conflict"):
        await admin.call("task.delete", used, keys=keys)
    assert await server.rows("SELECT count(*) FROM tasks WHERE archived") == [(MANY - 1,)]
    entries = (await admin.call("audit.list", method="task.archive"))["entries"]
    assert [len(each["params"]["keys"]) for each in entries] == [10] * 7


@pytest.mark.heavy
@pytest.mark.sqlite_only
async def test_a_call_with_many_keys_goes_on_where_it_was_cut_off(server, admin, harness):
    keys, call_id = await many_tasks(admin), new_id()
    with server.database() as db:
        db.execute(
            "CREATE TRIGGER fault BEFORE DELETE ON tasks WHEN old.key = 'k50'"
            " BEGIN SELECT json('broken'); END"
        )
    with refused("unavailable"):
        await admin.call("task.delete", call_id, keys=keys)
    assert await server.rows("SELECT count(*) FROM tasks") == [(MANY - 50,)]
    with server.database() as db:
        db.execute("DROP TRIGGER fault")
    await server.restart()
    await server.admin.new_task(keys[0], cron="@yearly")
    reply = await server.admin.call("task.delete", call_id, keys=keys)
    assert [each["ok"] for each in reply["results"]] == [True] * MANY
    assert await server.rows("SELECT key FROM tasks") == [(keys[0],)]


async def test_many_sessions_are_deleted_in_several_commits(admin, harness):
    ids = [each.id for each in await asyncio.gather(*(admin.new_session() for _ in range(25)))]
    reply = await admin.call("session.deleteMany", agentSessionIds=[*ids, "none", ids[0].upper()])
    assert [each["ok"] for each in reply["results"]] == [True] * 25 + [False, True]
    assert (await admin.call("session.list"))["sessions"] == []
    assert len((await admin.call("audit.list", method="session.deleteMany"))["entries"]) == 3


async def test_a_long_session_is_gone_at_once_and_its_rows_soon(server, admin, harness, session):
    await session.call("attachment.upload", name="a", data="AAAA")
    first = await session.prompt("long", actionId=new_id())
    await harness.play(*[chunk("x" * 1000)] * 3000)
    await asyncio.gather(*(session.control("stop") for _ in range(120)))
    await session.call("session.delete")
    assert (await admin.call("session.list"))["sessions"] == []
    assert (await admin.call("digest.get"))["totals"]["prompts"] == 0
    await server.restart()
    with refused("forbidden"):
        await server.admin.on(session).call("action.get", actionId=first)
    await server.until_empty("sessions", "log", "files", "actions")
    assert await server.rows("SELECT 1 FROM receipts WHERE expires_at IS NULL") == []
    assert await server.rows("SELECT sessions, stored_bytes FROM holdings") == [(0, 0)]


@pytest.mark.parametrize("is_late", [False, True])
async def test_a_long_reply_is_judged_whole_though_it_is_read_ahead(admin, harness, is_late):
    task = await admin.new_task()
    turn = (await harness.take())["id"]
    await harness.call("turn.update", actionId=turn, seq=1, updates=[chunk("a ")] * 500)
    # Sent without waiting, it isn't stored yet when the finish is prepared.
    last = await harness.begin("turn.update", actionId=turn, seq=501, updates=[chunk(f"\n{DONE}")])
    if not is_late:
        await last
    await harness.finish(turn)
    assert (await task.ending())["result"] == "done"
    assert (await task.get())["reports"]["report"].count("a ") >= 500


async def test_a_small_change_does_not_wait_for_anothers_big_one(server, admin, harness):
    ann = await server.sign_in("ann")
    await asyncio.gather(*(ann.new_task(f"k{number}", cron="@yearly") for number in range(MANY)))
    await admin.new_task("small", cron="@yearly")
    await admin.send(id="big", method="token.revoke", params={"name": "ann"})
    await admin.send(id="small", method="task.delete", params={"key": "small"})

    def answered():
        return [each["id"] for each in admin.inbox if each.get("id") in ("big", "small")]

    await admin.until(lambda: len(answered()) == 2)
    assert answered() == ["small", "big"]
