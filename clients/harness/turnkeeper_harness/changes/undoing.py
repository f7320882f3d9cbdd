"""Takes back what an action changed, wholly or not at all, and only once. All of it blocks.

The steps are on disk before the first file changes. An undo that is cut off is rolled back, so
until its answer is stored it has not happened.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from turnkeeper_harness.changes import turns
from turnkeeper_harness.changes.actions import Action
from turnkeeper_harness.changes.merging import Conflict
from turnkeeper_harness.changes.private_folder import pause
from turnkeeper_harness.changes.rewriting import Rewriter
from turnkeeper_harness.changes.store import FAULTS, NoCheckpoint, Store
from turnkeeper_harness.changes.versions import Edits
from turnkeeper_harness.folder_locks import FolderBusy
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import Refused, UndoJob
from turnkeeper_protocol.limits import LIMITS


def earlier_answer(store: Store, job: UndoJob) -> JobResult | None:
    while (undo := store.actions.get(job.agent_session_id, job.job_id)) and undo.state == "open":
        turns.recover(store, undo.folder)
        pause()
    return msgspec.json.decode(undo.answer, type=JobResult) if undo and undo.answer else None


def undo(store: Store, job: UndoJob, folder: Path) -> JobResult:
    turns.recover(store, folder)
    store.environment.undoing.add(job.job_id)
    try:
        return _undo(store, job, _record(store, job, folder))
    except Conflict as conflict:
        paths = [*map(spelled, conflict.paths[: LIMITS.listed_files])]
        return refuse(store, job, "conflict", "later edits are in the way", (*paths,))
    except (FolderBusy, NoCheckpoint) as error:
        return refuse(store, job, "invalid_state", str(error))
    except FAULTS as error:
        return refuse(store, job, "invalid_state", f"the undo failed: {error}")
    finally:
        store.environment.undoing.discard(job.job_id)


def refuse(
    store: Store,
    job: UndoJob,
    reason: Literal["conflict", "invalid_state"],
    message: str,
    paths: tuple[str, ...] = (),
) -> JobResult:
    """If it was begun, it is rolled back first."""
    if begun := store.actions.get(job.agent_session_id, job.job_id):
        try:
            turns.roll_back(store, begun)
        except (*FAULTS, Conflict) as error:
            raise NoCheckpoint(
                f"{message}. Some files couldn't be put back yet ({error}), and that will be "
                "tried again before the next turn or undo there."
            ) from error
    answer = JobResult(1, refused=Refused(reason, message, paths))
    refused = _record(store, job, Path())
    refused.state, refused.in_total, refused.answer = "closed", False, msgspec.json.encode(answer)
    # Even if the disk is too full to note it, nothing has changed.
    with suppress(*FAULTS), store.db.transaction(durable=True):
        store.actions.add(refused)
    return answer


def _record(store: Store, job: UndoJob, folder: Path) -> Action:
    return Action(job.job_id, job.agent_session_id, folder, store.private.process_id, is_undo=True)


def _undo(store: Store, job: UndoJob, undo: Action) -> JobResult:
    edits = store.edits_of(undo.session, job.action_id)
    rewriter = Rewriter(store.db, store.merger, undo.folder, undo.id)
    wanted = {path: edit.inverse() for path, edit in edits.items() if edit.is_kept}
    steps, conflicts = rewriter.plan(wanted)
    if conflicts:
        raise Conflict(*conflicts)
    total = store.actions.edits(undo.session)
    added = store.merger.add_up(total, steps)
    answer = _answer(store, undo, steps, total | added)
    with store.db.transaction(durable=True):
        if others := store.others_open(undo.folder):
            raise FolderBusy(f"another harness is at work in {others[0].folder}")
        store.actions.add(undo)
        store.actions.put_edits(undo.id, steps)
    rewriter.carry_out(steps)
    with store.db.transaction(durable=True):
        store.actions.put_edits(undo.session, added)
        store.actions.close(undo, answer=msgspec.json.encode(answer))
    return answer


def _answer(store: Store, undo: Action, steps: Edits, total: Edits) -> JobResult:
    total = {path: edit for path, edit in total.items() if edit.before != edit.after}
    changes, total_changes = store.summaries(undo.session, steps, total)
    return JobResult(0, changes=changes, total_changes=total_changes)
