"""Where work is done: a workspace, a git worktree of one, or a scratch folder."""

from pathlib import Path

import anyio
import platformdirs

from turnkeeper_harness.changes.private_folder import remove_tree
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.sandbox.workspace import CONFINED
from turnkeeper_protocol.harness import AgentSetup
from turnkeeper_protocol.jobs import InFolder
from turnkeeper_protocol.wire import as_uuid


class Workspaces:
    """Finds or makes the folder for a turn or a job.

    Only the built-in harness accepts any path that the server sends.
    """

    def __init__(self, config: HarnessConfig, *, built_in: bool) -> None:
        scratch = config.scratch or platformdirs.user_data_path("turnkeeper-scratch")
        self.scratch = Path(scratch).resolve()
        self.worktrees = self.scratch / "worktrees"
        self.landings = self.scratch / "landings"
        self.discarded = self.scratch / "discarded"
        self._config = config
        self._built_in = built_in

    async def folder_for(self, work: AgentSetup | InFolder) -> Path:
        return await anyio.to_thread.run_sync(self._folder_for, work)

    async def root_of(self, place: InFolder) -> Path:
        """The workspace's own folder, even if the session works in a worktree of it."""
        return await anyio.to_thread.run_sync(self._root_of, place)

    async def remove_scratch(self, session_id: str) -> None:
        """A worktree is never removed: it may hold the only copy of a night's work."""
        if as_uuid(session_id):
            for each in (self.scratch, self.scratch / CONFINED):
                await anyio.to_thread.run_sync(remove_tree, each / session_id)

    def scratch_of(self, session_id: str) -> Path:
        if not as_uuid(session_id):
            raise LaunchError(f"a session id must be a UUID, unlike {session_id!r}")
        return self.scratch / session_id

    def new_worktree(self, branch: str) -> Path:
        """Where the worktree for a branch goes. It is always the same place."""
        name = branch.rpartition("/")[2]
        if not name or name.startswith((".", "-")) or branch.startswith("-"):
            raise LaunchError(f"{branch!r} is no name for a branch")
        return self.worktrees / name

    def worktree_around(self, folder: str) -> Path:
        """The top of the worktree in which a session has its folder."""
        path = Path(folder)
        if self.worktrees not in path.parents or ".." in path.parts:
            raise LaunchError(f"{folder} is not one of this harness's worktrees")
        return self.worktrees / path.relative_to(self.worktrees).parts[0]

    def _folder_for(self, work: AgentSetup | InFolder) -> Path:
        if work.workspace is None:
            return self._scratch_folder(work.agent_session_id)
        given = work.workspace_path
        if (
            given
            and not self._built_in
            and not Path(given).resolve().is_relative_to(self.worktrees)
        ):
            raise LaunchError(f"{given} is not one of this harness's worktrees")
        return self._existing(work.workspace, given)

    def _root_of(self, place: InFolder) -> Path:
        if place.workspace is None:
            raise LaunchError("a worktree needs a workspace")
        given = place.workspace_root if place.worktree else place.workspace_path
        # Under Landlock, a job itself could make nothing directly in the scratch folder.
        for each in (self.scratch, self.worktrees, self.landings, self.discarded):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._existing(place.workspace, given if self._built_in else None)

    def _existing(self, workspace: str, given: str | None) -> Path:
        configured = self._config.workspaces.get(workspace)
        if not (path := given or (configured and configured.path)):
            raise LaunchError(f"this harness no longer offers the workspace {workspace!r}")
        if not Path(path).is_dir():
            raise LaunchError(f"the folder of the workspace {workspace!r} is missing: {path}")
        return Path(path)

    def _scratch_folder(self, session_id: str) -> Path:
        folder = self.scratch_of(session_id)
        self.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        return folder
