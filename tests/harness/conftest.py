from contextlib import AsyncExitStack

import pytest

from tests.support.bots import serving_turns
from tests.support.processes import SCRIPTED_AGENT
from tests.support.recording import Recording
from turnkeeper_harness.config import AgentConfig, HarnessConfig
from turnkeeper_harness.harness import Harness


@pytest.fixture
def recording(tmp_path):
    return Recording(tmp_path / "agent.jsonl")


@pytest.fixture
async def with_agent(server, recording, tmp_path):
    """Starts the real harness on the scripted agent, and returns a session of it."""

    async def start(
        quirks="", command=SCRIPTED_AGENT, session=None, agent=None, env=(), **settings
    ):
        env = {"QUIRKS": quirks, "RECORD": str(recording.file), **dict(env)}
        agent = {"late_output_seconds": 0} | (agent or {})
        config = HarnessConfig(
            default_agent="agent",
            agents={"agent": AgentConfig(tuple(command), env, compact="/squeeze", **agent)},
            scratch=str(tmp_path / "scratch"),
            **{"keep_awake": False} | settings,
        )
        token = await server.token("real", "harness")
        await stack.enter_async_context(serving_turns(Harness(config), server.url, token))
        return await server.admin.new_session(**session or {})

    async with AsyncExitStack() as stack:
        yield start
