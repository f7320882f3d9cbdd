"""When a task is due, and what each action does to that. Pure: no I/O, no clock, no SQL.

An action changes what it is about, on a copy of the task. `advance` then brings it up to date.
"""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.tasks import Execution, Skipped, SkipReason, TaskRerun, TaskTerms
from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.api.moments import moment_of
from turnkeeper_server.features.tasks.model import Reply, Rerun, Task, trouble_with
from turnkeeper_server.features.tasks.rules import cron

# Later than this, the machine was asleep or the clock jumped.
LATE_MS = 60_000
_SKIPS_LISTED_SINGLY = 10
_SKIPS_KEPT = 50
_RUNS_KEPT = 20


def arm(task: Task, terms: TaskTerms, now: int) -> None:
    """Plan a task that is new, or whose schedule has changed."""
    waiting_reply = task.waiting_reply
    task.owed_at = task.next_cron_time = task.due_at = task.rerun = None
    if not terms.cron and (terms.schedule or task.result is None):
        task.owed_at = max(now, _earliest(terms))
    if waiting_reply:
        task.rerun, task.owed_at = Rerun(task.owed_at, True, waiting_reply), now
        task.due_at = now


def move_to_new_zone(task: Task, terms: TaskTerms, now: int) -> None:
    """Times still ahead are read anew. A one-off that has run doesn't run again."""
    task.next_cron_time = None
    if task.owed_at is not None and task.due_at is None:
        arm(task, terms, now)


def set_back(task: Task, now: int) -> None:
    """The clock has gone back since the task was planned."""
    task.next_cron_time = task.due_since = None
    if task.due_at is not None and task.due_at > now:
        task.due_at = task.owed_at = None if task.owed_at is None else now


def already_run(task: Task) -> None:
    """Its cron time had its run before the clock went back."""
    task.due_at = None


def pause(task: Task) -> None:
    task.paused = True


def stop(task: Task, terms: TaskTerms) -> None:
    """For a task that isn't running."""
    if task.rerun and task.archived_at is None:
        call_off(task)
        return
    if task.archived_at is not None or not (terms.cron or task.owed_at is not None):
        raise _refused(task, "isn't running, and has no run ahead")
    if task.owed_at is not None:
        task.owed_at = task.due_at = None
    if terms.cron:
        task.paused = True
    else:
        task.result = "stopped"


def call_off(task: Task) -> None:
    """Drop the rerun or the reply that waits."""
    if task.rerun:
        task.owed_at, task.due_at, task.rerun = task.rerun.set_time, None, None


def rerun(task: Task, params: TaskRerun, now: int, listed_bot: str | None = None) -> None:
    require_idle(task)
    if task.archived_at is not None or task.paused:
        raise _refused(task, "is paused; resume it first" if task.paused else "is archived")
    if task.status == "done" and not params.force:
        raise _refused(task, "is done; it takes `force` to run it again")
    if task.due_at is None:
        task.rerun = Rerun(task.owed_at, params.keep_schedule, listed_bot=listed_bot)
    elif task.rerun and not listed_bot:
        task.rerun = replace(task.rerun, listed_bot=None)
    task.owed_at = task.due_at = task.due_at or now


def reply(task: Task, said: Reply, now: int) -> None:
    """It waits for a slot as a rerun does, and leaves any set time as it is."""
    if task.due_at is not None and not task.running:
        raise _refused(task, "is about to run; stop that first")
    rerun(task, TaskRerun(task.key, force=True, keep_schedule=True), now)
    task.rerun = Rerun(task.rerun.set_time if task.rerun else None, True, said)


def resume(task: Task, now: int) -> None:
    if task.archived_at is not None:
        raise _refused(task, "is archived; restore it first")
    if task.paused:
        task.paused = False
        _catch_up_without_missing(task, now)


def archive(task: Task, now: int) -> None:
    require_idle(task)
    if task.archived_at is not None:
        raise _refused(task, "is already archived")
    task.archived_at = now


def restore(task: Task, now: int) -> None:
    if task.archived_at is None:
        raise _refused(task, "isn't archived")
    task.archived_at = None
    _catch_up_without_missing(task, now)


def dismiss(task: Task) -> None:
    task.dismissed_run = task.failure.id if task.failure else task.dismissed_run
    task.dismissed_skips = task.skipped_count - task.quiet_skips


def require_idle(task: Task) -> None:
    if task.running:
        raise _refused(task, "is running; stop it first")


def begin_run(task: Task, run_id: str) -> None:
    kept = task.rerun.set_time if task.rerun and task.rerun.keeps else None
    task.dismissed_run = None if task.dismissed_run == run_id else task.dismissed_run
    task.running, task.owed_at, task.due_at, task.rerun = run_id, kept, None, None


def skip_run(task: Task, terms: TaskTerms, due_at: int) -> None:
    """Its precheck found nothing to do."""
    task.running = None
    _skip(task, [due_at], "precheck")
    task.quiet_skips += 1
    if not terms.cron and task.result is None:
        task.result = "stopped"


def note_run(task: Task, terms: TaskTerms, execution: Execution, now: int) -> None:
    """Keep up with the current run, to its end."""
    earlier = [each for each in task.recent if each.id != execution.id]
    failure = task.failure
    task.recent = (*earlier, execution)[-_RUNS_KEPT:]
    task.older_failure = None if failure in task.recent else failure
    if execution.result:
        task.running, task.result = None, execution.result
        is_done = execution.result == "done" and not trouble_with(execution)
        if is_done and terms.auto_archive and not (terms.cron or task.owed_at):
            task.archived_at = now


