"""From Enter until a real agent that was down has the prompt, and until its model has it.

Each time the agent resumes its session on a new server, either from cold or while someone types.
"""

import asyncio
import time
from functools import partial
from pathlib import Path

from benchmarks.runner import Figures, Runner
from tests.support.mock_model import ORDER, MockModel
from tests.support.real_agents import real_agent_toml
from turnkeeper_client import Session, connect
from turnkeeper_protocol.log import StartLogged

AGENTS = ("claude", "codex", "opencode")
TYPING_S = 5


async def timed_turn(session: Session, model: MockModel) -> Figures:
    order, heard = f"SAY {time.time_ns()}", []

    def note_order(words: str) -> list[str]:
        if order in words:
            heard.append(time.perf_counter())
        return ORDER.findall(words)

    model.orders_in = note_order
    async with session.subscribe((await session.get()).last_seq) as events:
        entered = time.perf_counter()
        accepted = await session.prompt(f"«{order}»")
        await anext(each async for each in events if isinstance(each, StartLogged))
        taken = time.perf_counter()
    ending = await session.wait(accepted.action_id)
    assert ending.state == "completed", ending.error
    return {
        "ms to the agent": (taken - entered) * 1000,
        "ms to its model": (heard[0] - entered) * 1000,
    }


async def resume(
    home: Path, config: str, session_id: str, model: MockModel, runner: Runner, *, types: bool
) -> Figures:
    async with (
        runner.turnkeeper(home=home, config=config) as server,
        connect(server.url, server.token) as client,
    ):
        session = client.session(session_id)
        if types:
            await session.prepare()
            await asyncio.sleep(TYPING_S)
        return await timed_turn(session, model)


async def compare(runner: Runner, agent: str) -> None:
    with runner.folder() as home, MockModel() as model:
        config = f"keep_awake = false\n{real_agent_toml(agent, model, home)}"
        async with (
            runner.turnkeeper(home=home, config=config) as server,
            connect(server.url, server.token) as client,
        ):
            session = await client.create_session(agent)
            await timed_turn(session, model)
        measure = partial(resume, home, config, session.id, model)
        await runner.compare(
            {
                f"{agent}, cold": partial(measure, types=False),
                f"{agent}, after {TYPING_S} s of typing": partial(measure, types=True),
            }
        )


async def run(runner: Runner) -> None:
    for agent in AGENTS:
        await compare(runner, agent)
