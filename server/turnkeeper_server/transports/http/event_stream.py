"""`/api/queue/events`: the state again and again, as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from starlette.responses import Response, StreamingResponse

from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.limits import Limits
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.shares import Shares
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.clock import Clock, sleep
from turnkeeper_server.features.tasks.service.fanout import TaskFanout
from turnkeeper_server.transports.http import shapes
from turnkeeper_server.transports.http.routes import Exchange, Route
from turnkeeper_server.transports.http.state import StatePages
from turnkeeper_server.transports.http.task_routes import task_error

PATH = "/api/queue/events"
SUMMARY = "Get the state as server-sent events: at once, after changes, and every 10 s."
QUERY = ("archived", "compact", "ticket")

_AT_MOST_EVERY_MS = 1000
_AT_LEAST_EVERY_MS = 10_000
_HEARTBEAT_MS = 25_000
# A timer that is less late than this doesn't put off the next snapshot.
_ON_TIME_MS = 50
_HEADERS = {"cache-control": "no-store", "x-accel-buffering": "no"}


class EventStreams:
    """Each snapshot is read when its reader is ready for it, so a slow one gets the newest."""

    def __init__(self, clock: Clock, fanout: TaskFanout, limits: Limits) -> None:
        self._clock = clock
        self._fanout = fanout
        self.pages = StatePages()
        fanout.on_state = self.pages.cache.note_change
        fanout.on_all_outdated = self.pages.cache.note_all_changed
        self._open = Shares(
            "event streams and waits", limits.event_streams, limits.person_event_streams
        )
        self.route = Route("GET", PATH, SUMMARY, self._serve, task_error, shapes.State, query=QUERY)

    def end_all(self) -> None:
        for remote in list(self._open.holders):
            remote.leave()

    def counting(self, route: Route) -> Route:
        """A long request shares the limit on streams, and ends with them as the server stops."""

        async def handle(exchange: Exchange) -> object:
            self._admit(exchange.remote)
            return await route.handler(exchange)

        return replace(route, handler=handle) if route.is_long else route

    def _admit(self, remote: Remote) -> None:
        if remote.identity:
            self._open.admit(remote, remote.identity.grantee)

    async def _serve(self, exchange: Exchange) -> Response:
        self._admit(remote := exchange.remote)
        pacing = _Pacing(self._clock, remote)
        if remote.identity:
            self._fanout.on_change(remote, remote.identity.reader, pacing.note_change)
        events = _events(exchange, pacing, self.pages, await self.pages.state(exchange))
        return StreamingResponse(events, headers=_HEADERS, media_type="text/event-stream")


class _Pacing:
    """Decides when one stream's next snapshot or heartbeat is due."""

    def __init__(self, clock: Clock, remote: Remote) -> None:
        self._clock = clock
        self._remote = remote
        self._changed = False
        # Whether the last snapshot had several pages.
        self.is_large = False
        self._nudged = asyncio.Event()
        self._last_snapshot = self._last_heartbeat = clock.now()
        remote.when_gone(self._nudged.set)

    def note_change(self) -> None:
        self._changed = True
        self._nudged.set()

    async def next_is_heartbeat(self) -> bool:
        """Wait until something is due, or the reader has lost its access."""
        while not self._remote.gone:
            now = self._clock.now()
            # A clock that has gone back mustn't silence the stream.
            self._last_heartbeat = min(self._last_heartbeat, now)
            self._last_snapshot = min(self._last_snapshot, now)
            heartbeat = self._last_heartbeat + _HEARTBEAT_MS
            due = self._snapshot_due()
            if now >= heartbeat:
                self._last_heartbeat = now
                return True
            if now >= due:
                is_in_step = self.is_large and now - due < _ON_TIME_MS
                self._last_snapshot = due if is_in_step else now
                self._changed = False
                return False
            await sleep(self._clock, min(heartbeat, due) - now, self._nudged)
        return False

    def _snapshot_due(self) -> int:
        due = self._last_snapshot + (_AT_MOST_EVERY_MS if self._changed else _AT_LEAST_EVERY_MS)
        # On a whole second, so that streams that opened at different times share their pages.
        return due + -due % _AT_MOST_EVERY_MS if self.is_large else due


async def _events(
    exchange: Exchange, pacing: _Pacing, pages: StatePages, pieces: AsyncIterator[bytes]
) -> AsyncIterator[bytes]:
    try:
        while True:
            yield b"data: "
            count = 0
            async for piece in pieces:
                yield piece
                count += 1
            pacing.is_large = count > 2  # The end is a piece too.
            yield b"\n\n"
            while await pacing.next_is_heartbeat():
                yield b": heartbeat\n\n"
            pieces = await pages.state(exchange)
    except (RpcError, StorageError):
        return  # Its access has ended, or storage is failing. A reader reconnects by itself.
