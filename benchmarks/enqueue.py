"""Acknowledged enqueues of 200 bytes, from 64 connections with one call in flight on each.

Each call has a UUIDv7, as our clients send, so it stores a receipt too. Each connection fills
queues of its own.
"""

import asyncio
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import cycle
from uuid import uuid4

from uuid_utils import uuid7

from benchmarks.fixtures import PROMPT, BenchBot, in_parallel, paused_session, with_bot
from benchmarks.runner import PEER_CODE, PEERS, Figures, Runner, Server, Stopwatch, report_target
from benchmarks.sockets import Socket, frame, one_at_a_time
from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.actions import Prompt
from turnkeeper_protocol.limits import LIMITS

NewId = Callable[[], object]

CONNECTIONS, QUEUES_EACH = 64, 6
CALLS = CONNECTIONS * QUEUES_EACH * LIMITS.queue_entries


async def load(
    servers: list[Server], session_ids: list[str], expected: bytes, new_id: NewId = uuid7
) -> Figures:
    # In the order of sending, as the clients' ids are: a UUIDv7 starts with the time.
    frames = [
        frame(jsonrpc.request(str(new_id()), "session.control", Prompt(session_id, PROMPT)))
        for start in range(0, len(session_ids), CONNECTIONS)
        for _ in range(LIMITS.queue_entries)
        for session_id in session_ids[start : start + CONNECTIONS]
    ]
    loads = [frames[number::CONNECTIONS] for number in range(CONNECTIONS)]
    sockets = [await Socket.open(server) for _, server in zip(loads, cycle(servers))]
    stopwatch = Stopwatch(*servers)
    await asyncio.gather(
        *(one_at_a_time(*each, expected) for each in zip(sockets, loads, strict=True))
    )
    figures = stopwatch.figures(CALLS)
    for each in sockets:
        each.close()
    return figures


async def enqueues(servers: list[Server], new_id: NewId = uuid7) -> Figures:
    async with with_bot(servers[0], BenchBot()) as client:
        sessions = await in_parallel(paused_session, [client] * CONNECTIONS * QUEUES_EACH)
        return await load(servers, [each.id for each in sessions], b'"status":"queued"', new_id)


async def turnkeeper(runner: Runner, new_id: NewId = uuid7) -> Figures:
    async with runner.turnkeeper() as server:
        return await enqueues([server], new_id)


async def echo(runner: Runner) -> Figures:
    async with runner.peer(sys.executable, PEER_CODE / "echo.py") as server:
        session_ids = [str(uuid4()) for _ in range(CONNECTIONS * QUEUES_EACH)]
        return await load([server], session_ids, b'"result"')


async def huey(runner: Runner) -> Figures:
    with runner.folder() as folder:
        command = [PEERS / "bin/python", PEER_CODE / "huey_enqueue.py", str(CALLS // 2)]
        return json.loads(subprocess.check_output(command, cwd=folder, env={"HOME": str(folder)}))


async def run(runner: Runner) -> None:
    medians = await runner.compare(
        {
            "Turnkeeper": turnkeeper,
            "Turnkeeper, random ids": partial(turnkeeper, new_id=uuid4),
            "huey": huey,
            "the bare echo": echo,
        }
    )
    report_target(medians, "a second", "huey", at_least=2)
    report_target(medians, "a second", "huey", at_least=2, of="Turnkeeper, random ids")
