"""Decides which sandbox a piece of work gets."""

import os
from collections.abc import Iterator
from pathlib import Path

from turnkeeper_harness.agents.traits import WELL_KNOWN, AgentSpec
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes.launcher import Launcher, Secrets, own_file_limit
from turnkeeper_harness.sandbox.probe import find_backend
from turnkeeper_harness.sandbox.seatbelt import Seatbelt
from turnkeeper_harness.sandbox.workspace import WorkspaceLimits
from turnkeeper_protocol.harness import AgentSetup
from turnkeeper_protocol.jobs import InFolder
from turnkeeper_protocol.questions import SANDBOX_LEVELS, Confinement, Sandbox
from turnkeeper_protocol.wire import as_uuid


class LauncherFactory:
    """Makes the `Launcher` for an agent or a job, with the sandbox that is configured for it."""

    def __init__(self, config: HarnessConfig, scratch: Path, secrets: Secrets) -> None:
        self._config = config
        self._scratch = scratch
        self._secrets = secrets
        # The person's own, from before the harness raises its limit.
        self._file_limit = own_file_limit()
        found = find_backend()
        self.backend = None if isinstance(found, str) else found
        self.why_no_backend = found if isinstance(found, str) else ""

    def level(self, agent_id: str | None, workspace: str | None = None) -> Sandbox:
        """An agent's or a workspace's setting beats the general one, and of those the stricter."""
        entries = (
            self._config.agents.get(agent_id or ""),
            self._config.workspaces.get(workspace or ""),
        )
        chosen = {each.sandbox for each in entries if each and each.sandbox}
        return _tightest(*chosen or {self._config.sandbox})

    def max_level(self, spec: AgentSpec | None = None) -> Confinement:
        can_limit = self.backend and self.backend.takes_layers
        return "workspace" if can_limit and not self._is_left_to_itself(spec) else "basic"

    def for_job(self, job: InFolder, folder: Path) -> Launcher:
        level = _tightest(self.level(job.agent_preset, job.workspace), job.sandbox)
        return self._launcher(level, folder, job)

    def for_agent(self, spec: AgentSpec, folder: Path, setup: AgentSetup | None = None) -> Launcher:
        level = self.level(spec.id, setup.workspace if setup else None)
        level = _tightest(level, setup.sandbox if setup else None)
        if spec.is_harmless or (level == "basic" and self._is_left_to_itself(spec)):
            level = "off"
        return self._launcher(level, folder, setup, spec)

    def _is_left_to_itself(self, spec: AgentSpec | None) -> bool:
        return bool(spec and spec.has_own_sandbox and isinstance(self.backend, Seatbelt))

    def _launcher(
        self,
        level: Sandbox,
        folder: Path,
        work: AgentSetup | InFolder | None,
        spec: AgentSpec | None = None,
    ) -> Launcher:
        if level != "off" and self.backend is None:
            raise LaunchError(self.why_no_backend)
        if level == "workspace" and self.max_level(spec) != level:
            raise LaunchError(
                "the `workspace` sandbox needs bubblewrap, or on macOS an agent with no sandbox of "
                'its own. Install bubblewrap and restart Turnkeeper, or set `sandbox = "basic"`.'
            )
        commands = [*self._commands(work.workspace if work else None, spec)]
        env = os.environ | spec.env if spec else {}
        return Launcher(
            folder,
            self._scratch,
            self._secrets,
            None if level == "off" else self.backend,
            tuple(Path(each[0]) for each in commands if "/" in each[0]),
            tuple(path for each in (spec.state if spec else ()) for path in each.paths(env)),
            limits=self._limits(work, spec, commands) if level == "workspace" else None,
            file_limit=self._file_limit,
        )

    def _limits(
        self,
        work: AgentSetup | InFolder | None,
        spec: AgentSpec | None,
        commands: list[tuple[str, ...]],
    ) -> WorkspaceLimits:
        others = dict(self._config.workspaces)
        own = others.pop(work.workspace or "", None) if work else None
        states = (path for each in WELL_KNOWN for it in each.state for path in it.paths(os.environ))
        return WorkspaceLimits(
            self._scratch,
            (work and as_uuid(work.agent_session_id)) or "no-session",
            writable=tuple(map(Path, own.writable if own else ())),
            other_workspaces=tuple(Path(each.path) for each in others.values()),
            logins=tuple(states),
            state=spec.state if spec else (),
            programs=tuple(Path(word) for each in commands for word in each if word[:1] == "/"),
            agent_env=spec.env if spec else {},
        )

    def _commands(self, workspace: str | None, spec: AgentSpec | None) -> Iterator[tuple[str, ...]]:
        """The agent's, and those of the workspace's MCP servers."""
        if spec and spec.command:
            yield spec.command
        if configured := self._config.workspaces.get(workspace or ""):
            yield from (each.command for each in configured.mcp.values() if each.command)


def _tightest(level: Sandbox, *others: Sandbox | None) -> Sandbox:
    return max((level, *filter(None, others)), key=SANDBOX_LEVELS.index)
