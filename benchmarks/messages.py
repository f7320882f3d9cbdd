"""A page of 100 messages, from turns of several lengths, each read through the Python client.

The server folds finished turns once it has been quiet for two seconds. It is then restarted.
"""

import asyncio
from functools import partial

from benchmarks.fixtures import PROMPT, BenchBot, until_folded, with_bot
from benchmarks.runner import Figures, Runner, median_ms
from turnkeeper_client import Turn, connect

UPDATES_A_TURN = (1, 100, 5000)
_TURNS = 51
_CHARACTERS_A_REPLY = 5000
_TARGET_MS = 10


async def _reply(updates: int, turn: Turn) -> None:
    for _ in range(updates):
        await turn.say("x" * (_CHARACTERS_A_REPLY // updates))


async def measure(updates: int, runner: Runner) -> Figures:
    with runner.folder() as home:
        async with (
            runner.turnkeeper(home=home) as server,
            with_bot(server, BenchBot(partial(_reply, updates))) as client,
        ):
            session = await client.create_session("bench")
            accepted = await asyncio.gather(*(session.prompt(PROMPT) for _ in range(_TURNS - 1)))
            await session.wait(accepted[-1].action_id)
            await session.wait((await session.prompt(PROMPT)).action_id)
            figures = {"ms from the log": await median_ms(1, session.messages)}
            await until_folded(home, _TURNS)
        async with (
            runner.turnkeeper(home=home) as server,
            connect(server.url, server.token) as client,
        ):
            read = client.session(session.id).messages
            figures["ms first after a restart"] = await median_ms(1, read)
            return figures | {"ms after that": await median_ms(20, read)}


async def run(runner: Runner) -> None:
    medians = await runner.compare(
        {f"{updates:,} updates a turn": partial(measure, updates) for updates in UPDATES_A_TURN}
    )
    slowest = max(each["ms after that"] for each in medians.values())
    print(f"→ the target is under {_TARGET_MS} ms: {'met' if slowest < _TARGET_MS else 'MISSED'}")
