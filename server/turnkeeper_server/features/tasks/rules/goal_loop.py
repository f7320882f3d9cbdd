"""What a run does next. Pure: no I/O, no clock, no SQL.

Every decision about a run belongs here. `RunService` carries out the orders, and the ending.

    Began ──► making the worktree, if it has one
                  │ JobEnded
                  ▼
       ┌─────► a round ── RoundEnded ──┬─ "complete", and it has no check ──► done
       │                               ├─ "complete" ──► checking ── it passes ──► done
       │                               │                    │ it fails
       ├── no verdict, or "blocked" ◄──┼────────────────────┘
       └── after a pause ◄─────────────┘ the turn failed

Each way back to a round has a limit, past which the run has failed. In any state, a Tick can end
it as failed or stopped, and a CutShort as that event says.
"""

import hashlib
from collections.abc import Callable
from copy import copy
from typing import Any, Literal

from turnkeeper_protocol.harness import CAP_REACHED, JobResult
from turnkeeper_protocol.jobs import CANNOT_RUN
from turnkeeper_protocol.tasks import RunResult
from turnkeeper_protocol.wording import counted
from turnkeeper_server.features.sessions.rules.replies import LastReply
from turnkeeper_server.features.tasks.model import Job, Run
from turnkeeper_server.features.tasks.rules import prompts, run_events
from turnkeeper_server.features.tasks.rules.run_events import Order, RunEvent
from turnkeeper_server.features.tasks.rules.verdict import verdict_of

REACHABILITY_CHECK_MS = 10_000
# How long an ended run waits for a job that it has cancelled.
JOB_SETTLING_MS = 60_000

_IDENTICAL_REPLIES = 3
_UNANSWERED_QUESTIONS = 3
# The task may be to write the script that the check runs, so once is no proof.
_UNRUNNABLE_CHECKS = 3
# An agent may report a round's cost just after its end.
_ROUNDS_WITHOUT_COST = 2
# Most agents report their cost as a turn ends, and that turn may have finished the work.
_TO_END_OVER_CAP_MS = 5_000
# One that reports after each model call may have only its last words left.
_REPORTS_OVER_CAP = 3
_FIRST_PAUSE_MS = 5_000
_LONGEST_PAUSE_MS = 30 * 60_000
_ERROR_LENGTH = 3000
_OUTPUT_QUOTED = 500


class _RunEditor:
    """A copy of a run in the middle of a decision, and the orders given so far."""

    def __init__(self, run: Run, now: int) -> None:
        self.run = copy(run)
        self.now = now
        self.orders: list[Order] = []

    def end(self, result: RunResult, why: str | None = None) -> None:
        run = self.run
        run.result, run.error, run.ended_at = result, why and why[:_ERROR_LENGTH], self.now
        run.goal_revision += 1
        run.questions, run.carry_on = {}, None

    def next_round(self, note: str | None, cause: str = "") -> None:
        """`cause` says why the work is unfinished, for when no round is left."""
        run = self.run
        if why := _why_no_more_spending(run):
            self.end("failed", why)
        elif run.rounds >= run.terms.max_goal_rounds:
            rounds = counted(run.rounds, "round")
            self.end("failed", f"not complete after {rounds}{cause and f': {cause}'}")
        else:
            run.goal_revision += 1
            self.orders.append(run_events.SendRound(note if run.rounds else None, not run.briefed))

    def start_job(self, kind: Literal["worktree", "check"]) -> None:
        self.run.job = Job(f"{self.run.id}/{kind}/{self.run.rounds}", kind)
        self.orders.append(run_events.StartJob())


def decide(run: Run, event: RunEvent, now: int) -> tuple[Run, list[Order]]:
    editor = _RunEditor(run, now)
    if run.result is None:
        _RULES[type(event)](editor, event)
    elif isinstance(event, run_events.Spent):
        # Later turns in its session are someone's own.
        if event.action_id and event.action_id in (run.last_turn, run.last_round):
            _add_cost(editor.run, event.usd)
    elif run.job and _job_is_over(run, run.job, event, now):
        editor.run.job = None
    return editor.run, editor.orders


def wake_at(run: Run) -> int | None:
    if run.ended_at is not None:
        return run.ended_at + JOB_SETTLING_MS if run.job else None
    return min(when for when, _ in _alarms(run))


def _job_is_over(run: Run, job: Job, event: RunEvent, now: int) -> bool:
    match event:
        case run_events.JobEnded(job_id):
            return job_id == job.id
        case run_events.HarnessSeen(online):
            return not online
    return now >= (run.ended_at or 0) + JOB_SETTLING_MS


def _began(editor: _RunEditor, _: run_events.Began) -> None:
    if editor.run.branch:
        editor.start_job("worktree")
    else:
        editor.next_round(None)


