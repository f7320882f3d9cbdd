"""What a run does when one of its jobs ends, such as its check or its landing."""

import hashlib
import re

from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import CANNOT_RUN, Refused
from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.tasks import Review
from turnkeeper_server.features.sessions.rules.jobs import has_failed, what_it_said
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.rules import prompts, run_events, summaries
from turnkeeper_server.features.tasks.rules.run_editor import RunEditor

# The task may be to write the script that the check runs, so once is no proof.
_UNRUNNABLE_CHECKS = 3
_REPEATED_FAILURES = 4
_OUTPUT_KEPT = 8000
_PRECHECK_BYTES = 16 * KIB
_PATHS_QUOTED = 5


def job_ended(editor: RunEditor, ended: run_events.JobEnded) -> None:
    run, job, result = editor.run, editor.run.job, ended.result
    if not job or job.id != ended.job_id:
        return
    run.job = None
    if run.conclusion:
        note_commit(run, result)
        editor.end(*run.conclusion)
    elif isinstance(result, str) or (result.refused and job.kind != "land"):
        editor.conclude(
            "failed", f"the harness couldn't run the {job.kind} job: {what_it_said(result)}"
        )
    elif job.kind == "precheck":
        _prechecked(editor, result)
    elif job.kind == "check":
        _checked(editor, result)
    elif job.kind == "land":
        _landed(editor, result)
    elif result.exit_code or not result.folder:
        editor.end("failed", f"setting up the worktree failed: {what_it_said(result)}")
    else:
        editor.next_round(None)


def begin_work(editor: RunEditor) -> None:
    if editor.run.terms.isolation == "worktree":
        editor.run.job = editor.new_job("worktree")
    else:
        editor.next_round(None)


def note_commit(run: Run, result: JobResult | str) -> None:
    run.uncommitted, run.commit_failed = False, has_failed(result)
    run.commit = result.commit if isinstance(result, JobResult) else None


def note_check(run: Run, result: JobResult) -> None:
    second = result.second_check
    run.check_output = (second if second and second.exit_code else result).output[-_OUTPUT_KEPT:]
    run.unprotected = result.unprotected


def why_it_failed(result: JobResult) -> str:
    return f"the check exited with status {result.exit_code}: {what_it_said(result)}"


def doubt_about(run: Run, passed: JobResult) -> tuple[Review, str] | None:
    """Why only a person can say whether work is right that has passed its check."""
    if (second := passed.second_check) and second.exit_code:
        why = f"the check passes only with its changes to {_listed(second.paths)}"
        return Review(summaries.brief_paths(second.paths)), why
    if passed.unprotected and run.terms.protect:
        return Review(()), f"the check passed, but wasn't protected: {passed.unprotected}"
    return None


def _prechecked(editor: RunEditor, result: JobResult) -> None:
    if result.exit_code == 0:
        editor.run.is_tentative = False
        editor.run.precheck_output = result.output.encode()[-_PRECHECK_BYTES:].decode(
            errors="ignore"
        )
        begin_work(editor)
    elif result.exit_code == 1:
        editor.orders.append(run_events.Skip())
    else:
        why = f"the precheck exited with status {result.exit_code}: {what_it_said(result)}"
        editor.end("failed", why)


def _checked(editor: RunEditor, result: JobResult) -> None:
    run, command, second = editor.run, str(editor.run.terms.check), result.second_check
    note_check(run, result)
    run.unrunnable_checks = run.unrunnable_checks + 1 if result.exit_code in CANNOT_RUN else 0
    if run.unrunnable_checks >= _UNRUNNABLE_CHECKS:
        editor.conclude(
            "failed", f"the check `{command:.300}` can't be run: {what_it_said(result)}"
        )
    elif result.exit_code:
        note = prompts.check_failed(command, result.exit_code, result.output)
        _send_back(editor, note, why_it_failed(result))
    elif run.trying_check:
        editor.go_on(prompts.CONTINUE)
    elif (doubt := doubt_about(run, result)) is None:
        _passed(editor)
    elif second and not run.warned_of_protection and editor.can_go_on:
        run.warned_of_protection = True
        editor.next_round(prompts.protected_paths_changed(command, second))
    else:
        run.review, why = doubt
        editor.conclude("review", why)


def _send_back(editor: RunEditor, note: str, cause: str) -> None:
    """Unless the agent keeps changing nothing, and keeps getting the same failure for it."""
    run = editor.run
    # Without its numbers, since a time or a count differs from run to run.
    digest = hashlib.sha256(re.sub(r"\d+", "", note).encode()).hexdigest()
    is_a_repeat = run.changed_nothing and digest == run.last_failure_digest
    run.repeated_failures = run.repeated_failures + 1 if is_a_repeat else 0
    run.last_failure_digest = digest
    if run.repeated_failures >= _REPEATED_FAILURES:
        editor.conclude(
            "failed", f"{run.repeated_failures} rounds in a row changed no file, and {cause}"
        )
    else:
        editor.go_on(note, cause)


def _passed(editor: RunEditor) -> None:
    if editor.run.terms.land == "auto":
        editor.run.job = editor.new_job("land")
    else:
        editor.conclude("done")


def _landed(editor: RunEditor, result: JobResult) -> None:
    run = editor.run
    match result.refused:
        case Refused("conflict", _, paths):
            _send_back(
                editor, prompts.landing_conflicts(paths), f"landing conflicts in {_listed(paths)}"
            )
        case Refused("check_failed", message):
            note_check(run, result)
            _send_back(editor, prompts.merged_check_failed(message, result.output), message)
        case None if result.exit_code:
            editor.conclude("failed", f"landing failed: {what_it_said(result)}")
        case _:
            # If it is still open, its `landing` says why.
            editor.conclude("done")


def _listed(paths: tuple[str, ...]) -> str:
    more = len(paths) - _PATHS_QUOTED
    return ", ".join(paths[:_PATHS_QUOTED]) + (f" and {more} more" if more > 0 else "")
