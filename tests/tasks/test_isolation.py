"""A slow disk, a long read or one task's fault holds up and fails nobody else."""

import asyncio
import os
import threading
from pathlib import Path

import pytest

from tests.support.wire import DONE, eventually
from turnkeeper_server.features.harnesses.calls import workspaces
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.service import run_files, starter
from turnkeeper_server.features.tasks.store import queries


@pytest.fixture
def gate():
    """`wait` blocks a thread until the test opens the gate, or ends."""

    class Gate(threading.Event):
        reached = False

        def wait(self):
            self.reached = True
            super().wait()

    yield (gate := Gate())
    gate.set()


async def test_a_disk_that_hangs_holds_up_no_commit(admin, session, harness):
    task = await admin.new_task()
    turn = await harness.take()
    folder = Path((await task.get())["workDir"])
    await eventually((folder / "task.md").exists)
    # Opening it waits for a writer, as a dead network mount would.
    os.mkfifo(pipe := folder / "result.json")
    try:
        await task.do("stop")
        await harness.finish(turn["id"], "cancelled")
        assert await session.prompt("goes through")
        assert not (folder / "report.md").exists()
    finally:
        await asyncio.to_thread(pipe.write_text, "")
    await eventually(pipe.is_file)
    assert await task.folder() == folder


async def test_an_unwritable_folder_costs_one_try_at_a_time(server, admin, harness, caplog):
    def tries():
        return sum("can't write a run's files" in each for each in caplog.messages)

    (runs := server.data / "runs").write_text("a file in the folder's place")
    tasks = []
    for number in range(4):
        tasks.append(await admin.new_task(f"task{number}"))
        await eventually(lambda n=number: tries() == 2 * n + 1)
        await harness.play(DONE)
        await eventually(lambda n=number: tries() == 2 * n + 2)
    server.clock.advance(minutes=1)
    await eventually(lambda: tries() > 8)
    await admin.call("task.list")
    assert tries() == 9

    runs.unlink()
    server.clock.advance(minutes=1)
    for task in tasks:
        assert (await task.folder() / "report.md").read_text() == DONE


async def test_a_slow_folder_gets_what_was_committed(server, admin, harness, gate, monkeypatch):
    write = run_files._write
    monkeypatch.setattr(run_files, "_write", lambda *each: gate.wait() or write(*each))
    folders = []
    for key, verb, change in [("a", "update", {"content": "Changed."}), ("b", "delete", {})]:
        task = await admin.new_task(key, "As it ran.")
        await harness.play(DONE)
        folders.append(Path((await task.ending())["workDir"]))
        await task.do(verb, **change)
    gate.set()
    await server.stop()
    for folder in folders:
        texts = [(folder / name).read_text() for name in ("task.md", "report.md")]
        assert texts == ["As it ran.", DONE]


async def test_a_fault_in_the_outbox_is_tried_again(server, admin, harness, monkeypatch, caplog):
    monkeypatch.setattr(run_files, "_write", lambda *_: 1 / 0)
    task = await admin.new_task()
    await eventually(lambda: "ZeroDivisionError" in caplog.text)
    caplog.clear()
    monkeypatch.undo()
    await harness.play(DONE)
    server.clock.advance(seconds=5)
    assert (await task.folder() / "task.md").read_text() == "Do it."


@pytest.mark.parametrize(("module", "name"), [(starter, "run_name"), (views, "task_info")])
async def test_a_fault_in_starting_a_task_fails_nothing_else(
    server, admin, monkeypatch, caplog, module, name
):
    def or_fail(key_or_task, *rest):
        assert getattr(key_or_task, "key", key_or_task) != "faulty"
        return sound_function(key_or_task, *rest)

    harness, sound_function = await server.harness(capacity=1), getattr(module, name)
    session = await admin.new_session()
    await session.prompt("unrelated")
    turn = await harness.take()
    faulty, sound = await admin.new_task("faulty", priority=9), await admin.new_task("sound")
    monkeypatch.setattr(module, name, or_fail)

    await harness.finish(turn["id"])
    assert await session.state(turn["id"]) == "completed"
    await harness.play(DONE)
    assert (await sound.ending())["result"] == "done"
    [item] = (await admin.call("digest.get"))["attention"]
    assert (item["key"], "caused a fault" in item["text"]) == ("faulty", True)
    assert "starting a task failed" in caplog.text
    caplog.clear()

    monkeypatch.undo()
    server.clock.advance(minutes=1)
    await harness.play(DONE)
    assert (await faulty.ending())["result"] == "done"


async def test_a_slow_folder_holds_up_only_workspace_add(server, session, gate, monkeypatch):
    await server.built_in_harness()
    monkeypatch.setattr(workspaces, "_resolve", lambda path: gate.wait() or path)
    monkeypatch.setattr(workspaces, "_LOOKUP_TIMEOUT_S", 600)
    other = await server.connect(server.admin_token)
    adding = await other.begin("workspace.add", path="/mnt/slow")
    await eventually(lambda: gate.reached)
    assert await session.prompt("goes through")
    gate.set()
    assert (await adding)["id"] == "slow"


@pytest.mark.sqlite_only
async def test_a_long_task_list_holds_up_no_commit(server, admin, harness, gate, monkeypatch):
    async def slowly(*arguments):
        gate.wait()
        return await task_page(*arguments)

    task_page = queries.task_page
    monkeypatch.setattr(queries, "task_page", slowly)
    listing = await (await server.connect(server.admin_token)).begin("task.list")
    await eventually(lambda: gate.reached)
    await admin.new_task(cron="@daily")
    gate.set()
    assert (await listing)["total"] == 1


async def test_a_task_is_read_as_of_one_moment(server, admin, harness):
    task = await admin.new_task(content="1", priority=1, cron="@daily")
    reader = await server.connect(server.admin_token)

    async def change():
        for number in range(60):
            await task.do("update", content=str(number % 9 + 1), priority=number % 9 + 1)

    changing, seen = asyncio.create_task(change()), []
    while not changing.done():
        seen += (await reader.call("task.list", bodies=True))["tasks"]
        seen.append((await reader.call("task.get", key=task.key))["task"])
    await changing
    assert {int(each["body"]) - each["priority"] for each in seen} == {0}
