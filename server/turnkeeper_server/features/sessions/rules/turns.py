"""What becomes of the running turn: what its harness says, its questions, and its silence."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.actions import ActionKind, FinalState
from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Cancelled, Elicited
from turnkeeper_server.features.harnesses.model import START_TIMEOUT_MS
from turnkeeper_server.features.sessions.model import (
    Turn,
)
from turnkeeper_server.features.sessions.rules import (
    commands,
    events,
    policy,
    usage_limits,
)
from turnkeeper_server.features.sessions.rules import injection as injection_rules
from turnkeeper_server.features.sessions.rules.editor import SessionEditor, shortened

_SILENT_AFTER_MS = 120_000
_STATE_AFTER: dict[str | None, FinalState] = {"end_turn": "completed", "cancelled": "cancelled"}


def silent_at(turn: Turn) -> int | None:
    """When the turn will count as silent, if nothing is heard of it."""
    is_watched = turn.delivered and not (turn.questions or turn.is_silent)
    return (turn.heard_at or turn.started_at) + _SILENT_AFTER_MS if is_watched else None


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
    permissions = editor.session.permissions
    question = policy.as_offered(permissions, command.question, command.reading)
    turn = editor.turn(command.action_id)
    if not turn or any(each.request_id == question.request_id for each in turn.questions):
        return
    check_limit("the turn", len(turn.questions) + 1, LIMITS.open_questions, "open questions")
    editor.session.turn = replace(turn, questions=(*turn.questions, question), is_silent=False)
    editor.mark_delivered()
    editor.events.append(events.Asked(turn.action_id, question))
    if turn.cancelling:
        editor.close_question(question.request_id, Cancelled())
    elif verdict := policy.verdict_on(permissions, question, command.reading):
        editor.close_question(question.request_id, verdict.answer, rule=verdict.rule)


def _respond(editor: SessionEditor, command: commands.Respond) -> None:
    questions = editor.session.turn.questions if editor.session.turn else ()
    question = next((each for each in questions if each.request_id == command.request_id), None)
    if question is None:
        raise refusal(Reason.NOT_PENDING, f"no question {command.request_id!r} is open")
    policy.check_answer(question, command.answer)
    rule = None
    if command.add_rules:
        session = editor.session
        session.permissions, rule = policy.widened(session.permissions, question, command.answer)
    kind: ActionKind = (
        "respondElicitation" if isinstance(command.answer, Elicited) else "respondToPermission"
    )
    editor.events.append(events.Applied(command.action_id, kind, editor.actor))
    editor.close_question(command.request_id, command.answer, editor.actor, rule)


def _finish(editor: SessionEditor, command: commands.Finish) -> None:
    if turn := editor.turn(command.action_id):
        editor.mark_delivered()
        if command.tokens is not None:
            _count_tokens(editor, commands.CountTokens(command.tokens))
        editor.end_injection(taken=editor.session.injecting in command.injected)
        if turn.failure:
            command = replace(command, stop_reason=None, error=turn.failure, continuation_id=None)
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


def _close_log(editor: SessionEditor, command: commands.CloseLog) -> None:
    if turn := editor.turn(command.action_id):
        failure = None if turn.cancelling else f"the turn was stopped, because {command.why}"
        editor.session.turn = replace(turn, is_log_closed=True, failure=failure)
        if failure:
            editor.cancel_turn()


def _hear(editor: SessionEditor, command: commands.Hear) -> None:
    if (turn := editor.session.turn) and turn.delivered and not turn.questions:
        heard_at = max(command.at, turn.heard_at or turn.started_at)
        is_silent = editor.now >= heard_at + _SILENT_AFTER_MS and editor.room != "offline"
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


def _count_tokens(editor: SessionEditor, command: commands.CountTokens) -> None:
    if (turn := editor.session.turn) and command.tokens != turn.tokens:
        editor.session.turn = replace(turn, tokens=command.tokens)
        editor.events.append(events.Counted(command.tokens - (turn.tokens or 0), turn.action_id))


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


def _tick(editor: SessionEditor, _: commands.Tick) -> None:
    turn = editor.session.turn
    unanswered = turn and not turn.delivered and editor.room != "offline"
    if turn and unanswered and editor.now >= turn.started_at + START_TIMEOUT_MS:
        editor.events.append(events.CancelRequested(turn.action_id))
        editor.interrupt_turn(turn, f"no answer from the harness in {START_TIMEOUT_MS // 1000} s")


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.Deliver: _deliver,
    commands.Refuse: _refuse,
    commands.Ask: _ask,
    commands.Respond: _respond,
    commands.Finish: _finish,
    commands.CloseLog: _close_log,
    commands.Hear: _hear,
    commands.Amend: _amend,
    commands.Spend: _spend,
    commands.CountTokens: _count_tokens,
    commands.Reconnect: _reconnect,
    commands.Tick: _tick,
}
