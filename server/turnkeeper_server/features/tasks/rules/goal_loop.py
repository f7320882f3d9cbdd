"""What a run does next. Pure: no I/O, no clock, no SQL.

Every decision about a run starts here. `RunService` carries out the orders, and the ending.

    Began ──► its precheck, which may skip it ──► making the worktree, if it has one
                  │
                  ▼
       ┌─────► a round ──┬─ "complete", and it has no check ───────────────────────► done
       │                 ├─ "complete" ──► checking ──┬─ it passes ────────────────► done
       │                 │                            ├─ it passes ──► landing ──┬─► done
       ├── no verdict ◄──┤                            ├─ twice it passes only    │
       ├── "blocked" ◄───┤                            │  with changed tests ─────┼─► review
       ├── a pause ◄─────┘ the turn failed            │ it fails                 │ a conflict
       └──────────────────────────────────────────────┴──────────────────────────┘

Each way back to a round has a limit, past which the run has failed. Work in a worktree is committed
before the run ends. In any state, a Tick can end it at once as failed or stopped, and a CutShort as
that event says. `ended_runs` has what may follow.
"""

from collections.abc import Callable
from typing import Any

from turnkeeper_protocol.wire import Timestamp
from turnkeeper_server.features.sessions.rules.jobs import SETTLING_MS
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.rules import (
    ended_runs,
    job_results,
    prompts,
    rounds,
    run_events,
    summaries,
)
from turnkeeper_server.features.tasks.rules.run_editor import RunEditor, why_no_more_spending
from turnkeeper_server.features.tasks.rules.run_events import Order, RunEvent

REACHABILITY_CHECK_MS = 10_000

_UNANSWERED_QUESTIONS = 3
# Most agents report their cost as a turn ends, and that turn may have finished the work.
_TO_END_OVER_CAP_MS = 5_000
# One that reports after each model call may have only its last words left.
_REPORTS_OVER_CAP = 3


def decide(
    run: Run, event: RunEvent, now: int, capped_until: Timestamp | None = None
) -> tuple[Run, list[Order]]:
    """`capped_until` is set while the daily cap lets no round start."""
    editor = RunEditor(run, now)
    _follow_the_work(editor.run, event)
    if run.result:
        ended_runs.decide(editor, event)
    elif rule := _RULES.get(type(event)):
        rule(editor, event)
    if editor.run.result:
        ended_runs.tidy_up(editor)
    elif capped_until and (
        editor.run.is_waiting or run_events.SendRound in map(type, editor.orders)
    ):
        _cap_seen(editor, run_events.CapSeen(capped_until))
    return editor.run, editor.orders


def _follow_the_work(run: Run, event: RunEvent) -> None:
    match event:
        case run_events.WorkSeen(branch, worktree, landing, changes):
            run.branch, run.worktree, run.landing = branch, worktree, landing
            run.changes = summaries.brief_changes(changes) if changes else run.changes
        case run_events.FilesChanged():
            run.uncommitted = True


def wake_at(run: Run) -> int | None:
    if run.ended_at is not None:
        return run.ended_at + SETTLING_MS if run.job else None
    return min((when for when, _ in _alarms(run)), default=None)


def _began(editor: RunEditor, _: run_events.Began) -> None:
    if editor.run.terms.precheck:
        editor.run.job = editor.new_job("precheck")
    else:
        job_results.begin_work(editor)


def _launch_failed(editor: RunEditor, failed: run_events.LaunchFailed) -> None:
    """The session itself tries again, after a pause that doubles."""
    run = editor.run
    run.failed_launches += 1
    if run.failed_launches >= run.terms.max_attempts and failed.was_resuming:
        # What it can't resume may be the cause, so it gets one more try with the task afresh.
        editor.orders.append(run_events.ForgetContext())
    elif run.failed_launches >= run.terms.max_attempts:
        tries = f" in {run.failed_launches} tries" if run.failed_launches > 1 else ""
        editor.end("failed", f"the agent didn't start{tries}: {failed.error}")
    else:
        run.attempts += 1


def _spent(editor: RunEditor, spent: run_events.Spent) -> None:
    editor.add_cost(spent.usd)
    if spent.mid_turn:
        _cut_off_past_cap(editor, editor.run.cost_usd, editor.run.terms.max_cost_usd, spent.usd)


def _counted(editor: RunEditor, counted: run_events.Counted) -> None:
    editor.add_tokens(counted.tokens)
    editor.run.counted_turn = counted.action_id
    if counted.mid_turn:
        _cut_off_past_cap(editor, editor.run.tokens, editor.run.terms.max_tokens, counted.tokens)


def _cut_off_past_cap(
    editor: RunEditor, used: float | None, cap: float | None, rise: float
) -> None:
    run = editor.run
    if cap is None or (used or 0) <= cap:
        return
    run.over_cap_since = run.over_cap_since or editor.now
    run.reports_over_cap += rise > 0
    if run.reports_over_cap >= _REPORTS_OVER_CAP:
        editor.end("failed", run.warning)


def _question_opened(editor: RunEditor, opened: run_events.QuestionOpened) -> None:
    editor.run.questions = editor.run.questions | {opened.request_id: (editor.now, opened.title)}


def _question_closed(editor: RunEditor, closed: run_events.QuestionClosed) -> None:
    run = editor.run
    run.questions = {key: each for key, each in run.questions.items() if key != closed.request_id}
    if closed.by_a_person:
        run.unanswered_questions = 0


