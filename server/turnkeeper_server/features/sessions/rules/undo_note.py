"""Tells an agent, with its next prompt, which files an undo has changed behind its back."""

import re

from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.wire import encode
from turnkeeper_server.features.sessions.model import Entry, Session

_PATHS_NAMED = 100
_MORE = "…"
# An agent knows its own commands only at the very start of a prompt.
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(\s|$)")


def with_paths_of(paths: tuple[str, ...], undone: Changes) -> tuple[str, ...]:
    listed = (path for each in undone.files for path in (each.from_, each.path) if path)
    known = [*dict.fromkeys((*paths, *listed))]
    is_cut = _MORE in known or len(known) > _PATHS_NAMED or len(undone.files) < undone.total_files
    return (*[each for each in known if each != _MORE][:_PATHS_NAMED], *[_MORE] * is_cut)


def is_due(session: Session, entry: Entry) -> bool:
    prompt = entry.content.prompt
    return bool(session.undone_paths and prompt and not _SLASH_COMMAND.match(prompt))


def prompt_for_agent(session: Session, entry: Entry) -> str | None:
    if not is_due(session, entry):
        return entry.content.prompt
    # Quoted, so that a file's name can't pass for the person's words.
    names = (
        "and more" if each == _MORE else encode(each).decode() for each in session.undone_paths
    )
    return (
        f"[Since your last turn, changes to these files were taken back: {', '.join(names)}. "
        f"Read them again before you rely on them.]\n\n{entry.content.prompt}"
    )
