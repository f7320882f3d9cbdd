"""All of a caller's tasks as one JSON object, made a page at a time so that it can be any size."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator

from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import TaskList
from turnkeeper_protocol.wire import NoParams, encode
from turnkeeper_server.api.identity import unauthenticated
from turnkeeper_server.transports.http import shapes
from turnkeeper_server.transports.http.routes import Exchange
from turnkeeper_server.transports.http.shapes import shaped
from turnkeeper_server.transports.http.state_cache import Page, PageCache, Place


class StatePages:
    """Requests and streams of one reader share its pages."""

    def __init__(self) -> None:
        self.cache = PageCache()
        self._making = defaultdict[str | None, asyncio.Lock](asyncio.Lock)

    async def state(self, exchange: Exchange) -> AsyncIterator[bytes]:
        """A refusal comes from this call, before any piece. No task is older than `revision`."""
        archived, compact = exchange.flag("archived"), exchange.flag("compact")
        config = shaped(shapes.StateConfig, await exchange.call(methods.CONFIG_GET, NoParams()))
        # This call also checks that the caller may list tasks, which a kept page wouldn't.
        asked_at = (await exchange.call(methods.TASK_LIST, TaskList(limit=1))).revision
        assert exchange.remote.identity, "the calls were admitted"
        place = Place(exchange.remote.identity.reader, archived, compact)

        async def pieces(page: Page) -> AsyncIterator[bytes]:
            # Or a task that was deleted and made again could be on two pages.
            revision = max(asked_at, page.revision)
            yield b'{"revision":%d,"tasks":[%s' % (revision, page.rows)
            while page.next_cursor:
                page = await self._page(exchange, place._replace(cursor=page.next_cursor), revision)
                yield page.rows
            del page  # Only what is being sent counts towards the budget for bytes in flight.
            yield b'],"config":%s}' % encode(config)

        return pieces(await self._page(exchange, place, asked_at))

    async def _page(self, exchange: Exchange, place: Place, revision: int) -> Page:
        """One that is at least as new as that revision."""
        async with self._making[place.reader]:
            if exchange.remote.gone:
                raise unauthenticated()
            if not (page := self.cache.get(place, revision)):
                changes = self.cache.changes
                page = await _make_page(exchange, place, self.cache.length_for(place))
                page.is_outdated = self.cache.changes != changes
                self.cache.put(place, page)
            return page


async def _make_page(exchange: Exchange, place: Place, length: int) -> Page:
    wanted = TaskList(place.archived, bodies=not place.compact, cursor=place.cursor, limit=length)
    listed = await exchange.call(methods.TASK_LIST, wanted)
    row = shapes.CompactTaskRow if place.compact else shapes.TaskRow
    rows = b",".join(encode(shaped(row, each)) for each in listed.tasks)
    comma = b"," if place.cursor and rows else b""
    keys = {each.key for each in listed.tasks}
    return Page(listed.revision, comma + rows, listed.next_cursor, keys)
