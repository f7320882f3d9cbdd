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


async def run_ms(home: Path, *arguments: str, times: int = 5) -> float:
    """How long Python takes with these arguments, for someone whose home this is."""
    command = partial(
        subprocess.run,
        [sys.executable, *arguments],
        cwd=home,
        env={"HOME": str(home)},
        check=True,
        capture_output=True,
    )
    return await median_ms(times, partial(asyncio.to_thread, command))


async def run(runner: Runner) -> None:
    async def timed(arguments: tuple[str, ...], _: Runner) -> Figures:
        return {"ms": await run_ms(home, *arguments)}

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
