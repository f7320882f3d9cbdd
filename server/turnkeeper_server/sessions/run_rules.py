"""What the goal loop's commands do to the session of a task's run."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.questions import Elicited
from turnkeeper_server.sessions import commands, events, policy
from turnkeeper_server.sessions.draft import Draft
from turnkeeper_server.sessions.state import Content, Entry, Halt, weight_of


def _round(draft: Draft, command: commands.Round) -> None:
    content = Content(command.prompt, weight=weight_of(command.prompt))
    if (waiting := draft.session.round_id) and waiting in draft.session.queue:
        old = draft.session.entries[waiting]
        draft.keep(entry := replace(old, content=content, version=old.version + 1))
        draft.events.append(events.Edited(entry))
        return
    draft.keep(entry := Entry(command.action_id, "prompt", content, draft.actor, draft.now))
    draft.place(entry.action_id, before=None)
    draft.session.round_id, draft.session.held = entry.action_id, False
    draft.events.append(events.Queued(entry))


def _hold(draft: Draft, command: commands.Hold) -> None:
    draft.session.held = command.held


def _use_folder(draft: Draft, command: commands.UseFolder) -> None:
    draft.session.workspace_path = command.path


def _decline(draft: Draft, command: commands.Decline) -> None:
    for question in draft.session.turn.questions if draft.session.turn else ():
        if question.request_id == command.request_id:
            answer = policy.automatic_answer("deny", question) or Elicited("decline")
            draft.close_question(question.request_id, answer)


def _end_run(draft: Draft, _: commands.EndRun) -> None:
    """From here on the session is an ordinary one."""
    session = draft.session
    if session.round_id and session.round_id in session.queue:
        draft.settle(session.round_id, "removed")
    if session.turn and (not session.turn.cancelling or draft.room == "offline"):
        draft.stop_turn(session.turn)
    session.round_id, session.held, session.on_failure = None, False, "pause"
    session.halt, session.budget_usd = Halt("stopped"), None


RULES: dict[type[commands.Command], Callable[[Draft, Any], None]] = {
    commands.Round: _round,
    commands.Hold: _hold,
    commands.UseFolder: _use_folder,
    commands.Decline: _decline,
    commands.EndRun: _end_run,
}
