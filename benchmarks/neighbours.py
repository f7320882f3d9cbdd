"""One person's enqueues, while another is as heavy as the limits allow."""

import asyncio
import multiprocessing
import statistics
import time
from collections.abc import Awaitable, Callable
from functools import partial
from multiprocessing.connection import Connection

import uvloop

from benchmarks import heavy_loads, noisy_agents
from benchmarks.fixtures import PROMPT, BenchBot, paused_session, signed_in, with_bot
from benchmarks.runner import Figures, Runner, Server
from turnkeeper_client import Client, connect

BackgroundLoad = Callable[[Server, Client], Awaitable[heavy_loads.Step]]

LOADS: dict[str, BackgroundLoad] = {
    "alone": heavy_loads.nothing,
    "4 MiB queue, 100 viewers": heavy_loads.full_queue,
    "2 MiB tasks, back to back": heavy_loads.large_tasks,
    "an agent prints blank lines": noisy_agents.blank_lines,
    "an agent floods updates": noisy_agents.flood_of_updates,
    "130 unread files of 10 MiB": heavy_loads.deaf_downloads,
    "60 unfinished frames of 16 MiB": heavy_loads.unfinished_frames,
    "reading a large tool call": heavy_loads.large_tool_call,
    "revoking 10,000 tasks": heavy_loads.revoking,
    "deleting 300,000 entries": heavy_loads.deleting,
    "archiving, restoring and deleting 1,000 tasks": heavy_loads.tidying_tasks,
    "deleting 500 sessions": heavy_loads.tidying_sessions,
    "batches of 256 previews": heavy_loads.previews,
    "256 streams of 10,000 tasks": heavy_loads.event_streams,
    "opening 4,070 sockets": heavy_loads.many_sockets,
    "10,000 due tasks": heavy_loads.backlog,
}

_SECONDS = 3
_TARGET_MS = 25
_P99 = "ms at the 99th percentile"


async def _enqueue_until_told(url: str, token: str, pipe: Connection) -> None:
    durations = []
    async with connect(url, token) as client:
        session = await paused_session(client)
        pipe.send("ready")
        while not pipe.poll():
            started = time.perf_counter()
            accepted = await session.prompt(PROMPT)
            durations.append((time.perf_counter() - started) * 1000)
            await session.remove(accepted.action_id)
            await asyncio.sleep(0.005)
    pipe.send(durations)


def probe(url: str, token: str, pipe: Connection) -> None:
    """In a process of its own, so that it doesn't wait for the work of making the load."""
    uvloop.run(_enqueue_until_told(url, token, pipe))


async def beside(load: BackgroundLoad, runner: Runner) -> Figures:
    async with (
        runner.turnkeeper() as server,
        with_bot(server, BenchBot(heavy_loads.play)) as client,
    ):
        step, neighbour = await load(server, client), await signed_in(server, "neighbour")
        pipe, theirs = multiprocessing.Pipe()
        arguments = server.url, neighbour.token, theirs
        multiprocessing.get_context("forkserver").Process(target=probe, args=arguments).start()
        await asyncio.to_thread(pipe.recv)
        started, steps = time.monotonic(), 1
        while await step() is not heavy_loads.ONCE and time.monotonic() < started + _SECONDS:
            steps += 1
        step_ms = (time.monotonic() - started) / steps * 1000
        pipe.send("enough")
        cuts = statistics.quantiles(await asyncio.to_thread(pipe.recv), n=100, method="inclusive")
        memory = server.peak_memory / 2**20
    return {"ms, median": cuts[49], _P99: cuts[98], "ms a step": step_ms, "MiB at most": memory}


async def run(runner: Runner) -> None:
    medians = await runner.compare({name: partial(beside, each) for name, each in LOADS.items()})
    missed = [name for name, figures in medians.items() if figures[_P99] >= _TARGET_MS]
    verdict = f"MISSED beside {'; '.join(missed)}" if missed else "met"
    print(f"→ the target is under {_TARGET_MS} {_P99}: {verdict}")
