"""The harness between being offered a prompt and handing it to the agent."""

import asyncio
import base64

from tests.support.bots import serving_turns
from tests.support.processes import SCRIPTED_AGENT
from tests.support.proxy import Proxy
from tests.support.wire import PATIENCE, eventually
from turnkeeper_harness.config import AgentConfig, HarnessConfig
from turnkeeper_harness.harness import Harness


class Watched(Harness):
    def __init__(self, config):
        super().__init__(config)
        self.turn_ended = asyncio.Event()

    def release(self, turn):
        super().release(turn)
        self.turn_ended.set()


async def test_a_prompt_stays_queued_if_the_turn_ends_during_an_outage(server, recording, tmp_path):
    env = {"QUIRKS": "steerable", "RECORD": str(recording.file)}
    agents = {"agent": AgentConfig(tuple(SCRIPTED_AGENT), env)}
    harness = Watched(HarnessConfig(agents=agents, scratch=str(tmp_path), keep_awake=False))
    token, data = await server.token("real", "harness"), base64.b64encode(b"never fetched")
    async with Proxy(server.port) as proxy, serving_turns(harness, proxy.url, token):
        session = await server.admin.new_session(agentPreset="agent")
        first = await session.prompt(hold := f"hold {tmp_path / 'go'}")
        file = await session.call("attachment.upload", name="a", data=data.decode())
        second = await session.prompt("second", attachments=[file])
        await session.until(lambda now: now["running"].get("canInject"))
        # A turn can't end while the server lacks any of its words.
        await eventually(lambda: session.reply_to(first))

        proxy.refusing = True
        proxy.cut_instead_of(data)
        injecting = await session.begin("queue.inject", actionId=second)
        await eventually(lambda: proxy.cuts)
        (tmp_path / "go").touch()
        await asyncio.wait_for(harness.turn_ended.wait(), PATIENCE)
        proxy.refusing = False

        assert not (await injecting)["injected"]
        states = [(await session.ending(each))["state"] for each in (first, second)]
    assert (states, recording.prompts) == (["completed"] * 2, [hold, "second"])
