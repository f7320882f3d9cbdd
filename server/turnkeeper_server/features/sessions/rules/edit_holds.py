"""Keeps an entry from being sent while someone is editing it."""

from collections.abc import Callable
from typing import Any

from turnkeeper_protocol.errors import check_limit
from turnkeeper_server.features.sessions.model import EditHold, Session
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.rules.editor import SessionEditor

_HOLD_MS = 120_000
_HOLDS = 256


def keep_only(session: Session, is_kept: Callable[[EditHold], bool]) -> None:
    session.edit_holds = tuple(filter(is_kept, session.edit_holds))


def end_on(session: Session, action_id: str) -> None:
    keep_only(session, lambda hold: hold.action_id != action_id)


def _hold(editor: SessionEditor, command: commands.HoldEntry) -> None:
    session, subject = editor.session, (command.action_id, command.holder)
    editor.waiting_entry(command.action_id)
    keep_only(session, lambda hold: (hold.action_id, hold.holder) != subject)
    check_limit("the session", len(session.edit_holds) + 1, _HOLDS, "holds")
    session.edit_holds += (EditHold(*subject, editor.now + _HOLD_MS),)


def _release(editor: SessionEditor, command: commands.ReleaseEntry) -> None:
    end_on(editor.session, command.action_id)


def _holder_left(editor: SessionEditor, command: commands.HolderLeft) -> None:
    keep_only(editor.session, lambda hold: hold.holder != command.holder)


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.HoldEntry: _hold,
    commands.ReleaseEntry: _release,
    commands.HolderLeft: _holder_left,
}
