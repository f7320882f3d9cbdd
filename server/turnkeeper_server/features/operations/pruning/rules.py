"""Why a session must stay. A plan and its removals ask the same questions."""

from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.tasks.model import Run, Task

# Work that is `open` may be none, as in a migrated session, or may have been merged by hand.
_UNDECIDED = ("empty", "open")


def why_needed(session: Session, run: Run | None, task: Task | None) -> str | None:
    """As far as the server can tell. Only its harness knows what its folder holds."""
    if session.turn or session.is_held or (run and (run.slot is not None or not run.result)):
        return "it is running"
    if session.queue:
        return "it has prompts waiting"
    if run and task and task.waiting_reply and task.waiting_reply.run_id == run.id:
        return "a reply to its run is waiting"
    if has_worktree(session) and not (session.landing and session.landing.state in _UNDECIDED):
        return "its work hasn't landed"
    if run and run.result == "review" and not (session.worktree and session.worktree.is_gone):
        return "its run waits for a review"
    return None


def has_worktree(session: Session) -> bool:
    return bool(session.worktree and session.worktree.present_branch)


def has_own_folder(session: Session) -> bool:
    return has_worktree(session) or session.workspace is None
