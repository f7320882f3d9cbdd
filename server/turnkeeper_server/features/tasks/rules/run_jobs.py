"""The jobs that a run asks of its session's harness."""

from typing import Any

from turnkeeper_protocol import jobs
from turnkeeper_protocol.harness import JobStart
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules.jobs import worktree_job
from turnkeeper_server.features.tasks.model import Job, Run


def title_of(run: Run) -> str:
    return run.heading.lstrip("# ") or run.key


def check_of(run: Run) -> jobs.Check | None:
    """Whoever lands a run that was in review has approved its changes to protected paths.

    That doesn't go for a later change, which no review has named yet.
    """
    protect = () if run.review and not run.unchecked else run.terms.protect
    return jobs.Check(command=run.terms.check, protect=protect) if run.terms.check else None


def job_start(run: Run, job: Job, session: Session) -> JobStart:
    ids: dict[str, Any] = {"job_id": job.id, "agent_session_id": session.id}
    match job.kind:
        case "worktree":
            return worktree_job(session, job.id)
        case "precheck":
            return jobs.CheckJob(command=str(run.terms.precheck), protect=(), **ids)
        case "check":
            command, protect = str(run.terms.check), run.terms.protect
            return jobs.CheckJob(command=command, protect=protect, since=run.first_turn, **ids)
        case "commit":
            return jobs.CommitJob(title=title_of(run), **ids)
        case "land":
            return jobs.LandJob(title=title_of(run), check=check_of(run), merge_back=True, **ids)
