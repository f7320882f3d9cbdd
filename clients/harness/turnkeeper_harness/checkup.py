"""Finds out whether each agent starts, is logged in and asks, without sending it a prompt."""

import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path

import anyio

from turnkeeper_client import RpcError, TurnFailed
from turnkeeper_client.errors import ungrouped
from turnkeeper_client.peer import Disconnected
from turnkeeper_harness.acp.agent import Agent, NotLoggedIn
from turnkeeper_harness.acp.quota import QUOTA_STATUS
from turnkeeper_harness.agents.launch import plan_launch
from turnkeeper_harness.agents.launcher_factory import LauncherFactory
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_protocol.checkup import AgentCheckup, Checkup
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import dig

_LOGGED_IN = {"authenticated": True, "not_required": True, "unauthenticated": False}
_QUOTA_WITHIN_S = 6


class AgentChecker:
    """Starts each agent in a temporary folder, for `turnkeeper doctor`."""

    def __init__(
        self,
        config: HarnessConfig,
        agents: dict[str, AgentSpec],
        launchers: LauncherFactory,
        scratch: Path,
    ) -> None:
        self._config = config
        self._agents = agents
        self._launchers = launchers
        self._scratch = scratch
        self._lock = anyio.Lock()
        self._rounds = 0
        self._last = Checkup([])

    async def check_up(self) -> Checkup:
        """Callers who come while one is under way share it, so that none can start many agents."""
        before = self._rounds
        async with self._lock:
            if self._rounds == before:
                self._last = await self._check_all()
                self._rounds += 1
            return self._last

    async def _check_all(self) -> Checkup:
        await anyio.Path(self._scratch).mkdir(mode=0o700, parents=True, exist_ok=True)
        agents = await asyncio.gather(*map(self._check_one, self._agents.values()))
        missing = {
            name: each.path
            for name, each in self._config.workspaces.items()
            if not await anyio.Path(each.path).is_dir()
        }
        if backend := self._launchers.backend:
            tightest = self._launchers.max_level()
            return Checkup(agents, missing, backend.name, backend.caveats, max_sandbox=tightest)
        return Checkup(agents, missing, None, (self._launchers.why_no_backend,))

    async def _check_one(self, spec: AgentSpec) -> AgentCheckup:
        checkup = AgentCheckup(spec.id, spec.program, "broken")
        checkup.may_act_unasked = spec.why_unasked(None)
        try:
            with (
                tempfile.TemporaryDirectory(dir=self._scratch, prefix="doctor-") as folder,
                ungrouped(),
            ):
                await self._try_out(spec, Path(folder), checkup)
        except NotLoggedIn as error:
            checkup.status, checkup.logged_in, checkup.problem = "loggedOut", False, str(error)
        except (LaunchError, TurnFailed, Disconnected, OSError) as error:
            checkup.problem = str(error)
        return checkup

    async def _try_out(self, spec: AgentSpec, folder: Path, checkup: AgentCheckup) -> None:
        launcher, seconds = self._launchers.for_agent(spec, folder), self._config.launch_seconds
        if not spec.is_harmless:
            checkup.sandbox = launcher.level
        agent = None
        async with anyio.create_task_group() as tasks:
            with anyio.move_on_after(seconds):
                agent = Agent(await plan_launch(spec, launcher, AgentSettings(), None))
                with anyio.CancelScope(shield=True):
                    await tasks.start(agent.run_process)
                await _open(agent, checkup)
                await agent.shut_down()
                return
            said = agent.stderr_suffix if agent else ""
            raise LaunchError(f"{spec.id} wasn't ready in {seconds:g} s{said}")


async def _open(agent: Agent, checkup: AgentCheckup) -> None:
    try:
        await agent.open(resume_id=None)
    finally:
        version = dig(agent.initialize_result, "agentInfo", "version")
        checkup.version = None if version is None else str(version)
    checkup.logged_in = await _logged_in(agent)
    if checkup.logged_in is False:
        raise NotLoggedIn(f"{agent.spec.id} is not logged in. {agent.spec.login_advice}")
    await agent.configure(AgentSettings())
    checkup.status, checkup.may_act_unasked = "ready", agent.may_act_unasked
    await _ask_for_quota(agent)
    checkup.quota = agent.quota.windows


async def _ask_for_quota(agent: Agent) -> None:
    """Only here is an agent asked. In a session it says by itself what its model's replies show."""
    if dig(agent.initialize_result, "agentCapabilities", "quota") is None:
        return
    seconds_left = anyio.current_effective_deadline() - anyio.current_time()
    with (
        anyio.move_on_after(min(_QUOTA_WITHIN_S, seconds_left / 2)),
        suppress(RpcError, Disconnected),
    ):
        agent.quota.note_status(await agent.acp.call(QUOTA_STATUS, {}))


async def _logged_in(agent: Agent) -> bool | None:
    if dig(agent.initialize_result, "agentCapabilities", "auth", "status") is None:
        return None
    try:
        state = (await agent.acp.call("auth/status", {})).get("state")
    except (RpcError, Disconnected):
        return None
    return _LOGGED_IN.get(str(state))