def amend_run(task: Task, execution: Execution) -> None:
    """An ended run's cost may come late, and its landing and its result may change."""
    latest = task.recent[-1] if task.recent else None
    if latest and latest.id == execution.id and latest.result != execution.result:
        task.result, task.dismissed_run = execution.result, None
    task.recent = tuple(execution if each.id == execution.id else each for each in task.recent)
    if task.older_failure and task.older_failure.id == execution.id:
        task.older_failure = execution


def deadline_after(terms: TaskTerms, moment: int) -> int | None:
    if terms.deadline is None:
        return None
    return cron.parse(terms.deadline).next_after(moment, ZoneInfo(terms.timezone))


def advance(task: Task, terms: TaskTerms, now: int, awake_since: int) -> None:
    """Act on every due time up to now, and say when to be woken next."""
    skipped_before = task.skipped_count
    if task.paused or task.archived_at is not None:
        if task.due_at is not None and task.owed_at is None:
            _skip(task, [task.due_at], "missed")
        task.next_cron_time = task.due_at = task.wake_at = None
    else:
        _advance_armed(task, terms, now, on_time_from=max(awake_since, now - LATE_MS))
    if task.due_at is None:
        task.due_since = None
    if task.owed_at is None:
        task.rerun = None
    if task.skipped_count > skipped_before:
        task.skipped_at = now


def _advance_armed(task: Task, terms: TaskTerms, now: int, on_time_from: int) -> None:
    if task.owed_at is not None and task.owed_at <= now and task.due_at is None:
        if _takes(task, terms, task.owed_at, now, on_time_from):
            task.due_at = task.owed_at
        else:
            task.owed_at, task.result = None, "stopped"

    if (limit := _last_moment_to_start(task, terms)) is not None and limit <= now:
        _skip(task, [task.due_at or now], "deadline")
        task.due_at = None
    if terms.cron:
        _advance_series(task, terms, cron.parse(terms.cron), now, on_time_from)

    owed = task.owed_at if task.due_at is None else None
    times = (owed, task.next_cron_time, _last_moment_to_start(task, terms))
    task.wake_at = min((each for each in times if each is not None), default=None)


def _advance_series(
    task: Task, terms: TaskTerms, series: cron.Cron, now: int, on_time_from: int
) -> None:
    zone = ZoneInfo(terms.timezone)
    if task.next_cron_time is not None and task.next_cron_time <= now:
        if task.due_at is not None and task.owed_at is None:
            # The newest time is the one to make up, but the task keeps its place in line.
            _skip(task, [task.due_at], "missed")
            task.due_since, task.due_at = task.due_since or task.due_at, None
        latest = _skip_all_but_latest(task, series, zone, now)
        if task.running or task.due_at is not None:
            _skip(task, [latest], "overlap")
        elif _takes(task, terms, latest, now, on_time_from):
            task.due_at = latest
        task.next_cron_time = None
    if task.next_cron_time is None:
        # After the clock has gone back, a time ahead may have had its run.
        done = {execution.due_at for execution in task.recent}
        ahead = series.times_after(max(now, _earliest(terms) - 1), zone)
        task.next_cron_time = next(each for each in ahead if timestamp(each) not in done)


def _skip_all_but_latest(task: Task, series: cron.Cron, zone: ZoneInfo, now: int) -> int:
    first = task.next_cron_time or now
    # The last few, and how many there were in all. A year of minutes mustn't be held in a list.
    tail, count = [first], 1
    for moments in _days_up_to(series.by_day(first, zone), now):
        tail, count = (tail + moments)[-_SKIPS_LISTED_SINGLY - 1 :], count + len(moments)
    if count == len(tail):
        _skip(task, tail[:-1], "missed")
    else:
        _record(task, Skipped(timestamp(first), timestamp(tail[-2]), count - 1, "missed"))
    return tail[-1]


def _days_up_to(days: Iterator[list[int]], now: int) -> Iterator[list[int]]:
    for moments in days:
        yield [each for each in moments if each <= now]
        if moments[-1] >= now:
            return


def _takes(task: Task, terms: TaskTerms, due: int, now: int, on_time_from: int) -> bool:
    """Whether a due time gets its run. If not, it goes on record."""
    if due >= on_time_from:
        return True
    if terms.missed == "skip":
        _skip(task, [due], "missed")
    elif (deadline := deadline_after(terms, due)) is not None and deadline <= now:
        _skip(task, [due], "deadline")
    else:
        return True
    return False


def _last_moment_to_start(task: Task, terms: TaskTerms) -> int | None:
    """A night's run that waited until past its deadline mustn't start in the morning."""
    waits_for_cron_time = task.due_at is not None and task.owed_at is None
    return deadline_after(terms, task.due_at or 0) if waits_for_cron_time else None


def _catch_up_without_missing(task: Task, now: int) -> None:
    if task.owed_at is not None:
        task.owed_at = max(task.owed_at, now)


def _earliest(terms: TaskTerms) -> int:
    return moment_of("schedule", terms.schedule, ZoneInfo(terms.timezone)) if terms.schedule else 0


def _skip(task: Task, moments: list[int], reason: SkipReason) -> None:
    for moment in moments:
        _record(task, Skipped(timestamp(moment), timestamp(moment), 1, reason))


def _record(task: Task, skipped: Skipped) -> None:
    task.skipped = (*task.skipped, skipped)[-_SKIPS_KEPT:]
    task.skipped_count += skipped.count


def _refused(task: Task, why: str) -> RpcError:
    return refusal(Reason.INVALID_STATE, f"the task {task.key!r} {why}", status=task.status)
