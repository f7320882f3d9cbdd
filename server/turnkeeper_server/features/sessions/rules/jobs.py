"""A session's jobs, and what their results mean for its worktree.

The work in a worktree goes through these states:

            a worktree job        a turn or an undo changes files
    (none) ───────────────► empty ◄─────────────────────────────► open ◄────► published
                              ▲                                     │ a land or a discard job
                              └── a worktree job, for the next turn ┴─► landed or discarded

A prune job removes a worktree that holds no work. That leaves it empty, and the next turn
gets a new one.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol import jobs as wire
from turnkeeper_protocol.changes import Landing
from turnkeeper_protocol.errors import check_limit
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_server.api.identity import NOBODY
from turnkeeper_server.features.sessions.model import Job, Session, Worktree
from turnkeeper_server.features.sessions.rules import commands, events, notes
from turnkeeper_server.features.sessions.rules.editor import SessionEditor, shortened

USUAL_TIMEOUT_MS = 90 * 60_000
SETTLING_MS = 60_000
"""How long a cancelled job is waited for."""

_OUTPUT_QUOTED = 500


def why_impossible(session: Session, order: wire.Job) -> str | None:
    """A job is refused for this when it is asked for, and again when it is to start."""
    worktree = session.worktree
    if isinstance(order, wire.WorktreeJob):
        return None
    if worktree is None:
        is_in_place = isinstance(order, wire.CheckJob | wire.UndoJob)
        return None if is_in_place else "this session has no worktree: its work is in its folder"
    if worktree.landing and worktree.is_gone:
        ending = "has landed" if worktree.landing.state == "landed" else "was discarded"
        return f"this session's work {ending}, and its worktree is gone"
    if worktree.landing and not worktree.made:
        return "this session's worktree held no work, and was pruned"
    is_a_precheck = isinstance(order, wire.CheckJob)
    return (
        None if worktree.made or is_a_precheck else "this session's worktree hasn't been made yet"
    )


def has_failed(result: JobResult | str) -> bool:
    return isinstance(result, str) or bool(result.exit_code or result.refused)


def what_it_said(result: JobResult | str) -> str:
    if isinstance(result, str):
        return result
    if result.refused:
        return result.refused.message
    said = result.output.strip()[-_OUTPUT_QUOTED:] or "no output"
    return f"{said} (PATH is {result.search_path})" if result.search_path else said


def worktree_job(session: Session, job_id: str) -> wire.WorktreeJob:
    assert session.worktree, "only for a session that is to have one"
    wanted = session.worktree
    return wire.WorktreeJob(
        agent_session_id=session.id,
        job_id=job_id,
        branch=wanted.branch,
        base=wanted.base,
        merge=wanted.merge,
    )


def make_worktree(editor: SessionEditor) -> None:
    """For the turn that is next. A failure counts as that turn's failed dispatch."""
    session = editor.session
    session.worktree_jobs += 1
    order = worktree_job(session, f"{session.id}/worktree/{session.worktree_jobs}")
    _add(editor, commands.AddJob(Job(order, NOBODY, USUAL_TIMEOUT_MS)))
    advance(editor)


def advance(editor: SessionEditor) -> None:
    """Start the next job if no turn runs, and act on the running one's deadline."""
    session = editor.session
    while session.jobs and not session.turn:
        job = session.jobs[0]
        if job.deadline is None and (why := why_impossible(session, job.order)):
            _end(editor, job, JobResult(1, refused=wire.Refused("invalid_state", why)))
        elif job.deadline is None:
            _put_first(session, job := replace(job, deadline=editor.now + job.timeout_ms))
            editor.events.append(events.JobOffered(job))
        elif job.cancelled and _is_given_up(editor, job):
            _end(editor, job, "it was cancelled")
        elif not job.cancelled and job.deadline <= editor.now:
            cancel(editor, job)
        else:
            return


def deadline_of(session: Session, is_offline: bool) -> int | None:
    job = session.jobs[0]
    return None if job.cancelled and is_offline else job.deadline


def cancel(editor: SessionEditor, job: Job) -> None:
    if job.deadline is None:
        _end(editor, job, "it was cancelled")
    elif not job.cancelled:
        job = replace(job, cancelled=True, deadline=editor.now + SETTLING_MS)
        _put_first(editor.session, job)
        editor.events.append(events.JobCancelled(job))


def _is_given_up(editor: SessionEditor, job: Job) -> bool:
    return not job.must_settle if editor.room == "offline" else (job.deadline or 0) <= editor.now


def _put_first(session: Session, job: Job) -> None:
    session.jobs = (job, *session.jobs[1:])


def _find(session: Session, job_id: str) -> Job | None:
    return next((each for each in session.jobs if each.id == job_id), None)


