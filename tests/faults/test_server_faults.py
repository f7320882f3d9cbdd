"""A real server process with a full disk, a damaged database, a deaf reader, or a SIGTERM."""

import asyncio
import json
import resource
import signal
import sys

import psutil
import pytest

from tests.support.processes import SCRIPTED_AGENT, agent_toml
from tests.support.wire import Refused, chunk, eventually, new_id, texts
from turnkeeper_protocol.limits import MIB

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(sys.platform != "linux", reason="for Linux")]


def peak_memory(server):
    with open(f"/proc/{server.process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


async def test_failing_writes_acknowledge_nothing_and_the_server_recovers(machine):
    """A limit on the size of files makes every write past it fail."""
    server = await machine.serve()
    harness = await machine.harness()
    session = await machine.admin.new_session(harness="bench")
    running = await session.prompt("running")
    await harness.take()
    process = server.writer
    room = 4096 * _frames_in_wal(machine) + 300_000
    process.rlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))

    acknowledged, refused_ids = [], []
    for number in range(20):
        try:
            await session.prompt(f"{number} " * 5000, actionId=(action_id := new_id()))
            acknowledged.append(action_id)
        except Refused as refusal:
            refused_ids.append((action_id, refusal.data["reason"], refusal.data["retryable"]))
    assert acknowledged
    assert {each[1:] for each in refused_ids} == {("unavailable", True)}
    assert [each["actionId"] for each in (await session.snapshot())["entries"]] == acknowledged

    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    await session.prompt("again", actionId=refused_ids[0][0])
    await harness.finish(running)
    await server.end(signal.SIGKILL)
    await machine.serve()
    entries = (await machine.admin.on(session).snapshot())["entries"]
    assert [each["actionId"] for each in entries] == [*acknowledged[1:], refused_ids[0][0]]


def _frames_in_wal(machine):
    """The WAL's index says how many there are. The file itself is longer."""
    return int.from_bytes((machine.data / "turnkeeper.db-shm").read_bytes()[16:20], sys.byteorder)


@pytest.mark.parametrize("damage", ["emptied", "cut short", "overwritten"])
async def test_a_damaged_database_is_reported_and_never_replaced(machine, damage):
    await (await machine.serve()).end()
    file = machine.data / "turnkeeper.db"
    data = file.read_bytes()
    damaged = {
        "emptied": b"",
        "cut short": data[:9000],
        "overwritten": data[:4096] + b"\xff" * (len(data) - 4096),
    }[damage]
    file.write_bytes(damaged)
    refused = await machine.run("serve", "--data", machine.data, "--port", "0")
    assert (refused.code, str(file) in refused.err, file.read_bytes() == damaged) == (1, True, True)


async def test_a_hundred_megabytes_pass_a_viewer_that_never_reads(machine):
    server = await machine.serve()
    harness = await machine.harness()
    session = await machine.admin.new_session(harness="bench")
    deaf, paused, keen = viewers = [await machine.connect(machine.admin_token) for _ in range(3)]
    for viewer in viewers:
        await viewer.on(session).call("session.subscribe", afterSeq=0)
    deaf.socket.transport.pause_reading()
    paused.socket.transport.pause_reading()
    asyncio.get_running_loop().call_later(1, paused.socket.transport.resume_reading)
    before = peak_memory(server)

    action_id = await session.prompt("a lot")
    for seq in range(1, 1001, 10):
        await harness.call(
            "turn.update", actionId=action_id, seq=seq, updates=[chunk("x" * 100_000)] * 10
        )
    await harness.finish(action_id)
    for viewer in (keen, paused):
        await viewer.until(lambda viewer=viewer: len(viewer.log) == 1003)
    # The bound leaves room for SQLite's two page caches, of 32 MiB each.
    assert peak_memory(server) - before < 100 * MIB

    await eventually(lambda: "dropping a reader" in server.output, patience=60)
    deaf.socket.transport.resume_reading()
    await deaf.closed()
    back = await machine.connect(machine.admin_token)
    await back.on(session).call("session.subscribe", afterSeq=len(deaf.log))
    await back.until(lambda: len(deaf.log) + len(back.log) == 1003)
    assert deaf.log + back.log == keen.log == paused.log
    await paused.call("hello")


