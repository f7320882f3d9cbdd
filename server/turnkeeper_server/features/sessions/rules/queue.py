"""What each command does to a session.

Every decision about a queue belongs here, and nothing else does: no I/O, no clock, no SQL.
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

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.actions import ActionKind, FinalState
from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Cancelled, Elicited
from turnkeeper_protocol.queue import Waiting
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.api.identity import Actor
from turnkeeper_server.features.harnesses.model import START_TIMEOUT_MS
from turnkeeper_server.features.sessions.model import (
    Entry,
    Halt,
    Pause,
    Room,
    Session,
    Turn,
    UsageLimit,
    prompt_content,
)
from turnkeeper_server.features.sessions.rules import (
    commands,
    edit_holds,
    events,
    policy,
    usage_limits,
)
from turnkeeper_server.features.sessions.rules import injection as injection_rules
from turnkeeper_server.features.sessions.rules import jobs as job_rules
from turnkeeper_server.features.sessions.rules import runs as run_rules
from turnkeeper_server.features.sessions.rules.editor import SessionEditor, shortened

SILENT_AFTER_MS = 120_000

_STATE_AFTER: dict[str | None, FinalState] = {"end_turn": "completed", "cancelled": "cancelled"}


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
    injection = turn and (session.can_inject, turn.injection, turn.joined)
    return running, injection, session.waiting, session.entries


def _advance(editor: SessionEditor) -> None:
    session = editor.session
    if session.pause and session.pause.until is not None and session.pause.until <= editor.now:
        session.pause = None
    if not session.queue:
        session.halt, session.ignores_limit = None, False
        if not session.turn:
            session.backoff = None

    if session.edit_holds:
        edit_holds.keep_only(
            session, lambda hold: hold.until > editor.now and hold.action_id in session.queue
        )
    if session.jobs:
        job_rules.advance(editor)

    session.waiting = _reason_to_wait(session, editor.room, editor.now, editor.limit)
    if session.queue and not session.turn and not session.waiting:
        if session.worktree and not session.worktree.is_set_up:
            job_rules.make_worktree(editor)
            session.waiting = Waiting("harnessBusy")
        else:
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
    if session.turn and room != "offline" and (silent_at := _silent_at(session.turn)):
        deadlines.append(silent_at)
    if limit and session.is_limited:
        deadlines.append(usage_limits.end_of_wait(session, limit))
    for hold in session.edit_holds:
        deadlines.append(hold.until)
    if session.jobs and (deadline := job_rules.deadline_of(session, room == "offline")):
        deadlines.append(deadline)
    return min(deadlines) if deadlines else None


def _silent_at(turn: Turn) -> int | None:
    """When the turn will count as silent, if nothing is heard of it."""
    is_watched = turn.delivered and not (turn.questions or turn.is_silent)
    return (turn.heard_at or turn.started_at) + SILENT_AFTER_MS if is_watched else None


def _enqueue(editor: SessionEditor, command: commands.Enqueue, retry_of: str | None = None) -> None:
    editor.check_room_in_queue(entries=1, weight=command.content.weight)
    entry = Entry(command.action_id, command.kind, command.content, editor.actor, editor.now)
    editor.keep(entry)
    # A person's prompt goes before the goal loop's next round.
    round_id = editor.session.round_id
    editor.place(entry.action_id, before=round_id if round_id in editor.session.queue else None)
    editor.events.append(events.Queued(entry, retry_of))


def _enqueue_or_hold(editor: SessionEditor, command: commands.EnqueueOrHold) -> None:
    _enqueue(editor, command)
    session = editor.session
    if (failure := session.failure_unseen_by(editor.actor.name)) and session.on_failure == "pause":
        session.halt = session.halt or failure.halt


def _see(editor: SessionEditor, command: commands.See) -> None:
    if editor.session.failure and editor.session.failure.action_id == command.action_id:
        editor.note_failure_seen()


def _retry(editor: SessionEditor, command: commands.Retry) -> None:
    for copy, original_id in command.copies:
        _enqueue(editor, copy, retry_of=original_id)
    for copy, _ in reversed(command.copies):
        editor.place_first(copy.action_id)
    pause = editor.session.pause
    editor.lift_pauses()
    editor.session.pause = pause if command.keep_pause else None


def _edit(editor: SessionEditor, command: commands.Edit) -> None:
    entry = editor.waiting_entry(command.action_id)
    if entry.kind != "prompt":
        raise refusal(Reason.NOT_EDITABLE, f"a {entry.kind} entry has no text to edit")
    files = entry.content.attachments if command.attachments is None else command.attachments
    content = prompt_content(command.prompt, files)
    if command.expected_version not in (None, entry.version):
        message = f"expected version {command.expected_version}, but the entry is {entry.version}"
        raise refusal(Reason.VERSION_CONFLICT, message, version=entry.version)
    editor.check_room_in_queue(entries=0, weight=content.weight - entry.content.weight)
    entry = replace(entry, content=content, actor=editor.actor, version=entry.version + 1)
    editor.keep(entry)
    edit_holds.end_on(editor.session, entry.action_id)
    editor.events.append(events.Edited(entry, command.attachments))


def _remove(editor: SessionEditor, command: commands.Remove) -> None:
    editor.waiting_entry(command.action_id)
    editor.settle(command.action_id, "removed")
    if editor.session.halt:
        editor.note_failure_seen()


def _clear(editor: SessionEditor, _: commands.Clear) -> None:
    for action_id in editor.session.queue:
        if action_id != editor.session.injecting:
            editor.settle(action_id, "removed")
    if editor.session.halt:
        editor.note_failure_seen()


def _move(editor: SessionEditor, command: commands.Move) -> None:
    editor.waiting_entry(command.action_id)
    if (
        command.before_action_id is not None
        and command.before_action_id != editor.session.injecting
    ):
        editor.waiting_entry(command.before_action_id)
    editor.place(command.action_id, before=command.before_action_id)
    editor.events.append(events.Rearranged("move", editor.actor, command.action_id))


def _steer(editor: SessionEditor, command: commands.Steer) -> None:
    editor.waiting_entry(command.action_id)
    editor.events.append(events.Rearranged("steer", editor.actor, command.action_id))
    editor.place_first(command.action_id)
    edit_holds.end_on(editor.session, command.action_id)
    editor.lift_pauses()
    editor.try_in_spite_of_limit()
    editor.cancel_turn()


def _stop(editor: SessionEditor, command: commands.Stop) -> None:
    editor.events.append(events.Applied(command.action_id, "stop", editor.actor))
    turn, jobs = editor.session.turn, editor.session.jobs
    if jobs and not turn and command.expected_action_id in (None, jobs[0].id):
        job_rules.cancel(editor, jobs[0])
    if not turn or command.expected_action_id not in (None, turn.action_id):
        return
    editor.stop_turn(turn)
    editor.session.halt = Halt("stopped") if command.then == "pause" else None


def _pause(editor: SessionEditor, command: commands.PauseQueue) -> None:
    # It replaces a halt, so that "pause until the usage limit resets" resumes by itself.
    if command.until is None or command.until > editor.now:
        if editor.session.halt:
            editor.session.failure = None
        editor.session.pause, editor.session.halt = Pause(command.until), None
    editor.events.append(events.Rearranged("pause", editor.actor))


def _resume(editor: SessionEditor, _: commands.Resume) -> None:
    editor.lift_pauses()
    editor.try_in_spite_of_limit()
    editor.events.append(events.Rearranged("resume", editor.actor))


def _set_model(editor: SessionEditor, command: commands.SetModel) -> None:
    editor.session.settings = replace(editor.session.settings, model=command.model)
    editor.events.append(events.Applied(command.action_id, "setModel", editor.actor, command.model))


def _set_option(editor: SessionEditor, command: commands.SetOption) -> None:
    options = {**editor.session.settings.options, command.config_id: command.value}
    check_limit("the session", len(options), LIMITS.settings, "config options")
    editor.session.settings = replace(editor.session.settings, options=options)
    applied = events.Applied(command.action_id, "setConfigOption", editor.actor)
    editor.events.append(replace(applied, config_id=command.config_id, value=command.value))


def _respond(editor: SessionEditor, command: commands.Respond) -> None:
    questions = editor.session.turn.questions if editor.session.turn else ()
    question = next((each for each in questions if each.request_id == command.request_id), None)
    if question is None:
        raise refusal(Reason.NOT_PENDING, f"no question {command.request_id!r} is open")
    policy.check_answer(question, command.answer)
    kind: ActionKind = (
        "respondElicitation" if isinstance(command.answer, Elicited) else "respondToPermission"
    )
    editor.events.append(events.Applied(command.action_id, kind, editor.actor))
    editor.close_question(command.request_id, command.answer, editor.actor)


def _update(editor: SessionEditor, command: commands.Update) -> None:
    session = editor.session
    if command.title is not None:
        session.title = command.title or None
    session.on_failure = command.on_failure or session.on_failure
    session.sandbox = command.sandbox or session.sandbox
    # Open questions stay open: whoever loosens the policy may never have seen them.
    session.permissions = command.permissions or session.permissions


def _grant(editor: SessionEditor, command: commands.Grant) -> None:
    grants = dict(editor.session.grants)
    if command.grant.level == "none":
        grants.pop(command.grant.name, None)
    else:
        grants[command.grant.name] = command.grant.level
    check_limit("the session", len(grants), LIMITS.grants, "grants")
    editor.session.grants = grants


def _withdraw(editor: SessionEditor, command: commands.Withdraw) -> None:
    session = editor.session
    theirs = {key for key, each in session.entries.items() if each.actor.is_one_of(command.names)}
    if session.injecting in theirs:
        # It may have reached the agent. If it hasn't, it mustn't come back to the queue.
        editor.end_injection(taken=True)
    for action_id in filter(theirs.__contains__, session.queue):
        editor.settle(action_id, "removed")
    turn = session.turn
    has_theirs = turn and not theirs.isdisjoint((turn.action_id, *turn.joined))
    # One that isn't delivered could be refused, and then it would wait again.
    if turn and has_theirs and (command.stops or not turn.delivered) and not turn.cancelling:
        editor.stop_turn(turn)
        if session.on_failure == "pause":
            session.halt = Halt("stopped")
    elif turn and has_theirs:
        session.turn = replace(turn, is_withdrawn=True)


def _deliver(editor: SessionEditor, command: commands.Deliver) -> None:
    if turn := editor.turn(command.action_id, command.attempt):
        if command.takes_prompts:
            editor.session.turn = replace(turn, takes_prompts=True)
        editor.mark_delivered()


def _refuse(editor: SessionEditor, command: commands.Refuse) -> None:
    turn = editor.turn(command.action_id, command.attempt)
    if turn and turn.delivered:
        # The harness contradicts its own updates. Sending the turn again could run it twice.
        editor.end_turn(turn, "failed", error=command.error)
    elif turn:
        editor.take_back(turn, error := shortened(command.error))
        if not turn.cancelling:
            editor.back_off(error)


def _ask(editor: SessionEditor, command: commands.Ask) -> None:
    question = command.question
    turn = editor.turn(command.action_id)
    if not turn or any(each.request_id == question.request_id for each in turn.questions):
        return
    check_limit("the turn", len(turn.questions) + 1, LIMITS.open_questions, "open questions")
    editor.session.turn = replace(turn, questions=(*turn.questions, question), is_silent=False)
    editor.mark_delivered()
    editor.events.append(events.Asked(turn.action_id, question))
    if turn.cancelling:
        editor.close_question(question.request_id, Cancelled())
    elif answer := policy.automatic_answer(editor.session.permissions, question):
        editor.close_question(question.request_id, answer)


def _finish(editor: SessionEditor, command: commands.Finish) -> None:
    if turn := editor.turn(command.action_id):
        editor.mark_delivered()
        editor.end_injection(taken=editor.session.injecting in command.injected)
        failed = command.error is not None
        state = "failed" if failed else _STATE_AFTER.get(command.stop_reason, "failed")
        session, going_on = editor.session, None
        if command.continuation_id and session.turn:
            going_on = usage_limits.continuation(
                session, session.turn, command.continuation_id, editor.now
            )
        editor.end_turn(turn, state, command.stop_reason, command.error, command.changes, going_on)
        if command.changes:
            editor.note_changes(turn.action_id, command.changes, command.total_changes)


def _hear(editor: SessionEditor, command: commands.Hear) -> None:
    if (turn := editor.session.turn) and turn.delivered and not turn.questions:
        heard_at = max(command.at, turn.heard_at or turn.started_at)
        is_silent = editor.now >= heard_at + SILENT_AFTER_MS and editor.room != "offline"
        editor.session.turn = replace(turn, heard_at=heard_at, is_silent=is_silent)


def _amend(editor: SessionEditor, command: commands.Amend) -> None:
    editor.events.append(events.Amended(command.action_id, command.changes))
    editor.note_changes(command.action_id, command.changes, command.total_changes)


def _spend(editor: SessionEditor, command: commands.Spend) -> None:
    session, total = editor.session, command.total_usd
    # A total that has shrunk comes from an agent that restarted and counts from 0 again.
    spent = total - session.reported_cost_usd if total >= session.reported_cost_usd else total
    session.reported_cost_usd = total
    if (turn := session.turn) and (spent or turn.cost_usd is None):
        session.turn = replace(turn, cost_usd=round((turn.cost_usd or 0) + spent, 9))
    if session.budget_usd is not None:
        session.budget_usd = round(max(session.budget_usd - spent, 0), 9)
    last = session.turn or session.last_outcome
    editor.events.append(events.Spent(spent, last.action_id if last else None))


def _reconnect(editor: SessionEditor, command: commands.Reconnect) -> None:
    editor.retry_at_once()
    if not (turn := editor.session.turn):
        return
    if not command.same_instance:
        editor.interrupt_turn(turn, "the harness restarted during the turn")
    elif turn.action_id in command.turns:
        editor.mark_delivered()
        injection_rules.offer(editor)
        if turn.cancelling:
            editor.cancel_turn()
    elif turn.delivered:
        editor.interrupt_turn(turn, "the harness came back without the turn")
    else:
        editor.take_back(turn, None)


def _report(editor: SessionEditor, command: commands.Report) -> None:
    session = editor.session
    if command.resume_id is not None:
        session.resume_id = command.resume_id or None
        if not command.resume_id:
            editor.events.append(events.ContextLost())
    if command.may_act_unasked is not None:
        session.may_act_unasked = command.may_act_unasked or None
    if rejected := command.rejected:
        # Compared by value, because someone may have corrected the setting meanwhile.
        model, options = session.settings.model, session.settings.options
        session.settings = AgentSettings(
            None if model == rejected.model else model,
            {key: value for key, value in options.items() if rejected.options.get(key) != value},
        )


def _tick(editor: SessionEditor, _: commands.Tick) -> None:
    turn = editor.session.turn
    unanswered = turn and not turn.delivered and editor.room != "offline"
    if turn and unanswered and editor.now >= turn.started_at + START_TIMEOUT_MS:
        editor.events.append(events.CancelRequested(turn.action_id))
        editor.interrupt_turn(turn, f"no answer from the harness in {START_TIMEOUT_MS // 1000} s")


_RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.Enqueue: _enqueue,
    commands.EnqueueOrHold: _enqueue_or_hold,
    commands.See: _see,
    commands.Retry: _retry,
    commands.Edit: _edit,
    commands.Remove: _remove,
    commands.Clear: _clear,
    commands.Move: _move,
    commands.Steer: _steer,
    commands.Stop: _stop,
    commands.PauseQueue: _pause,
    commands.Resume: _resume,
    commands.SetModel: _set_model,
    commands.SetOption: _set_option,
    commands.Respond: _respond,
    commands.Update: _update,
    commands.Grant: _grant,
    commands.Withdraw: _withdraw,
    commands.Deliver: _deliver,
    commands.Refuse: _refuse,
    commands.Ask: _ask,
    commands.Finish: _finish,
    commands.Hear: _hear,
    commands.Amend: _amend,
    commands.Spend: _spend,
    commands.Reconnect: _reconnect,
    commands.Report: _report,
    commands.Tick: _tick,
    **injection_rules.RULES,
    **edit_holds.RULES,
    **job_rules.RULES,
    **run_rules.RULES,
}