def _command_rejected(editor: RunEditor, rejected: run_events.CommandRejected) -> None:
    editor.run.rejections += 1
    editor.run.last_rejection = rejected.command, rejected.rule


def _context_lost(editor: RunEditor, lost: run_events.ContextLost) -> None:
    editor.run.briefed = False
    if lost.round_is_waiting:
        editor.orders.append(run_events.SendRound(prompts.CONTINUE, briefing=True))


def _limit_seen(editor: RunEditor, seen: run_events.LimitSeen) -> None:
    run = editor.run
    run.waits += bool(seen.until and not run.is_waiting)
    run.limited_until = seen.until
    _follow_the_wait(editor)


def _round_cut_off(editor: RunEditor, _: run_events.RoundCutOff) -> None:
    if why := why_no_more_spending(editor.run):
        editor.end("failed", why)


def _cap_seen(editor: RunEditor, seen: run_events.CapSeen) -> None:
    editor.run.capped_until = seen.until
    _follow_the_wait(editor)


def _follow_the_wait(editor: RunEditor) -> None:
    """A waiting run doesn't count towards `maxConcurrent`, so it is held until there is room."""
    run = editor.run
    if (run.limited_until or run.capped_until) and not run.is_waiting:
        run.waiting_since = editor.now
        editor.orders.append(run_events.HoldSession(held=True))
    if run.harness_away_since is not None:
        run.harness_away_since = editor.now  # Its harness wasn't needed while it waited.


def _slot_regained(editor: RunEditor, _: run_events.SlotRegained) -> None:
    editor.stop_waiting()
    editor.orders.append(run_events.HoldSession(held=bool(editor.run.job)))


def _harness_seen(editor: RunEditor, seen: run_events.HarnessSeen) -> None:
    run = editor.run
    run.harness_away_since = None if seen.online else run.harness_away_since or editor.now
    if seen.online and run.job:
        editor.orders.append(run_events.StartJob(run.job))


def _cut_short(editor: RunEditor, cut: run_events.CutShort) -> None:
    editor.end(cut.result, cut.why)


def _tick(editor: RunEditor, _: run_events.Tick) -> None:
    while editor.run.result is None and (alarms := _alarms(editor.run)):
        when, act = min(alarms, key=lambda alarm: alarm[0])
        if when > editor.now:
            return
        act(editor)


def _alarms(run: Run) -> list[tuple[int, Callable[[RunEditor], None]]]:
    """Everything that time alone can do to a run."""
    terms = run.terms
    timeout = f"timed out after {terms.timeout_ms / 1000:g} s"
    alarms: list[tuple[int, Callable[[RunEditor], None]]] = []
    if not run.is_waiting:
        began_at = (run.taken_up_at or run.started_at) + run.waited_ms - run.earlier_waited_ms
        alarms.append((began_at + terms.timeout_ms, lambda editor: editor.end("failed", timeout)))
    if run.deadline_at is not None:
        alarms.append((run.deadline_at, lambda editor: editor.end("stopped", "its deadline came")))
    if run.harness_away_since is not None and not (run.limited_until or run.capped_until):
        away = terms.unknown_threshold * REACHABILITY_CHECK_MS
        lost = f"the harness {terms.harness!r} was unreachable for {away // 1000} s"
        alarms.append((run.harness_away_since + away, lambda editor: editor.end("failed", lost)))
    if run.over_cap_since is not None:
        over = run.over_cap_since + _TO_END_OVER_CAP_MS
        alarms.append((over, lambda editor: editor.end("failed", run.warning)))
    if run.carry_on:
        alarms.append((run.carry_on[0], _carry_on))
    if run.questions:
        asked_at, _ = next(iter(run.questions.values()))
        alarms.append((asked_at + terms.question_timeout_ms, _decline_oldest_question))
    return alarms


def _carry_on(editor: RunEditor) -> None:
    if pending := editor.run.carry_on:
        editor.run.carry_on = None
        editor.next_round(prompts.carry_on(pending[1]))


def _decline_oldest_question(editor: RunEditor) -> None:
    run = editor.run
    (request_id, (_, title)), *others = run.questions.items()
    run.questions = dict(others)
    run.unanswered_questions += 1
    editor.orders.append(run_events.Decline(request_id))
    if run.unanswered_questions >= _UNANSWERED_QUESTIONS:
        editor.end(
            "failed", f"nobody answered {run.unanswered_questions} questions; it lacked {title}"
        )


_RULES: dict[type[RunEvent], Callable[[RunEditor, Any], None]] = {
    run_events.Began: _began,
    run_events.RoundEnded: rounds.round_ended,
    run_events.LaunchFailed: _launch_failed,
    run_events.JobEnded: job_results.job_ended,
    run_events.Spent: _spent,
    run_events.Counted: _counted,
    run_events.QuestionOpened: _question_opened,
    run_events.QuestionClosed: _question_closed,
    run_events.CommandRejected: _command_rejected,
    run_events.ContextLost: _context_lost,
    run_events.LimitSeen: _limit_seen,
    run_events.RoundCutOff: _round_cut_off,
    run_events.CapSeen: _cap_seen,
    run_events.SlotRegained: _slot_regained,
    run_events.HarnessSeen: _harness_seen,
    run_events.CutShort: _cut_short,
    run_events.Tick: _tick,
}
