"""All of a caller's tasks as one JSON object, made a page at a time so that it can be any size."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import NamedTuple

from turnkeeper_protocol import methods
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.tasks import TaskList
from turnkeeper_protocol.wire import NoParams, encode
from turnkeeper_server.api.identity import unauthenticated
from turnkeeper_server.transports.http import shapes
from turnkeeper_server.transports.http.routes import Exchange
from turnkeeper_server.transports.http.shapes import shaped

_TASKS_A_PAGE = 250
_KEPT_BYTES = 32 * MIB


class _Place(NamedTuple):
    """All that a page depends on, apart from the tasks' revision."""

    reader: str | None
    archived: bool
    compact: bool
    cursor: str | None = None


class _Page(NamedTuple):
    revision: int
    piece: bytes
    next_cursor: str | None


class StatePages:
    """Keeps the pages that it has made, so that requests and streams of one reader share them."""

    def __init__(self) -> None:
        # The oldest is first.
        self._kept: dict[_Place, _Page] = {}
        self._room = _KEPT_BYTES
        self._newest_revision = 0
        self._making = defaultdict[str | None, asyncio.Lock](asyncio.Lock)

    async def state(self, exchange: Exchange) -> AsyncIterator[bytes]:
        """A refusal comes from this call, before any piece. `revision` is the first page's."""
        archived, compact = exchange.flag("archived"), exchange.flag("compact")
        config = shaped(shapes.StateConfig, await exchange.call(methods.CONFIG_GET, NoParams()))
        # This call also checks that the caller may list tasks, which a kept page wouldn't.
        revision = (await exchange.call(methods.TASK_LIST, TaskList(limit=1))).revision
        self._drop_older_than(revision)
        assert exchange.remote.identity, "the calls were admitted"
        place = _Place(exchange.remote.identity.reader, archived, compact)

        async def pieces(page: _Page) -> AsyncIterator[bytes]:
            revision = page.revision
            yield page.piece
            while page.next_cursor:
                page = await self._page(exchange, place._replace(cursor=page.next_cursor), revision)
                yield page.piece
            del page  # Only what is being sent counts towards the budget for bytes in flight.
            yield b'],"config":%s}' % encode(config)

        return pieces(await self._page(exchange, place, revision))

    async def _page(self, exchange: Exchange, place: _Place, revision: int) -> _Page:
        """One that is at least as new as that revision."""
        async with self._making[place.reader]:
            if exchange.remote.gone:
                raise unauthenticated()
            if not (page := self._kept.get(place)) or page.revision < revision:
                self._keep(place, page := await _make_page(exchange, place))
            return page

    def _keep(self, place: _Place, page: _Page) -> None:
        self._drop(place)
        self._kept[place] = page
        self._room -= len(page.piece)
        while self._room < 0:
            self._drop(next(iter(self._kept)))

    def _drop_older_than(self, revision: int) -> None:
        if revision > self._newest_revision:
            self._newest_revision = revision
            for place in [place for place, page in self._kept.items() if page.revision < revision]:
                self._drop(place)

    def _drop(self, place: _Place) -> None:
        if page := self._kept.pop(place, None):
            self._room += len(page.piece)


async def _make_page(exchange: Exchange, place: _Place) -> _Page:
    wanted = TaskList(
        place.archived, bodies=not place.compact, cursor=place.cursor, limit=_TASKS_A_PAGE
    )
    listed = await exchange.call(methods.TASK_LIST, wanted)
    row = shapes.CompactTaskRow if place.compact else shapes.TaskRow
    rows = b",".join(encode(shaped(row, each)) for each in listed.tasks)
    start = b'{"revision":%d,"tasks":[' % listed.revision
    if place.cursor:
        start = b"," if rows else b""
    return _Page(listed.revision, start + rows, listed.next_cursor)
