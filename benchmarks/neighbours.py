"""An enqueue's latency in one session, while another is as heavy as the limits allow."""

import asyncio
import multiprocessing
import statistics
import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count

import uvloop

from benchmarks import noisy_agents
from benchmarks.fixtures import PROMPT, BenchBot, in_parallel, paused_session, viewer, with_bot
from benchmarks.runner import Figures, Runner, Server
from turnkeeper_client import Client, connect
from turnkeeper_protocol import methods
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.tasks import TaskCreate, TaskGet

BackgroundLoad = Callable[[Server, Client], Awaitable[Callable[[], Awaitable[object]]]]

_SECONDS = 4


async def nothing(_: Server, __: Client) -> Callable[[], Awaitable[object]]:
    return partial(asyncio.sleep, 0.1)


async def full_queue(server: Server, client: Client) -> Callable[[], Awaitable[object]]:
    """Each change is made as soon as all 100 viewers have the last."""
    session = await paused_session(client, ["x" * LIMITS.prompt_bytes] * 4)
    sockets = await in_parallel(lambda _: viewer(server, session.id), range(100), width=4)

    async def change() -> None:
        await session.move((await session.snapshot()).entries[0].action_id)
        for each in sockets:
            await each.early.get()

    return change


async def large_tasks(_: Server, client: Client) -> Callable[[], Awaitable[object]]:
    keys, content = map(str, count()), "x" * LIMITS.task_bytes

    async def make_and_run() -> None:
        await client.call(
            methods.TASK_CREATE,
            TaskCreate(key := next(keys), content, agent_preset="bench", max_goal_rounds=1),
        )
        while (await client.call(methods.TASK_GET, TaskGet(key))).task.status != "failed":
            await asyncio.sleep(0.01)

    return make_and_run


async def latencies(url: str, token: str) -> list[float]:
    durations, end = [], time.monotonic() + _SECONDS
    async with connect(url, token) as client:
        session = await paused_session(client)
        while time.monotonic() < end:
            started = time.perf_counter()
            accepted = await session.prompt(PROMPT)
            durations.append((time.perf_counter() - started) * 1000)
            await session.remove(accepted.action_id)
            await asyncio.sleep(0.005)
    return durations


def probe(url: str, token: str) -> list[float]:
    """In a process of its own, so that it doesn't wait for the work of making the load."""
    return uvloop.run(latencies(url, token))


async def beside(load: BackgroundLoad, runner: Runner) -> Figures:
    async with runner.turnkeeper() as server, with_bot(server, BenchBot()) as client:
        step, steps = await load(server, client), 0
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            probing = pool.apply_async(probe, (server.url, server.token))
            while not probing.ready():
                await step()
                steps += 1
            cuts = statistics.quantiles(probing.get(), n=100)
    return {
        "ms, median": cuts[49],
        "ms at the 99th percentile": cuts[98],
        "heavy steps": steps * (load is not nothing),
    }


async def run(runner: Runner) -> None:
    loads = {
        "alone": nothing,
        "4 MiB queue, 100 viewers": full_queue,
        "2 MiB tasks, back to back": large_tasks,
        "an agent prints blank lines": noisy_agents.blank_lines,
        "an agent floods updates": noisy_agents.flood_of_updates,
    }
    await runner.compare({name: partial(beside, each) for name, each in loads.items()})
