"""Handing a waiting prompt to the running turn: it is delivered once, or it stays in the queue."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_server.features.sessions.model import Injection
from turnkeeper_server.features.sessions.rules import commands, events
from turnkeeper_server.features.sessions.rules.editor import SessionEditor


def offer(editor: SessionEditor) -> None:
    """Also after a reconnect, since the request or its answer may have been lost."""
    if (turn := editor.session.turn) and (injection := turn.injection):
        entry = editor.session.entries[injection.action_id]
        editor.events.append(events.InjectionOffered(injection.id, entry, turn.action_id))


def _inject(editor: SessionEditor, command: commands.Inject) -> None:
    session = editor.session
    if command.action_id == session.injecting:
        return
    entry = editor.waiting_entry(command.action_id)
    if entry.kind != "prompt" or entry.action_id == session.round_id:
        raise refusal(
            Reason.INVALID_STATE, "a compaction or a task's round takes a turn of its own"
        )
    if session.turn and session.can_inject:
        session.turn = replace(
            session.turn, injection=Injection(command.attempt_id, entry.action_id)
        )
        offer(editor)


def _answer(editor: SessionEditor, command: commands.AnswerInjection) -> None:
    turn = editor.session.turn
    if turn and turn.injection and turn.injection.id == command.attempt_id:
        editor.end_injection(taken=command.injected)


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.Inject: _inject,
    commands.AnswerInjection: _answer,
}
