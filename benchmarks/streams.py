"""The server's CPU for event streams of 10,000 tasks, while one task changes five times a second.

The streams belong to one person, and were opened at different moments.
"""

import asyncio
import itertools
import time

from benchmarks.features import http_client
from benchmarks.fixtures import BenchBot, in_parallel, with_bot
from benchmarks.growth import add_task
from benchmarks.runner import Figures, Runner, Server, report
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import TaskList, TaskUpdate

TASKS = 10_000
_SECONDS = 8


async def _keep_changing(client: Client) -> None:
    [task] = (await client.call(methods.TASK_LIST, TaskList(limit=1))).tasks
    for priority in itertools.cycle((1, 2)):
        await client.call(methods.TASK_UPDATE, TaskUpdate(task.key, priority=priority))
        await asyncio.sleep(0.2)


async def measure(server: Server, client: Client, streams: int) -> Figures:
    snapshots = 0

    async def follow(delay: float) -> None:
        nonlocal snapshots
        await asyncio.sleep(delay)
        async with http.stream("GET", "/api/queue/events?compact=1") as response:
            async for chunk in response.aiter_raw():
                snapshots += chunk.count(b"data: ")

    async with http_client(server) as http, asyncio.TaskGroup() as group:
        work = [_keep_changing(client), *(follow(each / streams) for each in range(streams))]
        tasks = [*map(group.create_task, work)]
        await asyncio.sleep(3)
        snapshots, cpu_s, started = 0, server.cpu_s, time.perf_counter()
        await asyncio.sleep(_SECONDS)
        cpu_s, seconds = server.cpu_s - cpu_s, time.perf_counter() - started
        for task in tasks:
            task.cancel()
    return {
        "snapshots a second": snapshots / seconds,
        "ms of server CPU each": cpu_s / snapshots * 1000,
    }


async def run(runner: Runner) -> None:
    async with runner.turnkeeper() as server, with_bot(server, BenchBot()) as client:
        await in_parallel(lambda _: add_task(client), range(TASKS))
        for streams in (1, 10):
            report(f"{streams} open", await measure(server, client, streams))
