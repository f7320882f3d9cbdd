"""One Turnkeeper session on the harness."""

from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

import anyio

from turnkeeper_client import Bot, RpcError, TurnFailed, Unreachable
from turnkeeper_client.peer import Disconnected
from turnkeeper_client.turn import next_batch, storable
from turnkeeper_harness.acp.agent import Agent
from turnkeeper_harness.acp.mcp_servers import McpServers
from turnkeeper_harness.acp.options import SettingRejected
from turnkeeper_harness.acp.quota import QuotaMeters
from turnkeeper_harness.acp.resuming import ContextLost, ResumeRefused
from turnkeeper_harness.agents.launch import MODE, LaunchConditions, plan_launch
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.sessions.failed_resumes import FailedResumes
from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import AgentReport, AgentUpdate, SessionConfigure, TurnStart
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.sessions import AgentSettings, McpServer
from turnkeeper_protocol.wire import JsonObject, encode

_RESUME_CRASHES = 3
# With the server's growing pauses, these take about a minute.
_RESUME_REFUSALS = 7
_REASON_LENGTH = 1000
_IDLE_UPDATES_KEPT = 256
_IDLE_UPDATE_BYTES = 48 * KIB


class AgentSession:
    """Starts, resumes and stops a session's agent, and reports its state to the server."""

    def __init__(
        self, bot: Bot, config: HarnessConfig, session_id: str, failed_resumes: FailedResumes
    ) -> None:
        self._failed_resumes = failed_resumes
        self.session_id = session_id
        self.agent: Agent | None = None
        self._bot = bot
        self._config = config
        self._settings = AgentSettings()
        # The session's own, as they were when the agent started.
        self._mcp_servers: tuple[McpServer, ...] = ()
        self._reported_options: list[JsonObject] | None = None
        self._reported_unasked_reason: str | None = None
        self._idle_updates: deque[Any] = deque(maxlen=_IDLE_UPDATES_KEPT)
        self._sending_idle_updates = self._sending_quota = False

    async def prepare(self, start: TurnStart, spec: AgentSpec, launcher: Launcher) -> Agent:
        """Do everything short of sending the prompt."""
        self._settings = start.settings
        if start.max_cost_usd == 0:
            raise TurnFailed("the run has spent all that `maxCostUsd` allows")
        try:
            agent = await self._ready_agent(start, spec, launcher)
        except LaunchError as error:
            # Once may be bad luck, but an agent that always fails on its history never starts.
            allowed = _RESUME_REFUSALS if isinstance(error, ResumeRefused) else _RESUME_CRASHES
            if (
                self.agent
                and self.agent.resuming
                and self._failed_resumes.count(self.session_id) >= allowed
            ):
                self._failed_resumes.forget(self.session_id)
                await self._report(AgentReport(self.session_id, resume_id=""))
                raise ContextLost(spec, str(error)) from error
            raise
        except ContextLost:
            await self._report(AgentReport(self.session_id, resume_id=""))
            raise
        except SettingRejected as error:
            await self._report(AgentReport(self.session_id, rejected=error.rejected))
            raise
        self._failed_resumes.forget(self.session_id)
        # Stored before the prompt goes out, so that no context can exist that we can't find again.
        is_new = agent.session_id != start.resume_id
        await self._report(AgentReport(self.session_id, agent.session_id if is_new else None))
        if not agent.alive:
            raise LaunchError(
                f"{spec.id} ended before it was given the prompt{agent.stderr_suffix}"
            )
        return agent

    async def configure(self, change: SessionConfigure, spec: AgentSpec | None) -> None:
        """A setting that the agent rejects is left for the next turn, which fails and says so."""
        self._settings = settings = change.settings
        if (agent := self.agent) and agent.alive and agent.session_id:
            # The agent may have changed it since, as one does when it leaves plan mode.
            agent.options.applied.pop(change.config_id, None)
            with anyio.move_on_after(self._config.launch_seconds):
                with suppress(TurnFailed, Disconnected):
                    await agent.configure(settings)
                await self._report(AgentReport(self.session_id))
        elif spec and change.config_id == MODE:
            self._reported_unasked_reason = unasked_reason = (
                spec.why_unasked(settings.options.get(MODE)) or ""
            )
            report = AgentReport(self.session_id, may_act_unasked=unasked_reason)
            await self._bot.link.call(methods.AGENT_REPORT, report)

    async def stop_agent(self) -> None:
        if self.agent:
            await self.agent.shut_down()

    async def _ready_agent(self, start: TurnStart, spec: AgentSpec, launcher: Launcher) -> Agent:
        needs = spec, launcher, start.settings, start.max_cost_usd
        has_same_servers = start.mcp_servers == self._mcp_servers
        if self.agent and not (
            has_same_servers and await self.agent.can_serve(LaunchConditions.of(*needs))
        ):
            await self.stop_agent()
            self.agent = None
        agent = self.agent
        try:
            with anyio.fail_after(self._config.launch_seconds):
                if agent is None:
                    agent = self.agent = Agent(await plan_launch(*needs), self._take_idle_update)
                    agent.quota.on_change = partial(self._take_quota, agent.quota)
                    with anyio.CancelScope(shield=True):
                        await self._bot.tasks.start(agent.run_process)
                    await self._open(agent, start)
                # The newest settings, which may have changed during the launch.
                await agent.configure(self._settings)
        except TimeoutError:
            await self.stop_agent()
            seconds, said = f"{self._config.launch_seconds:g}", agent.stderr_suffix if agent else ""
            raise LaunchError(f"{spec.id} wasn't ready in {seconds} s{said}") from None
        except Disconnected as ending:
            raise LaunchError(f"{spec.id} {ending}") from ending
        finally:
            if agent and not agent.session_id:
                await agent.shut_down()
        return agent

    async def _open(self, agent: Agent, start: TurnStart) -> None:
        servers, self._mcp_servers = McpServers(self._config, start), start.mcp_servers
        await agent.open(start.resume_id, servers)
        for why in servers.left_out:
            note = {"type": "text", "text": f"The harness left out an MCP server: {why}.\n"}
            await self._take_idle_update({"sessionUpdate": "agent_thought_chunk", "content": note})

    async def _report(self, report: AgentReport) -> None:
        """Add what has changed about the agent, and send it if there is any news."""
        agent = self.agent if self.agent and self.agent.session_id else None
        options = agent.options.reported if agent else None
        if options != self._reported_options and len(encode(options)) < LIMITS.config_options_bytes:
            report.config_options = options
        unasked_reason = (agent.may_act_unasked or "")[:_REASON_LENGTH] if agent else None
        if unasked_reason != self._reported_unasked_reason:
            report.may_act_unasked = unasked_reason
        if report != AgentReport(self.session_id):
            await self._bot.link.call(methods.AGENT_REPORT, report)
            self._reported_options, self._reported_unasked_reason = options, unasked_reason

    def _take_quota(self, meters: QuotaMeters) -> None:
        if not self._sending_quota:
            self._sending_quota = True
            self._bot.start_soon(partial(self._send_quota, meters))

    async def _send_quota(self, meters: QuotaMeters) -> None:
        """Beside the turn, which never waits for it. After an outage only the latest is sent."""
        try:
            sent = None
            while sent != meters.windows:
                report = AgentReport(self.session_id, quota=(sent := meters.windows))
                await self._bot.link.call(methods.AGENT_REPORT, report)
        finally:
            self._sending_quota = False

    async def _take_idle_update(self, update: JsonObject) -> None:
        # Only during an outage are the oldest dropped, so that an idle agent isn't stalled.
        while len(self._idle_updates) == _IDLE_UPDATES_KEPT and self._bot.link.peer:
            await anyio.sleep(0.01)
        self._idle_updates.append(storable(update, _IDLE_UPDATE_BYTES))
        if not self._sending_idle_updates:
            self._sending_idle_updates = True
            self._bot.start_soon(self._send_idle_updates)

    async def _send_idle_updates(self) -> None:
        """These belong to no turn, so they aren't numbered, and an outage may lose some."""
        try:
            while self._idle_updates:
                updates = [self._idle_updates.popleft() for _ in next_batch(self._idle_updates)]
                with suppress(RpcError, Unreachable):
                    update = AgentUpdate(self.session_id, updates)
                    await self._bot.link.call(methods.AGENT_UPDATE, update)
        finally:
            self._sending_idle_updates = False
