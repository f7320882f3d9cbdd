"""`turnkeeper queue` for a queue of five, beside a Python that only imports what any client needs.

`import websockets` alone loads nothing until it is used, so the peer imports its asyncio client.
"""

import asyncio
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.fixtures import PROMPT, BenchBot, paused_session, with_bot
from benchmarks.runner import Figures, Runner, median_ms, report_target

_IMPORTS = "import asyncio, msgspec, websockets.asyncio.client"


async def python_in(home: Path, *arguments: str) -> None:
    """Run Python as someone whose home this is."""
    command, env = [sys.executable, *arguments], {"HOME": str(home)}
    await asyncio.to_thread(
        subprocess.run, command, cwd=home, env=env, check=True, stdout=subprocess.DEVNULL
    )


async def run(runner: Runner) -> None:
    async def timed(arguments: tuple[str, ...], _: Runner) -> Figures:
        return {"ms": await median_ms(5, partial(python_in, home, *arguments))}

    with runner.folder() as home:
        async with runner.turnkeeper(home=home) as server, with_bot(server, BenchBot()) as client:
            session = await paused_session(client, [PROMPT] * 5)
            commands = {
                "turnkeeper queue": ("-m", "turnkeeper_cli", "queue", "-s", session.id),
                "only the imports": ("-c", _IMPORTS),
                "an empty Python": ("-c", ""),
            }
            medians = await runner.compare(
                {name: partial(timed, arguments) for name, arguments in commands.items()}
            )
    report_target(medians, "ms", "only the imports", at_most=1.3)
