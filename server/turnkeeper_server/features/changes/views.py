"""Jobs as a harness gets them, and their results as callers do."""

from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol import jobs
from turnkeeper_protocol.changes import ChangesGet, Published, Undone
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.harness import JobResult, JobStart
from turnkeeper_protocol.wire import Empty, encode
from turnkeeper_server.features.changes.model import JobOutcome
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.sessions.model import Job, Session
from turnkeeper_server.features.sessions.rules.jobs import what_it_said


def job_start(session: Session, harness: HarnessRecord, job: Job) -> JobStart:
    place = place_of(session, harness)
    if isinstance(job.order, jobs.WorktreeJob):
        root = harness.added_folder(session.workspace)
        place |= {"workspace_path": root, "workspace_root": None, "worktree": None}
    return replace(job.order, settle_only=job.cancelled, **place)


def diff_read(session: Session, harness: HarnessRecord, wanted: ChangesGet) -> jobs.DiffRead:
    landing = session.landing
    return jobs.DiffRead(
        action_id=wanted.action_id,
        path=wanted.path,
        landed=landing.commit if landing and landing.state == "landed" else None,
        discarded=landing.commit if landing and landing.state == "discarded" else None,
        **place_of(session, harness),
    )


def place_of(session: Session, harness: HarnessRecord) -> dict[str, Any]:
    """The fields of `InFolder`."""
    worktree = session.worktree.made if session.worktree else None
    return {
        "agent_session_id": session.id,
        "workspace": session.workspace,
        "workspace_path": session.workspace_path,
        "workspace_root": harness.added_folder(session.workspace) if worktree else None,
        "worktree": worktree,
        "agent_preset": session.agent_preset,
        "sandbox": session.sandbox,
    }


def job_outcome(job: Job, result: JobResult | str) -> JobOutcome:
    answer = _answer(job, result)
    if isinstance(answer, RpcError):
        return JobOutcome(error=answer.to_wire())
    return JobOutcome(encode(answer))


def _answer(job: Job, result: JobResult | str) -> object:
    match job.order, result:
        case _, JobResult(refused=jobs.Refused(reason, message, paths), output=output):
            details = {"output": output} if reason == "check_failed" else {}
            return refusal(Reason[reason.upper()], message, paths=paths, **details)
        case jobs.UndoJob(), JobResult(changes=changes) if changes:
            return Undone(job.id)
        case jobs.LandJob(), JobResult(landed=landed) if landed:
            return landed
        case jobs.LandJob(), JobResult(exit_code=0):
            return refusal(Reason.INVALID_STATE, "there is nothing to land: nothing has changed")
        case jobs.DiscardJob(), JobResult(discarded=discarded) if discarded:
            return discarded
        case jobs.PruneJob(), JobResult(exit_code=0):
            return Empty()
        case jobs.PublishJob(), JobResult(exit_code=0, output=output):
            return Published(output)
        case jobs.PublishJob(), JobResult(exit_code=status, output=output):
            message = f"`publish` exited with status {status}: {what_it_said(result)}"
            return refusal(Reason.INVALID_STATE, message, output=output)
    return refusal(Reason.INVALID_STATE, f"the {job.order.kind} failed: {what_it_said(result)}")
