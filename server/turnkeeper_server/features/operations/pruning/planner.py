"""`prune.plan`: what is on the disks, and what of it can go."""

import asyncio
from pathlib import Path

from anyio.to_thread import run_sync

from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.folder_size import folder_size
from turnkeeper_protocol.tidying import DiskUse, PruneItem, PruneKind, PrunePlan, PruneQuery
from turnkeeper_protocol.wire import timestamp
from turnkeeper_protocol.wording import start_of
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.operations.pruning import rules, store
from turnkeeper_server.features.operations.pruning.harness_disks import HarnessDisks
from turnkeeper_server.features.operations.run_folders import (
    expired_folders,
    folders_in,
    folders_in_use,
)
from turnkeeper_server.features.sessions.store import queries

_MOST_LISTED = 1000
_TEXT_LENGTH = 300


class Planner:
    def __init__(self, committer: Committer, disks: HarnessDisks, runs_folder: Path) -> None:
        self._committer = committer
        self._database = committer.database
        self._disks = disks
        self._runs_folder = runs_folder

    async def plan(self, _: Call, query: PruneQuery) -> Later[PrunePlan]:
        return asyncio.ensure_future(self._make_plan(query))

    async def _make_plan(self, query: PruneQuery) -> PrunePlan:
        harnesses = await self._disks.harnesses(query.harness)
        cutoff = self._committer.clock.now() - query.older_than_ms
        stored = await self._database.read(store.bytes_of_sessions, query.harness)
        plan = PrunePlan(timestamp(cutoff), [DiskUse("sessions", stored)], [], [], [])
        # In this order, since on a full disk a worktree can go only once there is some room.
        if query.harness is None:
            await self._add_run_folders(plan, query, cutoff)
        if {*query.kinds} - {"runFolder"}:
            await self._add_sessions(plan, query, cutoff)
        for harness in harnesses:
            if "prune" in harness.can:
                await self._add_harness(plan, query, harness)
        return plan

    async def _add_run_folders(self, plan: PrunePlan, query: PruneQuery, cutoff: int) -> None:
        plan.disk.append(DiskUse("runFolders", await run_sync(folder_size, self._runs_folder)))
        if "runFolder" not in query.kinds:
            return
        in_use = await self._committer.read(folders_in_use)
        expired = await run_sync(expired_folders, folders_in(self._runs_folder), in_use, cutoff)
        for folder in sorted(expired, key=expired.__getitem__)[: _MOST_LISTED + 1]:
            name, size = folder.name, await run_sync(folder_size, folder)
            changed_at = timestamp(expired[folder])
            _list(plan, PruneItem("runFolder", name, title=name, bytes=size, changed_at=changed_at))

    async def _add_sessions(self, plan: PrunePlan, query: PruneQuery, cutoff: int) -> None:
        after = cutoff, ""
        while page := await self._database.read(store.stored_sessions, query.harness, after):
            for each in page:
                if plan.more:
                    return
                if each.session.updated_at < cutoff and (item := await self._item(each, query)):
                    _list(plan, item)
            after = page[-1].session.created_at, page[-1].session.id

    async def _item(self, stored: store.StoredSession, query: PruneQuery) -> PruneItem | None:
        session, wanted = stored.session, query.kinds
        may_lose_files = session.workspace is None and "scratch" in wanted
        kind: PruneKind = "session"
        if "session" not in wanted and not may_lose_files:
            if not ("worktree" in wanted and rules.has_worktree(session)):
                return None
            kind = "worktree"
        size = stored.bytes if kind == "session" else 0
        reason = rules.why_needed(session, stored.run, stored.task)
        if not reason and rules.has_own_folder(session):
            folder = await self._disks.inspect(session)
            size, reason = size + folder.bytes, folder.work
            if folder.work and may_lose_files:
                kind, reason = "scratch", None
        if kind == "session" and "session" not in wanted:
            return None
        title = session.shown_title or session.workspace or session.agent_preset
        changed_at = timestamp(session.updated_at)
        return PruneItem(
            kind,
            session.id,
            session.harness,
            title=title,
            bytes=size,
            changed_at=changed_at,
            reason=reason,
        )

    async def _add_harness(
        self, plan: PrunePlan, query: PruneQuery, harness: HarnessRecord
    ) -> None:
        try:
            found = await self._disks.measure(harness)
        except RpcError as error:
            plan.problems.append(error.message)
            return
        plan.disk += [
            DiskUse("worktrees", found.worktrees, harness.name),
            DiskUse("checkpoints", found.checkpoints, harness.name),
            DiskUse("scratch", found.scratch, harness.name),
        ]
        for left in found.left if "worktree" in query.kinds else ():
            # A restored backup may have brought its session back.
            if not await self._database.read(queries.session, left.agent_session_id):
                item = PruneItem(
                    "worktree",
                    left.agent_session_id,
                    harness.name,
                    title=left.path,
                    bytes=left.bytes,
                    reason=left.work,
                )
                _list(plan, item)


def _list(plan: PrunePlan, item: PruneItem) -> None:
    item.title = start_of(item.title, _TEXT_LENGTH)
    item.reason = item.reason and start_of(item.reason, _TEXT_LENGTH)
    listed = plan.kept if item.reason else plan.items
    if len(listed) < _MOST_LISTED:
        listed.append(item)
    elif not item.reason:
        plan.more = True
