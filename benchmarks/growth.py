"""A tenth of the usual size to a hundred times it: as many tasks as sessions, and one long log.

The stored tasks recur and aren't due. The log's turns have 100 entries each.
"""

import asyncio
import statistics
import time
from datetime import UTC, datetime
from functools import partial

from uuid_utils import uuid7

from benchmarks.fixtures import (
    PROMPT,
    BenchBot,
    in_parallel,
    paused_session,
    until_folded,
    with_bot,
)
from benchmarks.runner import Figures, Runner, Server, median_ms, report
from benchmarks.search import until_indexed
from turnkeeper_client import Client, Turn, connect
from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import TaskCreate

SIZES = (100, 1000, 10_000, 100_000)
_UPDATES_A_TURN = 97
_IDLE_S = 20


async def reply(turn: Turn) -> None:
    for _ in range(_UPDATES_A_TURN * (turn.prompt == PROMPT)):
        await turn.say("a few words ")
    if turn.prompt != PROMPT:
        await turn.say("GOAL: complete")


async def add_task(client: Client) -> None:
    await client.call(
        methods.TASK_CREATE,
        TaskCreate(str(uuid7()), PROMPT, agent_preset="bench", cron="0 0 29 2 *"),
    )


async def grow(client: Client, long_id: str, numbers: range) -> None:
    await in_parallel(lambda _: client.create_session("bench"), numbers)
    await in_parallel(lambda _: add_task(client), numbers)
    session = client.session(long_id)
    for _ in numbers[::100]:
        accepted = await asyncio.gather(*(session.prompt(PROMPT) for _ in range(10)))
        await session.wait(accepted[-1].action_id)


async def lateness_ms(client: Client, bot: BenchBot, size: int) -> float:
    delays = []
    for number in range(30):
        due, turns = round(time.time() + 0.1, 3), len(bot.spans)
        at = datetime.fromtimestamp(due, UTC).isoformat()
        await client.call(
            methods.TASK_CREATE,
            TaskCreate(f"{size}/{number}", "Go.", agent_preset="bench", schedule=at),
        )
        while len(bot.spans) == turns:
            await asyncio.sleep(0.02)
        delays.append(bot.spans[-1][0] - due)
    return statistics.median(delays) * 1000


async def measure(server: Server, long_id: str, size: int) -> Figures:
    figures = {"ms to start": server.startup_s * 1000, "MiB idle": server.memory / 2**20}
    async with with_bot(server, bot := BenchBot(reply)) as client:
        enqueue = partial((await paused_session(client)).prompt, PROMPT)
        figures["ms an enqueue"] = await median_ms(50, enqueue)
        figures["ms a page of messages"] = await median_ms(20, client.session(long_id).messages)
        figures["ms to create a task"] = await median_ms(20, partial(add_task, client))
        figures["ms from due to the agent"] = await lateness_ms(client, bot, size)
    return figures


async def measure_idle(server: Server) -> Figures:
    async with connect(server.url, server.token) as client:
        await until_indexed(client)
    before = server.cpu_s
    await asyncio.sleep(_IDLE_S)
    return {"% of a core idle": (server.cpu_s - before) / _IDLE_S * 100}


async def run(runner: Runner) -> None:
    with runner.folder() as home:
        long_id = ""
        for before, size in zip((0, *SIZES), SIZES, strict=False):
            async with (
                runner.turnkeeper(home=home) as server,
                with_bot(server, BenchBot(reply)) as client,
            ):
                long_id = long_id or (await client.create_session("bench")).id
                await grow(client, long_id, range(before, size))
                entries = (await client.session(long_id).get()).last_seq
                await until_folded(home, size // 10)
            async with runner.turnkeeper(home=home) as server:
                report(f"{size:,}, and {entries:,} entries", await measure(server, long_id, size))
                if size == SIZES[-1]:
                    report("at rest, at that size", await measure_idle(server))