async def test_so_they_do_on_the_event_stream(machine):
    server = await machine.serve()
    for number in range(50):
        await machine.admin.new_task(
            str(number), "x" * 2_000_000, agentPreset="demo", cron="@yearly"
        )
    before = peak_memory(server)

    async def open_stream():
        reader, writer = await asyncio.open_connection("127.0.0.1", machine.port)
        head = (
            f"GET /api/queue/events HTTP/1.0\r\nAuthorization: Bearer {machine.admin_token}\r\n\r\n"
        )
        writer.write(head.encode())
        return reader, writer

    async def read_snapshots(stream, count):
        seen = 0
        while seen < count:
            data = await stream[0].read(MIB)
            assert data, "the stream was cut"
            seen += data.count(b'"config":')

    deaf, keen = await open_stream(), await open_stream()
    await asyncio.sleep(1)
    await read_snapshots(keen, 2)
    keen[1].close()
    # 32 MiB are the pages that it keeps. Holding the whole state would add 95 more.
    assert peak_memory(server) - before < 150 * MIB
    deaf_port = deaf[1].get_extra_info("sockname")[1]
    connections = psutil.Process(server.process.pid).net_connections
    await eventually(
        lambda: all(each.raddr[1:] != (deaf_port,) for each in connections()), patience=60
    )
    await read_snapshots(await open_stream(), 1)


async def test_bad_input_under_a_memory_cap(machine):
    server = await machine.serve()
    session = await machine.admin.new_session(agentPreset="demo")
    await session.call("queue.pause")
    process = psutil.Process(server.process.pid)
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 300 * MIB,) * 2)
    full = 16 * MIB - 200
    call = '{"jsonrpc":"2.0","id":"x","method":"session.control",'
    call += '"params":{"type":"prompt","agentSessionId":"%s",%s}}'
    for frame, code in [
        ("[" * full, 1012),
        ("[" + "[]," * (full // 3) + "1]", 1012),
        ("[" + '"",' * (full // 3) + "1]", 1012),
        ('{"a":' * (full // 5), 1012),
        (b"\0" * full, -32600),
        (call % (session.id, f'"prompt":"{"x" * (full - 200)}"'), 1012),
        (call % (session.id, f'"prompt":{"9" * (full - 200)}'), -32602),
        (
            call % (session.id, '"prompt":"x","attachments":[{"uri":"u","name":"n","size":1e999}]'),
            -32602,
        ),
        (call % (session.id, f'"{"k" * (full - 200)}":1'), -32602),
        (call % (session.id, '"prompt":"\\udc00"'), -32700),
    ]:
        reply = await machine.admin.exchange(frame)
        assert (reply["error"]["code"], len(json.dumps(reply)) < 3000) == (code, True), frame[:90]
    await session.prompt("kept\0whole")
    assert texts(await session.snapshot()) == ["kept\0whole"]


async def test_sigterm_lets_running_turns_end_and_starts_no_more(machine, tmp_path):
    server = await machine.serve(agent_toml("scripted", SCRIPTED_AGENT))
    harness = await machine.harness()
    session = await machine.admin.new_session(harness="local")
    running, waiting = await session.prompts(f"hold {tmp_path / 'go'}", "next")
    await eventually(lambda: session.reply_to(running))
    server.process.send_signal(signal.SIGTERM)
    await server.shows("Stopping")
    other = await machine.admin.new_session(harness="bench")
    assert (await other.control("compact"))["status"] == "queued"
    (tmp_path / "go").touch()

    assert (await server.exit_code(), await machine.admin.closed(), await harness.closed()) == (
        0,
        1012,
        1012,
    )
    await machine.serve()
    session = machine.admin.on(session)
    assert (await session.ending(waiting))["state"] == await session.state(running) == "completed"
    assert harness.received("turn.start") == []
