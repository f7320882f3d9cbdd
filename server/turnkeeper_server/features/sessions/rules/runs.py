"""What the goal loop's commands do to the session of a task's run."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_server.features.sessions.model import Entry, Halt, content_of
from turnkeeper_server.features.sessions.rules import commands, events, policy
from turnkeeper_server.features.sessions.rules.editor import SessionEditor


def _round(editor: SessionEditor, command: commands.Round) -> None:
    if (waiting := editor.session.round_id) and waiting in editor.session.queue:
        old = editor.session.entries[waiting]
        content = content_of(command.prompt, old.content.attachments)
        editor.keep(entry := replace(old, content=content, version=old.version + 1))
        editor.events.append(events.Edited(entry))
        return
    content = content_of(command.prompt)
    editor.keep(entry := Entry(command.action_id, "prompt", content, editor.actor, editor.now))
    editor.place(entry.action_id, before=None)
    editor.session.round_id, editor.session.held = entry.action_id, command.stays_held
    editor.events.append(events.Queued(entry))


def _hold(editor: SessionEditor, command: commands.Hold) -> None:
    editor.session.held = command.held


def _take_up_run(editor: SessionEditor, command: commands.TakeUpRun) -> None:
    editor.session.on_failure, editor.session.budget_usd = "continue", command.budget_usd
    editor.lift_pauses()


def _decline(editor: SessionEditor, command: commands.Decline) -> None:
    for question in editor.session.turn.questions if editor.session.turn else ():
        if question.request_id == command.request_id:
            answer = policy.refusal_of(question)
            editor.close_question(question.request_id, answer)


def _end_run(editor: SessionEditor, _: commands.EndRun) -> None:
    """From here on the session is an ordinary one."""
    session = editor.session
    if session.round_id and session.round_id in session.queue:
        editor.settle(session.round_id, "removed")
    if session.turn and (not session.turn.cancelling or editor.room == "offline"):
        editor.stop_turn(session.turn)
    session.round_id, session.held, session.on_failure = None, False, "pause"
    session.halt, session.budget_usd = Halt("stopped"), None


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.Round: _round,
    commands.Hold: _hold,
    commands.TakeUpRun: _take_up_run,
    commands.Decline: _decline,
    commands.EndRun: _end_run,
}
