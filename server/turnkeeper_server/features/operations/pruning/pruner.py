"""`prune.apply`: removes the items of a plan one at a time, and checks each again first."""

import shutil
from functools import partial
from pathlib import Path

from anyio.to_thread import run_sync
from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.jobs import PruneJob
from turnkeeper_protocol.tidying import PruneApply, PruneTarget, Removal, Removals
from turnkeeper_protocol.wire import SessionParams, epoch_ms
from turnkeeper_server.api.call import Call, Later, result_after_commit
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.changes.service.waits import JobWaits
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.operations import audit
from turnkeeper_server.features.operations.pruning import rules
from turnkeeper_server.features.operations.pruning.harness_disks import (
    HarnessDisks,
    require_pruning,
)
from turnkeeper_server.features.operations.run_folders import (
    expired_folders,
    folders_in,
    folders_in_use,
)
from turnkeeper_server.features.sessions.model import Job, Session
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.rules.jobs import (
    USUAL_TIMEOUT_MS,
    has_failed,
    what_it_said,
)
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_IN_USE_AGAIN = "it has changed too recently"


class Pruner:
    """What is gone already counts as removed, so that a call can be repeated."""

    def __init__(
        self,
        committer: Committer,
        sessions: SessionService,
        waits: JobWaits,
        disks: HarnessDisks,
        runs_folder: Path,
    ) -> None:
        self._committer = committer
        self._sessions = sessions
        self._waits = waits
        self._disks = disks
        self._runs_folder = runs_folder

    async def apply(self, tx: Transaction, call: Call, params: PruneApply) -> Later[Removals]:
        tx.edits += 1  # So that the call is audited, though it changes nothing until afterwards.
        return result_after_commit(tx, partial(self._remove_all, call.caller, params))

    async def _remove_all(self, caller: Identity, params: PruneApply) -> Removals:
        cutoff, results = epoch_ms(params.before), []
        for item in params.items:
            why = None
            try:
                if item.kind == "runFolder":
                    in_use = await self._committer.read(folders_in_use)
                    await run_sync(_remove_run_folder, self._runs_folder, item.id, in_use, cutoff)
                else:
                    await self._remove(caller, item, cutoff)
            except RpcError as error:
                why = error.message
            except OSError as error:
                why = str(error)
            results.append(Removal(item.id, why is None, why))
        return Removals(results)

    async def _remove(self, caller: Identity, item: PruneTarget, cutoff: int) -> None:
        session = await self._committer.read(partial(_unneeded, item.id.lower()))
        if session is None:
            if item.kind == "worktree":
                await self._remove_left_worktree(item)
            return
        if item.kind == "worktree" and not rules.has_worktree(session):
            return
        if session.updated_at >= cutoff:
            raise _stays(_IN_USE_AGAIN)
        if rules.has_worktree(session):
            await (await self._committer.submit(partial(self._prune_worktree, caller, session)))
        elif item.kind == "session" and rules.has_own_folder(session):
            folder = await self._disks.inspect(session)
            if folder.work:
                raise _stays(folder.work)
        if item.kind != "worktree":
            await self._committer.submit(partial(self._delete, caller, session))

    async def _remove_left_worktree(self, item: PruneTarget) -> None:
        if item.harness is None:
            raise _stays("the worktree of a deleted session needs its `harness`")
        if has_failed(result := await self._disks.remove_left_worktree(item.harness, item.id)):
            raise _stays(what_it_said(result))

    async def _prune_worktree(
        self, caller: Identity, seen: Session, tx: Transaction
    ) -> Later[bytes]:
        """It is a job, so that a prompt that comes meanwhile waits, and gets a new worktree."""
        if not (session := await _still_unused(seen, tx)):
            raise _stays("its session was deleted meanwhile")
        require_pruning((await tx[HarnessStore].all())[session.harness])
        order = PruneJob(agent_session_id=session.id, job_id=str(uuid7()))
        job = Job(order, caller.actor, USUAL_TIMEOUT_MS)
        await self._sessions.apply(tx, session, commands.AddJob(job), caller.actor)
        return await self._waits.result_of(tx, session.id, job.id, bytes)

    async def _delete(self, caller: Identity, seen: Session, tx: Transaction) -> None:
        if session := await _still_unused(seen, tx):
            await self._sessions.delete(tx, session)
            audit.record(tx, caller.name, methods.SESSION_DELETE.name, SessionParams(session.id))


async def _unneeded(session_id: str, tx: Transaction) -> Session | None:
    """None if there is no such session. It refuses one that is needed."""
    if not (record := await tx[SessionStore].get(session_id)):
        return None
    ref, tasks = record.session.run, tx[TaskStore]
    run, task = (await tasks.run(ref.id), await tasks.get(ref.task_key)) if ref else (None, None)
    if why := rules.why_needed(record.session, run, task):
        raise _stays(why)
    return record.session


async def _still_unused(seen: Session, tx: Transaction) -> Session | None:
    """It goes by turns, since pruning a session's worktree itself changes the session."""
    session = await _unneeded(seen.id, tx)
    if session and session.last_outcome != seen.last_outcome:
        raise _stays(_IN_USE_AGAIN)
    return session


def _remove_run_folder(runs: Path, name: str, in_use: set[str], cutoff: int) -> None:
    """Only a folder that is found there is removed, whatever the name holds."""
    for folder in [each for each in folders_in(runs) if each.name == name]:
        if not expired_folders([folder], in_use, cutoff):
            raise _stays(_IN_USE_AGAIN)
        shutil.rmtree(folder)


def _stays(why: str) -> RpcError:
    return refusal(Reason.INVALID_STATE, why)
