"""One Turnkeeper session on the harness."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from msgspec import Raw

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
from turnkeeper_harness.sessions.early_start import EarlyStart
from turnkeeper_harness.sessions.failed_resumes import FailedResumes
from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import AgentReport, AgentSetup, AgentUpdate, SessionConfigure
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.sessions import AgentSettings, McpServer
from turnkeeper_protocol.wire import JsonObject, encode

logger = logging.getLogger(__name__)

FindLauncher = Callable[[], Awaitable[tuple[AgentSpec, Launcher]]]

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
        self.early_start: EarlyStart | None = None
        self._bot = bot
        self._config = config
        self._settings = AgentSettings()
        # The session's own, as they were when the agent started.
        self._mcp_servers: tuple[McpServer, ...] = ()
        self._reported_options: list[JsonObject] | None = None
        self._reported_unasked_reason: str | None = None
        self._idle_updates: deque[Any] = deque(maxlen=_IDLE_UPDATES_KEPT)
        self._sending_idle_updates = self._sending_quota = False

    @property
    def is_in_use(self) -> bool:
        """Whether an agent is up that a turn has started or taken over."""
        return bool(self.agent and self.agent.alive and not self.early_start)

    async def start_early(self, early: EarlyStart, find_launcher: FindLauncher) -> None:
        """The server hears nothing of it. An agent may not resume a session that had no prompt,
        so its id mustn't be stored yet. After a failure the turn tries for itself, and says why."""
        self.early_start, self._settings = early, early.setup.settings
        try:
            with early.scope:
                spec, launcher = await find_launcher()
                await self._ready_agent(early.setup, spec, launcher, self._config.launch_seconds)
        except Exception as error:
            logger.debug("the early start of session %s failed: %s", self.session_id, error)
        finally:
            early.settled.set()

    async def prepare(self, start: AgentSetup, spec: AgentSpec, launcher: Launcher) -> Agent:
        """Do everything short of sending the prompt."""
        self._settings = start.settings
        if start.max_cost_usd == 0:
            raise TurnFailed("the run has spent all that `maxCostUsd` allows")
        # The wait for an early start counts, or the server could give the turn up meanwhile.
        deadline = anyio.current_time() + self._config.launch_seconds
        await self._take_over_early_start(start, spec, launcher)
        try:
            agent = await self._ready_agent(start, spec, launcher, deadline - anyio.current_time())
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
        if early := self.early_start:
            early.scope.cancel()
            await early.settled.wait()
        if self.agent:
            await self.agent.shut_down()

    async def _take_over_early_start(
        self, setup: AgentSetup, spec: AgentSpec, launcher: Launcher
    ) -> None:
        if not (early := self.early_start):
            return
        if not early.is_for(setup):
            await self.stop_agent()
        await early.settled.wait()
        is_kept = await self._can_serve(setup, spec, launcher)
        self.early_start = None
        if is_kept and early.updates:
            self._log_between_turns(early.updates)

    async def _can_serve(self, setup: AgentSetup, spec: AgentSpec, launcher: Launcher) -> bool:
        if self.agent is None or setup.mcp_servers != self._mcp_servers:
            return False
        conditions = LaunchConditions.of(spec, launcher, setup.settings, setup.max_cost_usd)
        return await self.agent.can_serve(conditions)

    async def _ready_agent(
        self, setup: AgentSetup, spec: AgentSpec, launcher: Launcher, seconds_left: float
    ) -> Agent:
        if self.agent and not await self._can_serve(setup, spec, launcher):
            await self.agent.shut_down()
            self.agent = None
        agent = self.agent
        try:
            with anyio.fail_after(seconds_left):
                if agent is None:
                    launch = await plan_launch(spec, launcher, setup.settings, setup.max_cost_usd)
                    agent = self.agent = Agent(launch, self._take_idle_update)
                    agent.quota.on_change = partial(self._take_quota, agent.quota)
                    with anyio.CancelScope(shield=True):
                        await self._bot.tasks.start(agent.run_process)
                    await self._open(agent, setup)
                # The newest settings, which may have changed during the launch.
                await agent.configure(self._settings)
        except TimeoutError:
            if agent:
                await agent.shut_down()
            seconds, said = f"{self._config.launch_seconds:g}", agent.stderr_suffix if agent else ""
            raise LaunchError(f"{spec.id} wasn't ready in {seconds} s{said}") from None
        except Disconnected as ending:
            raise LaunchError(f"{spec.id} {ending}") from ending
        finally:
            if agent and not agent.session_id:
                await agent.shut_down()
        return agent

    async def _open(self, agent: Agent, setup: AgentSetup) -> None:
        servers, self._mcp_servers = McpServers(self._config, setup), setup.mcp_servers
        await agent.open(setup.resume_id, servers)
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
        if self.early_start:
            self.early_start.updates.append(storable(update, _IDLE_UPDATE_BYTES))
            return
        # Only during an outage are the oldest dropped, so that an idle agent isn't stalled.
        while len(self._idle_updates) == _IDLE_UPDATES_KEPT and self._bot.link.peer:
            await anyio.sleep(0.01)
        self._log_between_turns([storable(update, _IDLE_UPDATE_BYTES)])

    def _log_between_turns(self, updates: Iterable[Raw]) -> None:
        self._idle_updates.extend(updates)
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
