"""Finding what was said and changed in sessions."""

from typing import Annotated

from msgspec import Meta

from turnkeeper_protocol.wire import Id, Params, Wire


class SessionSearch(Params):
    query: str
    """Any text. A match has all its words, in any case and order, or words that start with them."""
    cursor: Id | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 20


class SearchResult(Wire, kw_only=True):
    """A title, a prompt, a reply or a turn's changed paths that match."""

    agent_session_id: str
    title: str
    """The session's title, which is empty if it has none."""
    seq: int
    """Where the match is in the session's log, or 0 for its title."""
    snippet: str
    """The text around the match, on one line."""


class SearchPage(Wire):
    results: list[SearchResult]
    """The matches on this page, newest first."""
    next_cursor: str | None = None
    incomplete: bool = False
    """True if the server is still indexing, as after an upgrade, so that more may turn up later."""
