"""An agent's updates relayed, stored and delivered: 8 turns at once, each with a viewer.

The bot sends what has gathered during one call in the next, as the real harness does. The second
row has it wait for each update to be stored, from 64 turns.
"""

import asyncio
from functools import partial

from benchmarks.enqueue import echo
from benchmarks.fixtures import BenchBot, viewer, with_bot
from benchmarks.runner import Figures, Runner, Stopwatch, report_target
from turnkeeper_client import Turn


async def turnkeeper(
    runner: Runner, turns: int = 8, each: int = 12_500, waits: bool = False
) -> Figures:
    async def reply(turn: Turn) -> None:
        for _ in range(each):
            await turn.say("a few words of a streamed reply ")
            if waits:
                await turn.flush()

    def count(message: bytes) -> None:
        nonlocal missing
        missing -= message.count(b'"kind":"update"')
        if not missing:
            delivered.set()

    missing, delivered = turns * each, asyncio.Event()
    async with runner.turnkeeper() as server, with_bot(server, BenchBot(reply)) as client:
        sessions = [await client.create_session("bench") for _ in range(turns)]
        for session in sessions:
            (await viewer(server, session.id, after_seq=0)).on_message = count
        stopwatch = Stopwatch(server)
        await asyncio.gather(*(session.prompt("talk") for session in sessions), delivered.wait())
        return stopwatch.figures(turns * each)


async def run(runner: Runner) -> None:
    singly = partial(turnkeeper, turns=64, each=100, waits=True)
    medians = await runner.compare(
        {"Turnkeeper": turnkeeper, "Turnkeeper, one a call": singly, "the bare echo": echo}
    )
    report_target(medians, "a second", "the bare echo", at_least=0.5)
    report_target(medians, "a second", "the bare echo", at_least=0.3, of="Turnkeeper, one a call")
