"""Calls that are decided while the commit before them is still being written."""

import asyncio
import os
import resource
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.processes import is_writer
from tests.support.wire import DONE, chunk, eventually, new_id, refused, texts
from turnkeeper_server.features.sessions.rules import entries

pytestmark = pytest.mark.sqlite_only
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")


@pytest.fixture
async def bystander(server):
    """Its reads wait for no change of its own."""
    return await server.connect(server.admin_token)


@pytest.fixture
def stalled(bystander):
    """Holds up the writer. It gives `send`, which returns once the server has taken the call."""
    [writer] = filter(is_writer, psutil.Process().children())

    async def send(wire, method, id=None, /, **params):
        pending = await wire.begin(method, id, **params)
        await bystander.settle()
        return pending

    @asynccontextmanager
    async def stall(*, then_fails=False):
        writer.suspend()
        try:
            yield send
            if then_fails:
                writer.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        finally:
            writer.resume()

    stall.mend = lambda: writer.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    return stall


def prompt(text):
    return {"type": "prompt", "prompt": text}


async def test_a_call_builds_on_the_one_being_written_and_neither_is_spoken_early(
    server, session, harness, bystander, stalled
):
    await session.call("queue.pause")
    viewer = bystander.on(session)
    await viewer.call("session.subscribe", afterSeq=0)
    await bystander.until(lambda: bystander.log)
    heard, first, second = len(bystander.inbox), new_id(), new_id()
    async with stalled() as send:
        calls = [
            await send(session, "session.control", first, **prompt("one")),
            await send(session, "session.control", second, **prompt("two")),
            await send(session, "queue.move", actionId=first),
        ]
        server.clock.advance(ms=1)
        calls.append(await send(session, "queue.resume"))
        server.clock.advance(ms=1)
        assert texts(await viewer.snapshot()) == []
        assert not any(each.reply.done() for each in calls)
        assert (len(bystander.inbox), harness.inbox) == (heard, [])
    for each in calls:
        await each
    assert (await harness.offered())["prompt"] == "two"
    # Each was decided when it came, and not when the disk answered.
    assert [each["createdAt"][-2] for each in await session.log()] == ["0"] * 4 + ["1"]


@on_linux
async def test_a_failed_write_takes_along_what_was_decided_on_top_of_it(
    session, harness, bystander, stalled
):
    await bystander.on(session).call("session.subscribe")
    first, second = new_id(), new_id()
    async with stalled(then_fails=True) as send:
        running = await send(session, "session.control", first, **prompt("runs"))
        waiting = await send(session, "session.control", second, **prompt("waits"))
        edit = await send(session, "queue.edit", actionId=second, prompt="edited")
    for each in (running, waiting, edit):
        with refused("unavailable"):
            await each
    stalled.mend()
    assert [texts(each) for each in bystander.snapshots] == [[]]
    assert (await session.log(), await harness.started()) == ([], [])

    assert (await session.control("prompt", second, prompt="waits"))["status"] == "sent"
    assert await harness.started() == [second]


@on_linux
async def test_a_refusal_that_rested_on_a_failed_write_is_never_given(session, stalled):
    async with stalled(then_fails=True) as send:
        deletion = await send(session, "session.delete")
        clearing = await send(session, "queue.clear")
    with refused("unavailable"):
        await deletion
    await clearing  # It has nothing to write.


@on_linux
async def test_a_revocation_that_was_not_written_locks_nobody_out(server, admin, harness, stalled):
    alice = await server.sign_in("alice")
    async with stalled(then_fails=True) as send:
        revocation = await send(admin, "token.revoke", name="alice")
    with refused("unavailable"):
        await revocation
    stalled.mend()
    await alice.new_session()


async def test_a_deletion_and_a_revocation_count_from_before_they_are_written(
    server, admin, session, stalled
):
    alice = await server.sign_in("alice")
    own = await alice.new_session()
    async with stalled() as send:
        deletion = await send(session, "session.delete")
        late = await send(session, "session.control", **prompt("too late"))
    await deletion
    with refused("forbidden"):
        await late

    async with stalled() as send:
        revocation = await send(admin, "token.revoke", name="alice")
        await send(own, "session.control", **prompt("too late"))
    await revocation
    await alice.closed()
    assert await admin.on(own).log() == []


async def test_a_query_sees_the_commit_that_was_being_written(admin, harness, stalled):
    task = {"key": "new", "content": "Do it.", "cron": "0 3 * * *"}
    await admin.new_task("other", cron="0 3 * * *")
    async with stalled() as send:
        created = await send(admin, "task.create", **task)
        again = await send(admin, "task.create", **task)
        update = await send(admin, "task.update", key="new", priority=3)
    await created
    with refused("task_exists"):
        await again
    await update
    assert (await admin.call("task.get", key="new"))["task"]["priority"] == 3


async def test_a_call_that_is_sent_again_during_its_write_happens_once(session, stalled):
    await session.call("queue.pause")
    id = new_id()
    async with stalled() as send:
        calls = [await send(session, "session.control", id, **prompt("once")) for _ in range(2)]
        other = await send(session, "session.control", **prompt("other"))
    assert [(await each)["actionId"] for each in calls] == [id, id]
    await other
    assert texts(await session.snapshot()) == ["once", "other"]


async def test_a_fault_on_top_fails_neither_the_write_below_nor_its_neighbours(
    session, stalled, monkeypatch, caplog
):
    await session.call("queue.pause")
    monkeypatch.setattr(entries, "prompt_content", lambda *_: 1 / 0)
    first = new_id()
    async with stalled() as send:
        below = await send(session, "session.control", first, **prompt("below"))
        before = await send(session, "session.control", **prompt("before"))
        faulty = await send(session, "queue.edit", actionId=first, prompt="faulty")
        after = await send(session, "session.control", **prompt("after"))
    for each in (below, before, after):
        await each
    with refused("internal_error"):
        await faulty
    assert texts(await session.snapshot()) == ["below", "before", "after"]
    faults = caplog.get_records("call")
    assert [each.getMessage() for each in faults if each.exc_info] == ["a change failed"]
    faults.clear()


async def test_a_run_stays_marked_until_its_folder_has_its_ending(server, admin, harness, stalled):
    """The run's start is written to its folder just as its end is written to the database."""
    (runs := server.data / "runs").write_text("in the way")
    task = await admin.new_task()
    turn = await harness.take()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[chunk(DONE)])
    folder = Path((await task.get())["workDir"])
    runs.unlink()
    folder.mkdir(parents=True)
    os.mkfifo(draft := folder / ".partial")
    server.clock.advance(minutes=1)
    await harness.barrier()
    async with stalled() as send:
        finish = await send(harness, "turn.finish", actionId=turn["id"], stopReason="end_turn")
        await asyncio.sleep(0.05)  # No message says that a job has been decided.
        await asyncio.to_thread(draft.read_bytes)
        await eventually((folder / "task.md").exists)
        draft.mkdir()
        await asyncio.sleep(0.05)
    await finish
    await harness.barrier()
    assert len(await server.rows("SELECT * FROM unfiled_runs")) == 1