def _round_ended(editor: _RunEditor, ended: run_events.RoundEnded) -> None:
    run, outcome, reply = editor.run, ended.outcome, ended.reply
    run.last_round, run.over_cap_since = outcome.action_id, None
    if outcome.state == "removed":
        editor.end("stopped", "its next round was removed from the queue")
        return
    if reply is None:
        editor.next_round(prompts.CONTINUE)
        return
    run.rounds += 1
    run.failed_launches = 0
    # A turn can fail before the agent is given it, as when its context can't be restored.
    run.briefed |= outcome.state == "completed" or bool(reply.text or reply.used_tools)
    if reply.text.strip():
        run.reply_seq = ended.seq
    if reply.used_tools:
        run.rounds_without_tools = run.identical_replies = 0
        run.last_reply_digest = ""

    run.rounds_without_cost += outcome.state == "completed" and run.cost_usd is None

    if outcome.state == "interrupted":
        editor.end("interrupted", outcome.error)
    elif outcome.stop_reason == CAP_REACHED:
        # The agent ends so even when its last words were the report of finished work.
        if verdict_of(reply.text)[0] == "complete":
            _judge(editor, reply)
        else:
            editor.end("failed", _why_no_more_spending(run) or "the agent stopped at the cost cap")
    elif outcome.state == "failed" and not ended.displaced:
        _turn_failed(editor, outcome.error or f"the agent stopped with {outcome.stop_reason}")
    else:
        run.failed_turns = 0
        if outcome.state == "cancelled" or ended.displaced:
            editor.next_round(prompts.CONTINUE)
        else:
            _judge(editor, reply)


def _turn_failed(editor: _RunEditor, error: str) -> None:
    run = editor.run
    run.failed_turns += 1
    if run.failed_turns >= run.terms.max_attempts:
        turns = f"{run.failed_turns} turns in a row" if run.failed_turns > 1 else "a turn"
        editor.end("failed", f"{turns} failed: {error}")
    elif run.rounds >= run.terms.max_goal_rounds or _why_no_more_spending(run):
        editor.next_round(None, error)
    else:
        run.attempts += 1
        pause = min(_FIRST_PAUSE_MS * 3 ** (run.failed_turns - 1), _LONGEST_PAUSE_MS)
        run.carry_on = editor.now + pause, error
        editor.orders.append(run_events.LetOthersRun())


def _judge(editor: _RunEditor, reply: LastReply) -> None:
    run = editor.run
    verdict, reason = verdict_of(reply.text)
    if not reply.used_tools:
        digest = hashlib.sha256(reply.text.strip().encode()).hexdigest()
        run.identical_replies = run.identical_replies + 1 if digest == run.last_reply_digest else 1
        run.last_reply_digest = digest
        run.rounds_without_tools += 1

    if verdict == "complete" and not run.terms.check:
        editor.end("done")
    elif verdict == "complete" or run.unrunnable_checks:
        run.trying_check = verdict != "complete"
        editor.start_job("check")
    elif verdict == "blocked":
        _go_on(editor, blocked_by=reason, note="", cause=reason)
    else:
        _go_on(editor, blocked_by=None, note=prompts.CONTINUE, cause="")


def _go_on(editor: _RunEditor, blocked_by: str | None, note: str, cause: str) -> None:
    """After a round that didn't finish the task."""
    run = editor.run
    if run.identical_replies >= _IDENTICAL_REPLIES:
        loop = f"the agent gave the same reply {run.identical_replies} times without a tool call"
        editor.end("failed", f"{loop}{cause and f': {cause}'}")
        return
    if blocked_by is None and run.rounds_without_tools >= run.terms.stall_threshold:
        rounds = counted(run.rounds_without_tools, "round")
        blocked_by = cause = f"stalled, with no tool call in {rounds}"
    if blocked_by is None:
        editor.next_round(note, cause)
    elif run.blocked_resumes >= run.terms.max_blocked_resumes:
        editor.end("failed", f"blocked: {blocked_by}")
    else:
        editor.next_round(f"{prompts.unblock(blocked_by)}\n{note}".strip(), cause)
        run.blocked_resumes += run.result is None
        run.rounds_without_tools = 0


def _launch_failed(editor: _RunEditor, failed: run_events.LaunchFailed) -> None:
    """The session itself tries again, after a pause that doubles."""
    run = editor.run
    run.failed_launches += 1
    if run.failed_launches >= run.terms.max_attempts:
        tries = f" in {run.failed_launches} tries" if run.failed_launches > 1 else ""
        editor.end("failed", f"the agent didn't start{tries}: {failed.error}")
    else:
        run.attempts += 1


def _job_ended(editor: _RunEditor, ended: run_events.JobEnded) -> None:
    run, job, result = editor.run, editor.run.job, ended.result
    if not job or job.id != ended.job_id:
        return
    run.job = None
    if isinstance(result, str):
        editor.end("failed", f"the harness couldn't run the {job.kind} job: {result}")
    elif job.kind == "worktree":
        run.worktree = result.folder
        if result.folder:
            editor.orders.append(run_events.UseWorktree(result.folder))
        if result.exit_code or not result.folder:
            editor.end("failed", f"setting up the worktree failed: {_what_it_said(result)}")
        else:
            editor.next_round(None)
    elif result.exit_code in CANNOT_RUN and run.unrunnable_checks + 1 >= _UNRUNNABLE_CHECKS:
        editor.end(
            "failed", f"the check `{run.terms.check:.300}` can't be run: {_what_it_said(result)}"
        )
    elif result.exit_code:
        run.unrunnable_checks = run.unrunnable_checks + 1 if result.exit_code in CANNOT_RUN else 0
        note = prompts.check_failed(str(run.terms.check), result.exit_code, result.output)
        cause = f"the check exited with status {result.exit_code}: {_what_it_said(result)}"
        _go_on(editor, blocked_by=None, note=note, cause=cause)
    elif run.trying_check:
        run.unrunnable_checks = 0
        _go_on(editor, blocked_by=None, note=prompts.CONTINUE, cause="")
    else:
        editor.end("done")


