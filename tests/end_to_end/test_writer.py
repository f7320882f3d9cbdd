"""The process that writes to SQLite, when it or its server is killed or told to stop."""

import signal

import pytest

from tests.support.processes import all_end
from tests.support.wire import new_id, texts

pytestmark = pytest.mark.heavy


@pytest.fixture
async def paused(machine):
    await machine.serve()
    await machine.harness()
    session = await machine.admin.new_session(harness="bench")
    await session.call("queue.pause")
    await session.prompt("acknowledged")
    return session


async def test_the_server_ends_with_its_writer_and_says_why(machine, paused):
    machine.server.writer.kill()
    assert await machine.server.exit_code() == 1
    assert "the process that writes to the database has ended" in machine.server.output
    await machine.serve()
    assert texts(await machine.admin.on(paused).snapshot()) == ["acknowledged"]


async def test_no_server_starts_while_a_killed_ones_writer_can_still_commit(machine, paused):
    writer, id = machine.server.writer, new_id()
    bystander = await machine.connect(machine.admin_token)
    writer.suspend()
    try:
        await paused.begin("session.control", id, type="prompt", prompt="in flight")
        await bystander.settle()
        await machine.server.end(signal.SIGKILL)
        refused = await machine.run("serve", "--data", machine.data, "--port", "0")
        assert (refused.code, "another server is using" in refused.err) == (1, True)
    finally:
        writer.resume()
    await machine.serve()
    await all_end([writer])
    session = machine.admin.on(paused)
    await session.control("prompt", id, prompt="in flight")
    assert texts(await session.snapshot()) == ["acknowledged", "in flight"]


async def test_the_writer_of_a_killed_server_leaves_the_files_alone(machine, paused):
    writer, file = machine.server.writer, machine.data / "turnkeeper.db"
    writer.suspend()
    try:
        await machine.server.end(signal.SIGKILL)
        before = file.read_bytes()
    finally:
        writer.resume()
    await all_end([writer])
    assert (file.read_bytes() == before, file.with_suffix(".db-wal").exists()) == (True, True)


async def test_a_signal_to_all_processes_leaves_the_writer_until_the_server_is_done(
    machine, paused
):
    writer = machine.server.writer
    for each in (signal.SIGTERM, signal.SIGINT):
        writer.send_signal(each)
    await paused.prompt("still stored")
    assert await machine.server.end() == 0
    assert not writer.is_running()
    assert not (machine.data / "turnkeeper.db-wal").exists()
