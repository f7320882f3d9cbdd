"""What can still happen to a run that has ended.

Its work is committed. A later change in its session is checked, and the result follows that check.
A person may accept it, or take it up again with a reply.
"""

from msgspec.structs import asdict

from turnkeeper_protocol.harness import JobResult
from turnkeeper_server.features.sessions.rules.jobs import SETTLING_MS, what_it_said
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.rules import job_results, run_events
from turnkeeper_server.features.tasks.rules.run_editor import ERROR_LENGTH, RunEditor

_KEPT_WHEN_TAKEN_UP = (
    *("id", "task_id", "key", "heading", "owner", "session_id", "work_dir"),
    *("due_at", "cron_time", "started_at", "rounds", "attempts", "goal_revision", "jobs_made"),
    *("cost_usd", "tokens", "briefed", "reply_seq", "last_round", "waits", "waited_ms"),
    *("after_runs", "precheck_output"),
    *("branch", "worktree", "changes", "landing", "uncommitted", "commit", "commit_failed"),
)


def decide(editor: RunEditor, event: run_events.RunEvent) -> None:
    run = editor.run
    if run.job and _job_is_over(run, event, editor.now):
        run.job = None
    match event:
        # Later turns in its session are someone's own.
        case run_events.Spent(usd, str(action_id)) if action_id in (run.last_turn, run.last_round):
            editor.add_cost(usd)
        case run_events.Counted(tokens, action_id) if action_id in (run.last_turn, run.last_round):
            editor.add_tokens(tokens)
        case run_events.FilesChanged(action_id) if action_id not in (run.last_turn, run.last_round):
            if run.terms.check and not run.unchecked:
                run.unchecked, run.first_turn = True, action_id
        case run_events.JobEnded(job_id, result) if run.late_job and run.late_job.id == job_id:
            _late_job_ended(run, result)
        case run_events.Accepted():
            run.result, run.error = "done", None
        case run_events.WorkSeen(landing=landing) if landing and landing.state == "landed":
            # A person has approved it by landing it, or its own last step got through after all.
            if run.result == "review" or run.was_cut_off_landing:
                run.result, run.error = "done", None
        case run_events.TakenUp():
            _take_up(editor, event)


def tidy_up(editor: RunEditor) -> None:
    """Commit, and then check, whatever hasn't been."""
    run = editor.run
    if run.late_job:
        return
    if run.uncommitted and run.has_worktree_to_land:
        run.late_job = editor.new_job("commit")
    elif run.unchecked:
        run.late_job = editor.new_job("check")


def _job_is_over(run: Run, event: run_events.RunEvent, now: int) -> bool:
    """About the job that was running as it ended, for which it keeps its slot."""
    match event:
        case run_events.JobEnded(job_id):
            return bool(run.job and job_id == run.job.id)
        case run_events.HarnessSeen(online):
            return not online
    return now >= (run.ended_at or 0) + SETTLING_MS


def _late_job_ended(run: Run, result: JobResult | str) -> None:
    job, run.late_job = run.late_job, None
    if job and job.kind == "commit":
        job_results.note_commit(run, result)
        return
    run.unchecked = False
    if run.landing and not run.has_worktree_to_land:
        return  # Its worktree has gone, and with it what there was to check.
    run.result, run.review, why = "failed", None, None
    if isinstance(result, str) or result.refused:
        why = f"the check didn't finish: {what_it_said(result)}"
    elif result.exit_code:
        why = job_results.why_it_failed(result)
    elif doubt := job_results.doubt_about(run, result):
        run.result, (run.review, why) = "review", doubt
    else:
        run.result = "done"
    run.error = why and f"after a later change, {why}"[:ERROR_LENGTH]
    if isinstance(result, JobResult):
        job_results.note_check(run, result)


def _take_up(editor: RunEditor, event: run_events.TakenUp) -> None:
    """Every limit but those on its cost and its tokens starts afresh."""
    run = editor.run
    if run.late_job and run.late_job.kind == "check":
        editor.orders.append(run_events.CancelJob(run.late_job))
    editor.run = Run(
        **{name: getattr(run, name) for name in _KEPT_WHEN_TAKEN_UP},
        earlier_rounds=run.rounds,
        earlier_waited_ms=run.waited_ms,
        taken_up_at=editor.now,
        **asdict(event),
    )
    editor.orders.append(run_events.TakeUpSession())
    editor.next_round(None)
