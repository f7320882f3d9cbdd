"""One change to a five-entry queue reaching 1,000 viewers, and the memory of 10,000 idle ones."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import cycle

from uuid_utils import uuid7

from benchmarks.fixtures import (
    PROMPT,
    BenchBot,
    in_parallel,
    paused_session,
    signed_in,
    viewer,
    with_bot,
)
from benchmarks.runner import PEER_CODE, PEERS, Figures, Runner, Server, median_ms, report_target
from benchmarks.sockets import Socket, frame
from turnkeeper_protocol.jsonrpc import request
from turnkeeper_protocol.queue import QueueEdit
from turnkeeper_protocol.wire import encode

VIEWERS, IDLE_VIEWERS, CHANGES = 1000, 10_000, 100


async def measure_fanout(
    server: Server, join: Callable[[], Awaitable[Socket]], change: Callable[[], None]
) -> Figures:
    def count(message: bytes) -> None:
        nonlocal missing
        missing -= b'"entries"' in message
        if not missing:
            reached.set()

    async def change_and_wait() -> None:
        nonlocal missing
        missing = VIEWERS
        reached.clear()
        change()
        await reached.wait()

    missing, reached, memory = 0, asyncio.Event(), server.memory
    sockets = await in_parallel(lambda _: join(), range(VIEWERS), width=50)
    for each in sockets:
        each.on_message = count
    cpu_s = server.cpu_s
    figures = {"ms": await median_ms(CHANGES, change_and_wait)}
    figures["µs of server CPU a viewer"] = (server.cpu_s - cpu_s) / CHANGES / VIEWERS * 1e6

    sockets += await in_parallel(lambda _: join(), range(IDLE_VIEWERS - VIEWERS), width=50)
    await asyncio.sleep(2)
    figures["KiB a viewer"] = (server.memory - memory) / IDLE_VIEWERS / 1024
    for each in sockets:
        each.close()
    return figures


async def run(runner: Runner) -> None:
    payload = b""

    async def turnkeeper(runner: Runner) -> Figures:
        nonlocal payload
        async with runner.turnkeeper() as server, with_bot(server, BenchBot()) as client:
            session = await paused_session(client, [PROMPT] * 5)
            payload = encode(snapshot := await session.snapshot())
            edit = QueueEdit(session.id, snapshot.entries[0].action_id, PROMPT)
            sender = await Socket.open(server)

            def change() -> None:
                sender.write(frame(request(str(uuid7()), "queue.edit", edit)))

            # One person's share of the connections is too small for them all.
            people = cycle([await signed_in(server, f"viewer {each}") for each in range(4)])
            return await measure_fanout(server, lambda: viewer(next(people), session.id), change)

    async def socket_io(runner: Runner) -> Figures:
        async def join(room: bytes = b"") -> Socket:
            socket = await Socket.open(server, "/socket.io/?EIO=4&transport=websocket")
            await socket.until(b'"sid"')
            socket.write(frame(b"40"))
            await socket.until(b'"sid"')
            socket.write(frame(b'421["subscribe","%s"]' % room))
            await socket.until(b"431")
            return socket

        def change() -> None:
            sender.write(frame(b'42["change",%s]' % payload))

        script = PEER_CODE / "room.cjs"
        async with runner.peer(
            shutil.which("node"), script, NODE_PATH=str(PEERS / "node_modules")
        ) as server:
            sender = await join()
            return await measure_fanout(server, partial(join, b"queue"), change)

    medians = await runner.compare({"Turnkeeper": turnkeeper, "Socket.IO": socket_io})
    report_target(medians, "ms", "Socket.IO", at_most=0.8)
    report_target(medians, "KiB a viewer", "Socket.IO", at_most=1.5)