def _what_it_said(result: JobResult) -> str:
    said = result.output.strip()[-_OUTPUT_QUOTED:] or "no output"
    return f"{said} (PATH is {result.search_path})" if result.search_path else said


def _spent(editor: _RunEditor, spent: run_events.Spent) -> None:
    run = editor.run
    _add_cost(run, spent.usd)
    cap = run.terms.max_cost_usd
    if cap is None or (run.cost_usd or 0) <= cap or not spent.mid_turn:
        return
    run.over_cap_since = run.over_cap_since or editor.now
    run.reports_over_cap += spent.usd > 0
    if run.reports_over_cap >= _REPORTS_OVER_CAP:
        editor.end("failed", run.warning)


def _add_cost(run: Run, usd: float) -> None:
    run.cost_usd = round((run.cost_usd or 0) + usd, 9)


def _why_no_more_spending(run: Run) -> str | None:
    if (cap := run.terms.max_cost_usd) is None:
        return None
    if run.cost_usd is None and run.rounds_without_cost >= _ROUNDS_WITHOUT_COST:
        return run.warning
    if run.cost_usd is not None and run.cost_usd >= cap:
        return run.warning or f"its cost reached the cap of ${cap:g}"
    return None


def _question_opened(editor: _RunEditor, opened: run_events.QuestionOpened) -> None:
    editor.run.questions = editor.run.questions | {opened.request_id: (editor.now, opened.title)}


def _question_closed(editor: _RunEditor, closed: run_events.QuestionClosed) -> None:
    run = editor.run
    run.questions = {key: each for key, each in run.questions.items() if key != closed.request_id}
    if closed.by_a_person:
        run.unanswered_questions = 0


def _context_lost(editor: _RunEditor, lost: run_events.ContextLost) -> None:
    editor.run.briefed = False
    if lost.round_is_waiting:
        editor.orders.append(run_events.SendRound(prompts.CONTINUE, briefing=True))


def _harness_seen(editor: _RunEditor, seen: run_events.HarnessSeen) -> None:
    run = editor.run
    run.harness_away_since = None if seen.online else run.harness_away_since or editor.now
    if seen.online and run.job:
        editor.orders.append(run_events.StartJob())


def _cut_short(editor: _RunEditor, cut: run_events.CutShort) -> None:
    editor.end(cut.result, cut.why)


def _tick(editor: _RunEditor, _: run_events.Tick) -> None:
    while editor.run.result is None:
        when, act = min(_alarms(editor.run), key=lambda alarm: alarm[0])
        if when > editor.now:
            return
        act(editor)


def _alarms(run: Run) -> list[tuple[int, Callable[[_RunEditor], None]]]:
    """Everything that time alone can do to a run."""
    terms = run.terms
    timeout = f"timed out after {terms.timeout_ms / 1000:g} s"
    alarms: list[tuple[int, Callable[[_RunEditor], None]]] = [
        (run.started_at + terms.timeout_ms, lambda editor: editor.end("failed", timeout))
    ]
    if run.deadline_at is not None:
        alarms.append((run.deadline_at, lambda editor: editor.end("stopped", "its deadline came")))
    if run.harness_away_since is not None:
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


def _carry_on(editor: _RunEditor) -> None:
    if pending := editor.run.carry_on:
        editor.run.carry_on = None
        editor.next_round(prompts.carry_on(pending[1]))


def _decline_oldest_question(editor: _RunEditor) -> None:
    run = editor.run
    (request_id, (_, title)), *others = run.questions.items()
    run.questions = dict(others)
    run.unanswered_questions += 1
    editor.orders.append(run_events.Decline(request_id))
    if run.unanswered_questions >= _UNANSWERED_QUESTIONS:
        editor.end(
            "failed", f"nobody answered {run.unanswered_questions} questions; it lacked {title}"
        )


_RULES: dict[type[RunEvent], Callable[[_RunEditor, Any], None]] = {
    run_events.Began: _began,
    run_events.RoundEnded: _round_ended,
    run_events.LaunchFailed: _launch_failed,
    run_events.JobEnded: _job_ended,
    run_events.Spent: _spent,
    run_events.QuestionOpened: _question_opened,
    run_events.QuestionClosed: _question_closed,
    run_events.ContextLost: _context_lost,
    run_events.HarnessSeen: _harness_seen,
    run_events.CutShort: _cut_short,
    run_events.Tick: _tick,
}
