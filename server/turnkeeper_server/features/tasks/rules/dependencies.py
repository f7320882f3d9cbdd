"""Whether the tasks that a task comes after are done, and where its worktree then starts."""

from collections.abc import Iterable

from turnkeeper_protocol.tasks import Awaited
from turnkeeper_protocol.wording import start_of
from turnkeeper_server.features.tasks.model import Run, Task

_CAUSE_LENGTH = 200


def awaited(key: str, other: Task | None, latest: Run | None, now: int) -> Awaited | None:
    """None if the other task's latest run is done, and it isn't about to have another."""
    if other is None:
        return Awaited(key, "was deleted")
    is_due = other.due_at is not None or (other.next_cron_time or now + 1) <= now
    if other.running or is_due or (latest and latest.late_job):
        return Awaited(key)
    if other.status == "pending":
        is_idle = other.paused or other.archived_at is not None
        return Awaited(key, "is paused or archived, and hasn't run" if is_idle else None)
    if latest and latest.landing and latest.landing.state == "landed":
        return None  # Whatever its result was, a person has taken its work, and that passed.
    if other.status == "review":
        return Awaited(key, "is in review")
    if other.status == "stopped" and not latest and other.quiet_skips:
        return Awaited(key, "hasn't run, since its precheck found nothing to do")
    if other.status != "done":
        cause = f": {start_of(latest.error, _CAUSE_LENGTH)}" if latest and latest.error else ""
        return Awaited(key, f"ended {other.status}{cause}")
    if latest and (landing := latest.landing):
        if landing.state == "discarded" and not (latest.changes and latest.changes.is_empty):
            return Awaited(key, "had its work discarded")
        if landing.state == "open" and latest.commit_failed:
            return Awaited(key, "couldn't commit its work")
    return None


def starting_point(task: Task, earlier: Iterable[Run]) -> tuple[str | None, tuple[str, ...]]:
    """The base of its worktree, and the work to merge into that because it hasn't landed there."""
    base, merge = task.chosen.base or None, []
    for run in earlier:
        landing, terms = run.landing, run.terms
        if landing and (terms.harness, terms.workspace) == (task.harness, task.workspace):
            base = base or landing.into
            if landing.state != "empty" and (landing.state, landing.into) != ("landed", base):
                merge.append(landing.commit or run.commit or run.branch)
    return base, tuple(filter(None, merge))
