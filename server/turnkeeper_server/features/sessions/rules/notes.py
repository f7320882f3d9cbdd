"""What an agent is told before a prompt: that files were undone, or that it was cut off."""

import re

from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.wire import encode
from turnkeeper_server.features.sessions.model import Entry, Session

_PATHS_NAMED = 100
_CUT_OFF = (
    "[A usage limit cut you off while you worked on the prompt below, so you may have done part "
    "of it. Look at what is done, and finish the rest.]"
)
_MORE = "…"
# An agent knows its own commands only at the very start of a prompt.
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(\s|$)")


def with_paths_of(paths: tuple[str, ...], undone: Changes) -> tuple[str, ...]:
    listed = (path for each in undone.files for path in (each.from_, each.path) if path)
    known = [*dict.fromkeys((*paths, *listed))]
    is_cut = _MORE in known or len(known) > _PATHS_NAMED or len(undone.files) < undone.total_files
    return (*[each for each in known if each != _MORE][:_PATHS_NAMED], *[_MORE] * is_cut)


def tells_of_undo(session: Session, entry: Entry) -> bool:
    return bool(session.undone_paths) and _takes_a_note(entry)


def prompt_for_agent(session: Session, entry: Entry) -> str | None:
    if not (session.undone_paths or entry.continues) or not _takes_a_note(entry):
        return entry.content.prompt
    notes = [_undone(session.undone_paths)] if session.undone_paths else []
    notes += [_CUT_OFF] if entry.continues else []
    return "\n".join(notes) + f"\n\n{entry.content.prompt}"


def _takes_a_note(entry: Entry) -> bool:
    return bool(entry.content.prompt and not _SLASH_COMMAND.match(entry.content.prompt))


def _undone(paths: tuple[str, ...]) -> str:
    # Quoted, so that a file's name can't pass for the person's words.
    names = ("and more" if each == _MORE else encode(each).decode() for each in paths)
    return (
        f"[Since your last turn, changes to these files were taken back: {', '.join(names)}. "
        "Read them again before you rely on them.]"
    )
