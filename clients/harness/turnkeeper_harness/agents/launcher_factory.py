"""Decides which sandbox a piece of work gets."""

from collections.abc import Iterator
from pathlib import Path

from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes.launcher import Launcher, Secrets
from turnkeeper_harness.sandbox.probe import find_backend
from turnkeeper_harness.sandbox.seatbelt import Seatbelt
from turnkeeper_protocol.harness import TurnStart
from turnkeeper_protocol.jobs import InFolder
from turnkeeper_protocol.questions import Sandbox


class LauncherFactory:
    """Makes the `Launcher` for an agent or a job, with the sandbox that is configured for it."""

    def __init__(self, config: HarnessConfig, scratch: Path, secrets: Secrets) -> None:
        self._config = config
        self._scratch = scratch
        self._secrets = secrets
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
        return "basic" if "basic" in (chosen or {self._config.sandbox}) else "off"

    def for_job(self, job: InFolder, folder: Path) -> Launcher:
        level = job.sandbox or self.level(job.agent_preset, job.workspace)
        return self._launcher(level, folder, job.workspace, ())

    def for_agent(self, spec: AgentSpec, folder: Path, start: TurnStart | None = None) -> Launcher:
        workspace = start.workspace if start else None
        level = (start and start.sandbox) or self.level(spec.id, workspace)
        if spec.is_harmless or (spec.has_own_sandbox and isinstance(self.backend, Seatbelt)):
            level = "off"
        return self._launcher(level, folder, workspace, spec.state, spec.command)

    def _launcher(
        self,
        level: Sandbox,
        folder: Path,
        workspace: str | None,
        state: tuple[str, ...],
        command: tuple[str, ...] = (),
    ) -> Launcher:
        if level != "off" and self.backend is None:
            raise LaunchError(self.why_no_backend)
        return Launcher(
            folder,
            self._scratch,
            self._secrets,
            None if level == "off" else self.backend,
            tuple(self._programs(workspace, command)),
            tuple(Path.home() / each for each in state),
        )

    def _programs(self, workspace: str | None, command: tuple[str, ...]) -> Iterator[Path]:
        configured = self._config.workspaces.get(workspace or "")
        servers = [each.command for each in configured.mcp.values()] if configured else []
        return (Path(each[0]) for each in (command, *servers) if each and "/" in each[0])
