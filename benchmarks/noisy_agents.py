"""A short turn on the built-in harness while another agent there floods it, and that one's stop."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from functools import partial

from benchmarks.runner import Figures, Runner, Server, median_ms
from turnkeeper_client import Client, Session, connect

FLOODS = (
    "blank lines",
    "garbage",
    "brackets",
    "stderr",
    "updates",
    "huge lines",
    "questions",
    "requests",
)

_SECONDS = 3


async def flooding(client: Client, kind: str) -> tuple[Session, str]:
    """A new session of the scripted agent, and its turn, which has begun."""
    session = await client.create_session("scripted", permissions="allow")
    await session.wait((await session.prompt("hello")).action_id)
    action_id = (await session.prompt(f"flood {kind}")).action_id
    await session.wait(action_id, 200)
    return session, action_id


async def _flood(kind: str, _: Server, client: Client) -> Callable[[], Awaitable[object]]:
    session, action_id = await flooding(client, kind)

    async def keep_it_going() -> None:
        """The server ends a turn whose log is full."""
        nonlocal session, action_id
        if (await session.wait(action_id, 100)).state != "running":
            session, action_id = await flooding(client, kind)

    return keep_it_going


blank_lines = partial(_flood, "blank lines")
flood_of_updates = partial(_flood, "updates")


async def beside(kind: str | None, runner: Runner) -> Figures:
    async with runner.turnkeeper() as server, connect(server.url, server.token) as client:
        neighbour = await client.create_session("demo")

        async def turn() -> None:
            await neighbour.wait((await neighbour.prompt("hello")).action_id)

        await turn()
        flooder = await flooding(client, kind) if kind else None
        durations, end = [], time.monotonic() + _SECONDS
        while time.monotonic() < end:
            durations.append(await median_ms(1, turn))
            await asyncio.sleep(0.02)
        figures = {"ms a turn, median": statistics.median(durations), "ms at most": max(durations)}
        if flooder:
            figures["ms to stop the flood"] = await median_ms(1, partial(_stop, *flooder))
    return figures


async def _stop(session: Session, action_id: str) -> None:
    await session.stop()
    await session.wait(action_id)


async def run(runner: Runner) -> None:
    await runner.compare({kind or "alone": partial(beside, kind) for kind in (None, *FLOODS)})
