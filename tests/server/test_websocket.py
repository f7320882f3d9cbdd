"""The websocket itself, below JSON-RPC."""

import asyncio
import json
import tracemalloc
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode

from tests.support.wire import new_id, texts
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_server.transports.websocket import socket


def masked(opcode, payload):
    return Frame(opcode, payload).serialize(mask=True)


async def test_only_rpc_is_a_websocket(server):
    await (await server.connect(server.admin_token, url=server.url + "?from=test")).call("hello")
    with pytest.raises(InvalidStatus) as denied:
        await server.connect(server.admin_token, url=server.url + "/other")
    assert denied.value.response.status_code == 404
    assert "/rpc" in json.loads(denied.value.response.body)["error"]["message"]


async def test_a_message_may_be_split_inside_a_character_and_around_a_ping(admin):
    frame = '{"jsonrpc":"2.0","id":"é","method":"hello"}'.encode()
    middle = frame.index("é".encode()) + 1
    admin.socket.transport.write(Frame(Opcode.TEXT, frame[:middle], False).serialize(mask=True))
    await (await admin.socket.ping())
    admin.socket.transport.write(masked(Opcode.CONT, frame[middle:]))
    [reply] = await admin.until(lambda: admin.inbox)
    assert (reply["id"], reply["result"]["principal"]["name"]) == ("é", "admin")


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (masked(Opcode.TEXT, b'"\xff"'), 1007),
        (masked(Opcode.CONT, b"{}"), 1002),
        (Frame(Opcode.TEXT, b"{}").serialize(mask=False), 1002),
    ],
    ids=["not UTF-8", "continues nothing", "not masked"],
)
async def test_a_broken_frame_closes_the_connection(admin, frame, code):
    admin.socket.transport.write(frame)
    assert await admin.closed() == code


async def test_what_came_before_a_close_is_still_done(server, session):
    await session.call("queue.pause")
    params = {"agentSessionId": session.id, "type": "prompt", "prompt": "last words"}
    call = {"jsonrpc": "2.0", "id": new_id(), "method": "session.control", "params": params}
    leaver = await server.connect(server.admin_token)
    leaver.socket.transport.write(
        masked(Opcode.TEXT, json.dumps(call).encode()) + masked(Opcode.CLOSE, b"")
    )
    await leaver.closed()
    await session.prompt("after")
    assert texts(await session.snapshot()) == ["last words", "after"]


async def test_a_peer_that_answers_no_ping_is_cut_off(server, monkeypatch):
    monkeypatch.setattr(socket, "_PING_EVERY_S", 0.05)
    host = server.url.split("/")[2]
    reader, writer = await asyncio.open_connection(*host.split(":"))
    writer.write(
        f"GET /rpc HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    heard = await asyncio.wait_for(reader.read(), 30)
    writer.close()
    assert heard.partition(b"\r\n\r\n")[2] == Frame(Opcode.PING, b"").serialize(mask=False)


async def test_pongs_that_are_never_read_do_not_pile_up(server, admin):
    flooder = await server.connect(server.admin_token)
    flooder.socket.transport.pause_reading()
    pings = masked(Opcode.PING, bytes(125)) * 1000
    with suppress(ConnectionError, ConnectionClosed):
        for _ in range(500):
            flooder.socket.transport.write(pings)
            await flooder.socket.drain()
    assert flooder.socket.transport.is_closing()
    await admin.call("hello")


async def test_a_stranger_that_was_sent_away_is_not_buffered(server):
    stranger = await server.connect()
    transport = stranger.socket.transport
    transport.pause_reading()
    server.clock.advance(ms=LIMITS.hello_timeout_ms)
    await server.admin.settle()
    unfinished = masked(Opcode.TEXT, bytes(LIMITS.frame_bytes))[:-1]
    tracemalloc.start()
    try:
        for start in range(0, len(unfinished), 2**16):
            transport.write(unfinished[start : start + 2**16])
            await stranger.socket.drain()
        await server.admin.settle()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 2**20
    transport.resume_reading()
    assert await stranger.closed() == 4401
