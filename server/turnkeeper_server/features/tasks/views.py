"""Tasks and runs as the wire and the reports show them."""

import msgspec
from msgspec.structs import asdict, replace

from turnkeeper_protocol.access import Level
from turnkeeper_protocol.tasks import Execution, GoalRef, Reports, TaskInfo, TaskTerms, TaskWait
from turnkeeper_protocol.wire import JsonObject, encode, timestamp
from turnkeeper_server.features.tasks.model import Run, Task
from turnkeeper_server.features.tasks.rules.workspace_terms import own_fields

_SANDBOX = "\n\n---\nFrom the sandbox: "
_UNPROTECTED = "\n\n---\nThe check wasn't protected: "


def task_info(task: Task, terms: TaskTerms, waiting: TaskWait | None) -> TaskInfo:
    """As its owner sees it."""
    latest = task.recent[-1] if task.recent else None
    armed = not task.paused and task.archived_at is None
    times = [t for t in (task.due_at, task.owed_at, task.next_cron_time) if armed and t is not None]
    return TaskInfo(
        **asdict(terms),
        key=task.key,
        status=task.status,
        heading=task.heading,
        owner=task.owner,
        level="owner",
        grants=task.grants,
        agent=task.agent,
        paused=task.paused,
        next_run_at=_stamp(min(times, default=None)),
        waiting=waiting,
        waits_for=task.waits_for,
        rerun_waiting=task.rerun is not None,
        work_dir=latest.work_dir if latest else None,
        session_id=latest.session_id if latest else None,
        goal_ref=GoalRef(f"goal-{latest.id}", task.goal_revision) if latest else None,
        attempts=latest.attempt if latest else 0,
        blocked_resumes=latest.blocked_resumes if latest else 0,
        executions=task.recent,
        skipped=task.skipped,
        skipped_count=task.skipped_count,
        created_at=timestamp(task.created_at),
        updated_at=timestamp(task.updated_at),
        archived_at=_stamp(task.archived_at),
    )


def shown_at(level: Level, info: TaskInfo) -> TaskInfo:
    """A webhook's URL may hold the owner's secret."""
    return info if level == "owner" else replace(info, level=level, webhook=None)


def fields_shown_at(level: Level, task: Task) -> JsonObject:
    own = own_fields(task)
    fields: JsonObject = msgspec.to_builtins(
        own if level == "owner" else replace(own, webhook=msgspec.UNSET)
    )
    return fields


def execution(run: Run) -> Execution:
    return Execution(
        id=run.id,
        session_id=run.session_id,
        attempt=run.attempts,
        due_at=timestamp(run.due_at),
        started_at=timestamp(run.started_at),
        ended_at=_stamp(run.ended_at),
        result=run.result,
        error=run.error,
        warning=_warning_of(run),
        work_dir=run.work_dir,
        rounds=run.rounds,
        blocked_resumes=run.blocked_resumes,
        cost_usd=run.cost_usd,
        tokens=run.tokens,
        branch=run.branch if run.worktree else None,
        worktree=run.worktree,
        changes=run.changes,
        landing=run.landing,
        review=run.review,
        unprotected=run.unprotected,
        sandbox_notice=run.sandbox_notice,
        rechecking=run.unchecked,
        limited_until=run.limited_until,
        capped_until=run.capped_until,
        waits=run.waits,
        waited_ms=run.waited_ms,
    )


def reports(run: Run, last_reply: str) -> Reports:
    ended = execution(run)
    # Null is kept here: a cost that is unknown must not look like none.
    facts = {
        field.encode_name: getattr(ended, field.name) for field in msgspec.structs.fields(ended)
    }
    said = (
        last_reply
        or f"There is no reply from the agent on record. The run is {run.result}: {run.error}"
    )
    if run.sandbox_notice:
        said += f"{_SANDBOX}{run.sandbox_notice}"
    return Reports(
        goal=f"Goal: {run.heading}\nResult: {run.result}\nTime: {ended.ended_at}",
        result=msgspec.json.format(encode({"key": run.key, **facts})).decode(),
        report=f"{said}{_UNPROTECTED}{run.unprotected}" if run.unprotected else said,
        check=run.check_output,
    )


def reply_in(reports: Reports) -> str:
    said = reports.report.rpartition(_UNPROTECTED)[0] or reports.report
    return said.rpartition(_SANDBOX)[0] or said


def _stamp(moment: int | None) -> str | None:
    return None if moment is None else timestamp(moment)


def _warning_of(run: Run) -> str | None:
    warnings = [run.warning] if run.warning and run.warning != run.error else []
    if run.last_rejection:
        command, rule = run.last_rejection
        others = f", the last of {run.rejections} rejected commands" if run.rejections > 1 else ""
        warnings.append(f"the `deny` rule {rule!r} rejected `{command}`{others}")
    return "; ".join(warnings) or None
