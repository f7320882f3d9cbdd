"""One person tries to use up a real server's memory or its files."""

import asyncio
import base64
import sys
from contextlib import suppress

import pytest
from websockets.exceptions import InvalidStatus

from tests.faults.test_server_faults import peak_memory
from tests.support.processes import TURNKEEPER
from turnkeeper_protocol.limits import MIB

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(sys.platform != "linux", reason="for Linux")]


async def test_all_bytes_in_flight_share_one_budget(machine):
    server = await machine.serve()
    await machine.harness()
    ann, token = await machine.sign_in("ann"), machine.tokens["ann"]
    session = await ann.new_session(harness="bench")
    file = await session.call(
        "attachment.upload", name="a", data=base64.b64encode(bytes(10 * MIB)).decode()
    )
    filler = b"\\u0000" * 3 * MIB

    async def ask_and_read_nothing():
        deaf = await machine.connect(token)
        deaf.socket.transport.pause_reading()
        await deaf.on(session).begin("attachment.get", uri=file["uri"])

    async def leave_unfinished(head, megabytes):
        _, writer = await asyncio.open_connection("127.0.0.1", machine.port)
        with suppress(ConnectionError):
            for part in head:
                writer.write(part)
                await asyncio.sleep(0.2)
            for start in range(0, megabytes * MIB, MIB):
                writer.write(filler[start : start + MIB])
                await writer.drain()
        return writer

    signed_in = f"Host: a\r\nAuthorization: Bearer {token}\r\n"
    upgrade = (
        f"GET /rpc HTTP/1.1\r\n{signed_in}Upgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    frame = [upgrade.encode(), b"\x81\xff" + (16 * MIB).to_bytes(8) + bytes(4)]
    post = [
        f"POST /api/queue/task HTTP/1.1\r\n{signed_in}Content-Length: {13 * MIB}\r\n\r\n".encode()
    ]
    writers = await asyncio.gather(
        *(leave_unfinished(frame, 15) for _ in range(60)),
        *(leave_unfinished(post, 12) for _ in range(30)),
    )
    for _ in range(130):
        await ask_and_read_nothing()

    # It is served after all that she asked for before.
    last = await session.call("attachment.get", uri=file["uri"])
    assert len(base64.b64decode(last["data"])) == 10 * MIB
    await (await machine.admin.new_session(harness="bench")).prompt("others go on")
    assert "dropping a connection" in server.output
    assert peak_memory(server) < 700 * MIB
    for each in writers:
        each.transport.abort()


async def test_the_limits_fit_the_limit_on_files(machine):
    limiting = ("/bin/sh", "-c", 'ulimit -n 256 && exec "$0" "$@"', TURNKEEPER)
    await machine.serve(launcher=limiting)
    limits = (await machine.admin.call("hello"))["limits"]
    assert (limits["connections"], limits["personConnections"]) == (160, 80)
    token = await machine.token("ann")
    for _ in range(80):
        await machine.connect(token)
    with pytest.raises(InvalidStatus, match="503"):
        await machine.connect(token)
    for _ in range(200):
        await machine.connect()
    idlers = [await asyncio.open_connection("127.0.0.1", machine.port) for _ in range(60)]

    admin = await machine.connect(machine.admin_token)
    session = await admin.new_session(agentPreset="demo")
    assert (await session.run("hello"))["state"] == "completed"
    for _, writer in idlers:
        writer.close()
