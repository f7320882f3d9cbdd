"""How a command is decided for a session.

Every decision about a queue starts here, and has no I/O, no clock and no SQL.
A rule changes what its command is about. `_advance` then starts the next turn or says why not.

An entry's states, with the commands that move it:

                  Enqueue, Retry, Round
                           │
                           ▼            Remove, Clear, Withdraw
            ┌─────────► queued ───────────────────────────────────► removed
    Refuse, │              │ `_advance`: it is first, nothing pauses
    or a    │              ▼ the queue, and the harness has a slot
    resend  └───────── running, offered
                           │ Deliver, or any other sign that the harness has it
                           ▼
                       running, delivered ── Finish ──► completed, cancelled or failed
                           │
                           └── Reconnect without it, or Stop while offline ──► interrupted

Stop and Steer only mark a running turn as `cancelling`. It ends with its Finish. An offer that
gets no answer in time is interrupted too. An injected entry ends as the turn that it joined. A turn
that a usage limit cuts off fails, and a new entry that continues it goes first.
"""

from turnkeeper_protocol.queue import Waiting
from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.api.identity import Actor
from turnkeeper_server.features.harnesses.model import START_TIMEOUT_MS
from turnkeeper_server.features.sessions.model import Room, Session, UsageLimit
from turnkeeper_server.features.sessions.rules import (
    commands,
    edit_holds,
    entries,
    events,
    injection,
    jobs,
    runs,
    settings,
    titles,
    turns,
    usage_limits,
)
from turnkeeper_server.features.sessions.rules.editor import SessionEditor

_RULES = {
    **entries.RULES,
    **settings.RULES,
    **turns.RULES,
    **injection.RULES,
    **edit_holds.RULES,
    **jobs.RULES,
    **runs.RULES,
    **titles.RULES,
}


def decide(
    session: Session,
    command: commands.Command,
    actor: Actor,
    room: Room,
    now: int,
    limit: UsageLimit | None = None,
) -> tuple[Session, list[events.Event]]:
    """Return the new session and what happened, or the same session if nothing did."""
    editor = SessionEditor(session, actor, room, now, limit)
    _RULES[type(command)](editor, command)
    _advance(editor)
    if not editor.events and editor.session == session:
        return session, []
    editor.session.updated_at = now
    if editor.session.queue != session.queue or _shown(editor.session) != _shown(session):
        editor.session.revision += 1
    return editor.session, editor.events


def _shown(session: Session) -> tuple[object, ...]:
    """All that the snapshot is made of, besides the queue's order."""
    turn = session.turn
    running = turn and (
        turn.action_id,
        turn.started_at,
        turn.questions,
        turn.cancelling,
        turn.is_silent and turn.heard_at,
    )
    injecting = turn and (session.can_inject, turn.injection, turn.joined)
    return running, injecting, session.waiting, session.entries


def _advance(editor: SessionEditor) -> None:
    session = editor.session
    if session.pause and session.pause.until is not None and session.pause.until <= editor.now:
        session.pause = None
    if not session.queue:
        session.halt, session.ignores_limit = None, False
        if not session.turn:
            session.backoff = None
    elif session.prompt_title is None:
        titles.name_after(session, session.queue[-1])

    if session.edit_holds:
        edit_holds.keep_only(
            session, lambda hold: hold.until > editor.now and hold.action_id in session.queue
        )
    if session.jobs:
        jobs.advance(editor)

    session.waiting = _reason_to_wait(session, editor.room, editor.now, editor.limit)
    if session.queue and not session.turn and not session.waiting:
        if session.worktree and not session.worktree.is_set_up:
            jobs.make_worktree(editor)
            session.waiting = Waiting("harnessBusy")
        else:
            if not session.last_outcome:
                # The prompt that it was named after may have been edited or removed since.
                titles.name_after(session, session.queue[0])
            editor.dispatch()

    session.had_backlog = bool(session.queue or (session.turn and session.had_backlog))
    if not _needs_its_harness(session):
        session.in_line_since = None
    elif session.in_line_since is None:
        session.in_line_since = editor.now
    session.wake_at = _next_deadline(session, editor.room, editor.now, editor.limit)


def _needs_its_harness(session: Session) -> bool:
    """Whether it stands in the harness's line, and so hears of slots and of usage limits."""
    if session.turn or session.pause or session.halt or not session.queue:
        return False
    return session.is_limited or not session.is_held


def _reason_to_wait(
    session: Session, room: Room, now: int, limit: UsageLimit | None
) -> Waiting | None:
    if session.turn and room == "offline":
        return Waiting("harnessOffline")
    if pause := session.pause:
        return Waiting("paused", until=None if pause.until is None else timestamp(pause.until))
    if halt := session.halt:
        return Waiting(halt.reason, halt.error)
    if session.turn or not session.queue:
        return None
    if limit and (limited := usage_limits.waiting_for(session, limit, now)):
        return limited
    if session.edit_holds and session.queue[0] in (each.action_id for each in session.edit_holds):
        return Waiting("editing")
    if room == "offline":
        return Waiting("harnessOffline")
    if (backoff := session.backoff) and backoff.retry_at > now:
        return Waiting("dispatchFailed", backoff.error, timestamp(backoff.retry_at))
    return Waiting("harnessBusy") if room == "full" or session.is_held else None


def _next_deadline(session: Session, room: Room, now: int, limit: UsageLimit | None) -> int | None:
    deadlines = []
    if session.pause and session.pause.until is not None:
        deadlines.append(session.pause.until)
    if session.backoff and session.backoff.retry_at > now:
        deadlines.append(session.backoff.retry_at)
    if session.turn and not session.turn.delivered and room != "offline":
        deadlines.append(session.turn.started_at + START_TIMEOUT_MS)
    if session.turn and room != "offline" and (silent_at := turns.silent_at(session.turn)):
        deadlines.append(silent_at)
    if limit and session.is_limited:
        deadlines.append(usage_limits.end_of_wait(session, limit))
    for hold in session.edit_holds:
        deadlines.append(hold.until)
    if session.jobs and (deadline := jobs.deadline_of(session, room == "offline")):
        deadlines.append(deadline)
    return min(deadlines) if deadlines else None
