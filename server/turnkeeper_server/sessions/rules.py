"""What each command does to a session.

Every decision about a queue belongs here, and nothing else does: no I/O, no clock, no SQL.
A rule changes what its command is about. `_advance` then starts the next turn or says why not.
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
from turnkeeper_server.sessions import commands, events, injection_rules, policy, run_rules
from turnkeeper_server.sessions.draft import Draft, shortened
from turnkeeper_server.sessions.state import (
    Actor,
    Backoff,
    Entry,
    Halt,
    Pause,
    Room,
    Session,
    prompt_content,
)

START_TIMEOUT_MS = 120_000
FIRST_RETRY_MS = 1_000
LONGEST_RETRY_MS = 60_000

_STATE_AFTER: dict[str | None, FinalState] = {"end_turn": "completed", "cancelled": "cancelled"}


def decide(
    session: Session, command: commands.Command, actor: Actor, room: Room, now: int
) -> tuple[Session, list[events.Event]]:
    """Return the new session and what happened, or the same session if nothing did."""
    draft = Draft(session, actor, room, now)
    _RULES[type(command)](draft, command)
    _advance(draft)
    if not draft.events and draft.session == session:
        return session, []
    draft.session.updated_at = now
    if _shown(draft.session) != _shown(session):
        draft.session.revision += 1
    return draft.session, draft.events


def _shown(session: Session) -> tuple[object, ...]:
    """All that the snapshot is made of."""
    turn = session.turn
    running = turn and (turn.action_id, turn.started_at, turn.questions, turn.cancelling)
    injection = turn and (session.can_inject, turn.injection, turn.joined)
    return session.queue, running, injection, session.waiting, session.entries


def _advance(draft: Draft) -> None:
    session = draft.session
    if session.pause and session.pause.until is not None and session.pause.until <= draft.now:
        session.pause = None
    if not session.queue:
        session.halt = None
        if not session.turn:
            session.backoff = None

    session.waiting = _reason_to_wait(session, draft.room, draft.now)
    if session.queue and not session.turn and not session.waiting:
        draft.dispatch()

    session.had_backlog = bool(session.queue or (session.turn and session.had_backlog))
    if session.turn or session.pause or session.halt or session.held or not session.queue:
        session.in_line_since = None
    elif session.in_line_since is None:
        session.in_line_since = draft.now
    session.wake_at = _next_deadline(session, draft.room, draft.now)


def _reason_to_wait(session: Session, room: Room, now: int) -> Waiting | None:
    if session.turn and room == "offline":
        return Waiting("harnessOffline")
    if pause := session.pause:
        return Waiting("paused", until=None if pause.until is None else timestamp(pause.until))
    if halt := session.halt:
        return Waiting(halt.reason, halt.error)
    if session.turn or not session.queue:
        return None
    if room == "offline":
        return Waiting("harnessOffline")
    if (backoff := session.backoff) and backoff.retry_at > now:
        return Waiting("dispatchFailed", backoff.error, timestamp(backoff.retry_at))
    return Waiting("harnessBusy") if room == "full" or session.held else None


def _next_deadline(session: Session, room: Room, now: int) -> int | None:
    deadlines = []
    if session.pause and session.pause.until is not None:
        deadlines.append(session.pause.until)
    if session.backoff and session.backoff.retry_at > now:
        deadlines.append(session.backoff.retry_at)
    if session.turn and not session.turn.delivered and room != "offline":
        deadlines.append(session.turn.started_at + START_TIMEOUT_MS)
    return min(deadlines, default=None)


def _enqueue(draft: Draft, command: commands.Enqueue, retry_of: str | None = None) -> None:
    draft.check_room_in_queue(entries=1, weight=command.content.weight)
    entry = Entry(command.action_id, command.kind, command.content, draft.actor, draft.now)
    draft.keep(entry)
    # A person's prompt goes before the goal loop's next round.
    round_id = draft.session.round_id
    draft.place(entry.action_id, before=round_id if round_id in draft.session.queue else None)
    draft.events.append(events.Queued(entry, retry_of))


def _enqueue_or_hold(draft: Draft, command: commands.EnqueueOrHold) -> None:
    _enqueue(draft, command)
    session = draft.session
    if (failure := session.failure_unseen_by(draft.actor.name)) and session.on_failure == "pause":
        session.halt = session.halt or failure.halt


def _see(draft: Draft, command: commands.See) -> None:
    if draft.session.failure and draft.session.failure.action_id == command.action_id:
        draft.note_failure_seen()


def _retry(draft: Draft, command: commands.Retry) -> None:
    for copy, original_id in command.copies:
        _enqueue(draft, copy, retry_of=original_id)
    for copy, _ in reversed(command.copies):
        draft.place_first(copy.action_id)
    pause = draft.session.pause
    draft.lift_pauses()
    draft.session.pause = pause if command.keep_pause else None


def _edit(draft: Draft, command: commands.Edit) -> None:
    entry = draft.waiting_entry(command.action_id)
    if entry.kind != "prompt":
        raise refusal(Reason.NOT_EDITABLE, f"a {entry.kind} entry has no text to edit")
    files = entry.content.attachments if command.attachments is None else command.attachments
    content = prompt_content(command.prompt, files)
    if command.expected_version not in (None, entry.version):
        message = f"expected version {command.expected_version}, but the entry is {entry.version}"
        raise refusal(Reason.VERSION_CONFLICT, message, version=entry.version)
    draft.check_room_in_queue(entries=0, weight=content.weight - entry.content.weight)
    entry = replace(entry, content=content, actor=draft.actor, version=entry.version + 1)
    draft.keep(entry)
    draft.events.append(events.Edited(entry, command.attachments))


def _remove(draft: Draft, command: commands.Remove) -> None:
    draft.waiting_entry(command.action_id)
    draft.settle(command.action_id, "removed")
    if draft.session.halt:
        draft.note_failure_seen()


def _clear(draft: Draft, _: commands.Clear) -> None:
    for action_id in draft.session.queue:
        if action_id != draft.session.injecting:
            draft.settle(action_id, "removed")
    if draft.session.halt:
        draft.note_failure_seen()


def _move(draft: Draft, command: commands.Move) -> None:
    draft.waiting_entry(command.action_id)
    if command.before_action_id is not None and command.before_action_id != draft.session.injecting:
        draft.waiting_entry(command.before_action_id)
    draft.place(command.action_id, before=command.before_action_id)
    draft.events.append(events.Rearranged("move", draft.actor, command.action_id))


def _steer(draft: Draft, command: commands.Steer) -> None:
    draft.waiting_entry(command.action_id)
    draft.events.append(events.Rearranged("steer", draft.actor, command.action_id))
    draft.place_first(command.action_id)
    draft.lift_pauses()
    draft.cancel_turn()


def _stop(draft: Draft, command: commands.Stop) -> None:
    draft.events.append(events.Applied(command.action_id, "stop", draft.actor))
    turn = draft.session.turn
    if not turn or command.expected_action_id not in (None, turn.action_id):
        return
    draft.stop_turn(turn)
    draft.session.halt = Halt("stopped") if command.then == "pause" else None


def _pause(draft: Draft, command: commands.PauseQueue) -> None:
    # It replaces a halt, so that "pause until the usage limit resets" resumes by itself.
    if command.until is None or command.until > draft.now:
        if draft.session.halt:
            draft.session.failure = None
        draft.session.pause, draft.session.halt = Pause(command.until), None
    draft.events.append(events.Rearranged("pause", draft.actor))


def _resume(draft: Draft, _: commands.Resume) -> None:
    draft.lift_pauses()
    draft.events.append(events.Rearranged("resume", draft.actor))


def _set_model(draft: Draft, command: commands.SetModel) -> None:
    draft.session.settings = replace(draft.session.settings, model=command.model)
    draft.events.append(events.Applied(command.action_id, "setModel", draft.actor, command.model))


def _set_option(draft: Draft, command: commands.SetOption) -> None:
    options = {**draft.session.settings.options, command.config_id: command.value}
    check_limit("the session", len(options), LIMITS.settings, "config options")
    draft.session.settings = replace(draft.session.settings, options=options)
    applied = events.Applied(command.action_id, "setConfigOption", draft.actor)
    draft.events.append(replace(applied, config_id=command.config_id, value=command.value))


def _respond(draft: Draft, command: commands.Respond) -> None:
    questions = draft.session.turn.questions if draft.session.turn else ()
    question = next((each for each in questions if each.request_id == command.request_id), None)
    if question is None:
        raise refusal(Reason.NOT_PENDING, f"no question {command.request_id!r} is open")
    policy.check_answer(question, command.answer)
    kind: ActionKind = (
        "respondElicitation" if isinstance(command.answer, Elicited) else "respondToPermission"
    )
    draft.events.append(events.Applied(command.action_id, kind, draft.actor))
    draft.close_question(command.request_id, command.answer, draft.actor)


def _update(draft: Draft, command: commands.Update) -> None:
    session = draft.session
    if command.title is not None:
        session.title = command.title or None
    session.on_failure = command.on_failure or session.on_failure
    session.sandbox = command.sandbox or session.sandbox
    # Open questions stay open: whoever loosens the policy may never have seen them.
    session.permissions = command.permissions or session.permissions


def _grant(draft: Draft, command: commands.Grant) -> None:
    grants = dict(draft.session.grants)
    if command.grant.level == "none":
        grants.pop(command.grant.name, None)
    else:
        grants[command.grant.name] = command.grant.level
    check_limit("the session", len(grants), LIMITS.grants, "grants")
    draft.session.grants = grants


def _withdraw(draft: Draft, command: commands.Withdraw) -> None:
    session = draft.session
    theirs = {key for key, each in session.entries.items() if each.actor.is_one_of(command.names)}
    if session.injecting in theirs:
        # It may have reached the agent. If it hasn't, it mustn't come back to the queue.
        draft.end_injection(taken=True)
    for action_id in filter(theirs.__contains__, session.queue):
        draft.settle(action_id, "removed")
    turn = session.turn
    has_theirs = turn and not theirs.isdisjoint((turn.action_id, *turn.joined))
    # One that isn't delivered could be refused, and then it would wait again.
    if turn and has_theirs and (command.stops or not turn.delivered) and not turn.cancelling:
        draft.stop_turn(turn)
        if session.on_failure == "pause":
            session.halt = Halt("stopped")


def _deliver(draft: Draft, command: commands.Deliver) -> None:
    if turn := draft.turn(command.action_id, command.attempt):
        if command.takes_prompts:
            draft.session.turn = replace(turn, takes_prompts=True)
        draft.mark_delivered()


def _refuse(draft: Draft, command: commands.Refuse) -> None:
    turn = draft.turn(command.action_id, command.attempt)
    if turn and turn.delivered:
        # The harness contradicts its own updates. Sending the turn again could run it twice.
        draft.end_turn(turn, "failed", error=command.error)
    elif turn:
        previous, error = draft.session.backoff, shortened(command.error)
        draft.take_back(turn, error)
        if not turn.cancelling:
            failures = previous.failures if previous else 0
            delay = min(FIRST_RETRY_MS << min(failures, 16), LONGEST_RETRY_MS)
            draft.session.backoff = Backoff(failures + 1, error, draft.now + delay)


def _ask(draft: Draft, command: commands.Ask) -> None:
    question = command.question
    turn = draft.turn(command.action_id)
    if not turn or any(each.request_id == question.request_id for each in turn.questions):
        return
    check_limit("the turn", len(turn.questions) + 1, LIMITS.open_questions, "open questions")
    draft.session.turn = replace(turn, questions=(*turn.questions, question))
    draft.mark_delivered()
    draft.events.append(events.Asked(turn.action_id, question))
    if turn.cancelling:
        draft.close_question(question.request_id, Cancelled())
    elif answer := policy.automatic_answer(draft.session.permissions, question):
        draft.close_question(question.request_id, answer)


def _finish(draft: Draft, command: commands.Finish) -> None:
    if turn := draft.turn(command.action_id):
        draft.mark_delivered()
        draft.end_injection(taken=draft.session.injecting in command.injected)
        failed = command.error is not None
        state = "failed" if failed else _STATE_AFTER.get(command.stop_reason, "failed")
        draft.end_turn(turn, state, command.stop_reason, command.error)


def _spend(draft: Draft, command: commands.Spend) -> None:
    session, total = draft.session, command.total_usd
    # A total that has shrunk comes from an agent that restarted and counts from 0 again.
    spent = total - session.reported_cost_usd if total >= session.reported_cost_usd else total
    session.reported_cost_usd = total
    if (turn := session.turn) and (spent or turn.cost_usd is None):
        session.turn = replace(turn, cost_usd=round((turn.cost_usd or 0) + spent, 9))
    if session.budget_usd is not None:
        session.budget_usd = round(max(session.budget_usd - spent, 0), 9)
    last = session.turn or session.last_outcome
    draft.events.append(events.Spent(spent, last.action_id if last else None))


def _reconnect(draft: Draft, command: commands.Reconnect) -> None:
    draft.retry_at_once()
    if not (turn := draft.session.turn):
        return
    if not command.same_instance:
        draft.interrupt_turn(turn, "the harness restarted during the turn")
    elif turn.action_id in command.turns:
        draft.mark_delivered()
        injection_rules.offer(draft)
        if turn.cancelling:
            draft.cancel_turn()
    elif turn.delivered:
        draft.interrupt_turn(turn, "the harness came back without the turn")
    else:
        draft.take_back(turn, None)


def _report(draft: Draft, command: commands.Report) -> None:
    session = draft.session
    if command.resume_id is not None:
        session.resume_id = command.resume_id or None
        if not command.resume_id:
            draft.events.append(events.ContextLost())
    if command.may_act_unasked is not None:
        session.may_act_unasked = command.may_act_unasked or None
    if rejected := command.rejected:
        # Compared by value, because someone may have corrected the setting meanwhile.
        model, options = session.settings.model, session.settings.options
        session.settings = AgentSettings(
            None if model == rejected.model else model,
            {key: value for key, value in options.items() if rejected.options.get(key) != value},
        )


def _tick(draft: Draft, _: commands.Tick) -> None:
    turn = draft.session.turn
    unanswered = turn and not turn.delivered and draft.room != "offline"
    if turn and unanswered and draft.now >= turn.started_at + START_TIMEOUT_MS:
        draft.events.append(events.CancelRequested(turn.action_id))
        draft.interrupt_turn(turn, f"no answer from the harness in {START_TIMEOUT_MS // 1000} s")


_RULES: dict[type[commands.Command], Callable[[Draft, Any], None]] = {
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
    commands.Spend: _spend,
    commands.Reconnect: _reconnect,
    commands.Report: _report,
    commands.Tick: _tick,
    **injection_rules.RULES,
    **run_rules.RULES,
}
