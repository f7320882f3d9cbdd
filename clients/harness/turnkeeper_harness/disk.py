"""Says what the harness's folders hold, and prunes the worktrees of deleted sessions."""

from pathlib import Path
from uuid import uuid4

import anyio
from anyio.to_thread import run_sync
from msgspec.structs import asdict, replace

from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_harness.sessions.workspaces import Workspaces
from turnkeeper_harness.worktrees.records import Records, SessionRecord
from turnkeeper_harness.worktrees.service import Worktrees
from turnkeeper_protocol.folder_size import folder_size
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import InFolder, PruneJob, WorktreeJob
from turnkeeper_protocol.tidying import DiskMeasured, FolderState, LeftWorktree
from turnkeeper_protocol.wire import NoParams, SessionParams, as_uuid


class Disk:
    def __init__(
        self, workspaces: Workspaces, worktrees: Worktrees, private: PrivateFolder
    ) -> None:
        self._workspaces = workspaces
        self._worktrees = worktrees
        self._private = private
        self._sessions = Records(private.path / "worktrees" / "sessions", SessionRecord)

    async def note_worktree(self, job: WorktreeJob, made: JobResult) -> None:
        if session_id := as_uuid(job.agent_session_id):
            place = InFolder(
                agent_session_id=session_id,
                workspace=job.workspace,
                workspace_path=made.folder,
                workspace_root=job.workspace_path,
                worktree=made.worktree,
                agent_preset=job.agent_preset,
                sandbox=job.sandbox,
            )
            await self._sessions.put(session_id, SessionRecord(place))

    async def note_deletion(self, session_id: str) -> None:
        if not (record := await self._record_of(session_id)):
            return
        if await anyio.Path(self._top(record.place)).exists():
            await self._sessions.put(session_id, replace(record, is_deleted=True))
        else:
            await self._sessions.delete(session_id)

    async def measure(self, _: NoParams) -> DiskMeasured:
        measured = await run_sync(self._sizes)
        for session_id in sorted(await self._sessions.keys()):
            if (record := await self._record_of(session_id)) and record.is_deleted:
                state, path = await self.inspect(record.place), str(self._top(record.place))
                left = LeftWorktree(
                    **asdict(state), agent_session_id=session_id, path=spelled(path)
                )
                measured.left += (left,)
        return measured

    async def inspect(self, place: InFolder) -> FolderState:
        if place.worktree:
            size = await run_sync(folder_size, self._top(place))
            return FolderState(size, await self._worktrees.unlanded_work(place))
        return await run_sync(_scratch_state, self._workspaces.scratch_of(place.agent_session_id))

    async def remove_left_worktree(self, session: SessionParams) -> JobResult:
        if not (record := await self._record_of(session.agent_session_id)):
            return JobResult(0)
        if not record.is_deleted:
            return JobResult(1, "this harness hasn't heard that its session was deleted")
        result = await self._worktrees.run_job(
            PruneJob(job_id=str(uuid4()), **asdict(record.place))
        )
        if not result.exit_code:
            await self._sessions.delete(session.agent_session_id)
        return result

    async def _record_of(self, session_id: str) -> SessionRecord | None:
        return await self._sessions.get(session_id) if as_uuid(session_id) else None

    def _top(self, place: InFolder) -> Path:
        return self._workspaces.worktree_around(place.workspace_path or "")

    def _sizes(self) -> DiskMeasured:
        folders = self._workspaces
        of_worktrees = {folders.worktrees, folders.landings, folders.discarded}
        others = {*folders.scratch.glob("*")} - of_worktrees - {self._private.path}
        return DiskMeasured(
            worktrees=sum(map(folder_size, of_worktrees)),
            checkpoints=folder_size(self._private.path),
            scratch=sum(map(folder_size, others)),
        )


def _scratch_state(folder: Path) -> FolderState:
    has_files = folder.exists() and any(folder.iterdir())
    work = "its scratch folder has files, which may be their only copy"
    return FolderState(folder_size(folder), work if has_files else None)