def _add(editor: SessionEditor, command: commands.AddJob) -> None:
    session, job = editor.session, command.job
    if not _find(session, job.id):
        if job.is_a_callers:
            check_limit("the session", len(session.jobs) + 1, LIMITS.jobs, "waiting jobs")
        session.jobs += (job,)
        editor.events.append(events.JobAdded(job))


def _cancel(editor: SessionEditor, command: commands.CancelJob) -> None:
    if job := _find(editor.session, command.job_id):
        cancel(editor, job)


def _resend(editor: SessionEditor, _: commands.ResendJob) -> None:
    session = editor.session
    if not session.jobs or (job := session.jobs[0]).deadline is None or editor.room == "offline":
        return
    if job.cancelled and job.must_settle:
        _put_first(session, replace(job, deadline=editor.now + SETTLING_MS))
    if job.must_settle or not job.cancelled:
        editor.events.append(events.JobOffered(job))


def _answer(editor: SessionEditor, command: commands.EndJob) -> None:
    if job := _find(editor.session, command.job_id):
        _end(editor, job, command.result)


def _end(editor: SessionEditor, job: Job, result: JobResult | str) -> None:
    session = editor.session
    session.jobs = tuple(each for each in session.jobs if each.id != job.id)
    if isinstance(job.order, wire.WorktreeJob):
        _worktree_made(editor, job, result)
    elif isinstance(result, JobResult) and job.undoing and result.changes:
        undone = events.Applied(job.id, "undo", job.actor, undoes=job.undoing)
        editor.events.append(replace(undone, changes=result.changes))
        session.undone_paths = notes.with_paths_of(session.undone_paths, result.changes)
        editor.note_changes(job.id, result.changes, result.total_changes)
    elif session.worktree and not session.worktree.is_gone:
        if isinstance(result, JobResult) and result.total_changes:
            editor.note_total(result.total_changes)
        session.worktree = _decided(session.worktree, job, result)
    editor.events.append(events.JobEnded(job, result))


def _worktree_made(editor: SessionEditor, job: Job, result: JobResult | str) -> None:
    session = editor.session
    assert session.worktree, "only such a session has this job"
    worktree = session.worktree
    if isinstance(result, JobResult) and result.folder:
        made, landing = result.worktree, None if worktree.is_gone else worktree.landing
        session.workspace_path = result.folder
        session.worktree = worktree = replace(
            worktree,
            made=made or wire.Worktree(branch=worktree.branch),
            is_set_up=result.exit_code == 0,
            landing=landing or (Landing("empty", into=made.target) if made else None),
        )
    if not worktree.is_set_up and job.actor == NOBODY and session.queue:
        error = shortened(f"setting up the worktree failed: {what_it_said(result)}")
        is_news = not (session.backoff and session.backoff.error == error)
        editor.events.append(events.Returned(session.entries[session.queue[0]], error, is_news))
        editor.back_off(error)


def _decided(worktree: Worktree, job: Job, result: JobResult | str) -> Worktree:
    """The worktree after a job that commits, lands, publishes, discards or prunes."""
    if not (landing := worktree.landing):
        return worktree
    base = (worktree.made and worktree.made.target) or worktree.base
    match job.order, result:
        case wire.LandJob(), JobResult(landed=landed, worktree_kept=is_kept) if landed:
            branch = f"{worktree.branch}-{landed.commit[:6]}" if is_kept else worktree.branch
            landing = Landing("landed", landed.commit, landed.into)
            return replace(
                worktree,
                landing=landing,
                is_set_up=False,
                branch=branch,
                base=landed.into,
                merge=(),
            )
        case wire.PruneJob(), JobResult(exit_code=0, refused=None):
            landing = Landing("empty", into=landing.into)
            worktree = replace(worktree, made=None, is_set_up=False, base=base, merge=())
        case wire.DiscardJob(), JobResult(discarded=discarded) if discarded:
            landing = Landing("discarded", discarded.commit, landing.into)
            return replace(worktree, landing=landing, is_set_up=False, base=base)
        case wire.PublishJob(), JobResult(exit_code=0, refused=None, commit=commit):
            landing = Landing("published", commit, landing.into)
        case wire.LandJob(merge_back=True), JobResult(refused=wire.Refused("invalid_state", why)):
            landing = replace(landing, reason=shortened(why))
        case wire.CommitJob(), _ if not job.cancelled and has_failed(result):
            why = f"committing the work failed: {what_it_said(result)}"
            landing = replace(landing, state="open", reason=shortened(why))
    return replace(worktree, landing=landing)


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.AddJob: _add,
    commands.CancelJob: _cancel,
    commands.EndJob: _answer,
    commands.ResendJob: _resend,
}
