"""What a list shows of a session: a title that nobody had to give, and its last reply's start."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.wire import JsonObject
from turnkeeper_protocol.wording import first_words
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.rules.editor import SessionEditor

REPLY_CHARACTERS = 160

_TITLE_CHARACTERS = 80


def name_after(session: Session, action_id: str) -> None:
    prompt = session.entries[action_id].content.prompt or ""
    session.prompt_title = first_words(prompt, _TITLE_CHARACTERS) or None


def commands_for(session: Session, updates: list[JsonObject]) -> list[commands.Command]:
    """Most updates change neither, and then the session isn't written."""
    turn, said = session.turn, ""
    found: list[commands.Command] = []
    is_wanted = bool(turn and turn.reply_start != "all")
    was_wanted, has_begun = is_wanted, bool(turn and turn.reply_start == "part")
    for update in updates:
        kind = update.get("sessionUpdate")
        if kind == "session_info_update" and isinstance(title := update.get("title"), str):
            found = [commands.Entitle(first_words(title, _TITLE_CHARACTERS))]
        elif is_wanted:
            match kind, update.get("content"):
                case "agent_message_chunk", {"text": str(text)}:
                    said += (text if said or has_begun else text.lstrip())[: REPLY_CHARACTERS + 1]
                    is_wanted = len(said) <= REPLY_CHARACTERS
                case "tool_call", _:
                    is_wanted = not (said or has_begun)
    if said or is_wanted != was_wanted:
        found.append(commands.BeginReply(said, is_all=not is_wanted))
    return found


def _entitle(editor: SessionEditor, command: commands.Entitle) -> None:
    editor.session.agent_title = command.title or None


def _begin_reply(editor: SessionEditor, command: commands.BeginReply) -> None:
    session = editor.session
    if turn := session.turn:
        earlier = session.last_reply or "" if turn.reply_start == "part" else ""
        # One more than is shown, which tells that it goes on.
        session.last_reply = (earlier + command.text)[: REPLY_CHARACTERS + 1]
        is_all = command.is_all or len(session.last_reply) > REPLY_CHARACTERS
        session.turn = replace(turn, reply_start="all" if is_all else "part")


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.Entitle: _entitle,
    commands.BeginReply: _begin_reply,
}
