"""`session.search`."""

import re

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.search import SearchPage, SearchResult, SessionSearch
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.features.search import store
from turnkeeper_server.features.search.rules import snippet, terms_of
from turnkeeper_server.features.search.service.indexer import Indexer


class SearchCalls:
    def __init__(self, database: Database, indexer: Indexer) -> None:
        self._database = database
        self._indexer = indexer

    def add_routes(self, router: Router) -> None:
        router.reads(methods.SESSION_SEARCH, self._search)

    async def _search(self, call: Call, params: SessionSearch) -> SearchPage:
        before = _position_of(params.cursor)
        if not (terms := terms_of(params.query)):
            return SearchPage([])
        is_complete = await self._indexer.catch_up()
        matches = await self._database.read(
            store.matches, terms, call.caller.reader, before, params.limit
        )
        # A long text has several pieces, and counts once.
        results: dict[tuple[str, str], SearchResult] = {}
        for match in matches:
            await call.pace()
            results[match.session.id, match.source] = SearchResult(
                agent_session_id=match.session.id,
                title=match.session.shown_title or "",
                seq=match.seq,
                snippet=snippet(match.text, params.query),
            )
        cursor = str(matches[-1].id) if len(matches) == params.limit else None
        return SearchPage([*results.values()], cursor, incomplete=not is_complete)


def _position_of(cursor: str | None) -> int:
    if cursor is not None and not re.fullmatch(r"[0-9]{1,18}", cursor):
        raise refusal(Reason.INVALID_PARAMS, "`cursor` must be the `nextCursor` of an earlier page")
    return int(cursor or 2**62)
