"""This node's heartbeat: it keeps the database's time, hears news, and notices dead nodes."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import NoReturn

import anyio

from turnkeeper_server.db.database import Reads
from turnkeeper_server.db.errors import Conflict, StorageError
from turnkeeper_server.db.postgres import Postgres
from turnkeeper_server.engine.clock import SystemClock
from turnkeeper_server.engine.cluster import queries
from turnkeeper_server.engine.committer import Committer

logger = logging.getLogger(__name__)

BEAT_S = 0.5
DEAD_AFTER_MS = 3000
_BEATS_A_TRIM = 20
_CLOCK_SLACK_MS = 5


class DatabaseClock(SystemClock):
    """The database's time, carried on between readings by a clock that nobody can set."""

    def __init__(self) -> None:
        self._offset = 0

    def now(self) -> int:
        return time.monotonic_ns() // 1_000_000 + self._offset

    def set(self, reading: int, asked_at: int) -> None:
        """The reading was taken between `asked_at` and now, so only one outside that is news."""
        now = self.now()
        if not asked_at - _CLOCK_SLACK_MS <= reading <= now + _CLOCK_SLACK_MS:
            self._offset += reading - now


class Membership:
    """Tells the other nodes that this one lives, and expels those that have gone silent."""

    def __init__(self, postgres: Postgres, node: str) -> None:
        self.node = node
        self.clock = DatabaseClock()
        self.awake_for = 0
        self._postgres = postgres
        self._live: set[str] = set()
        self._news = asyncio.Event()

    async def join(self) -> None:
        """`awake_for` is how long the oldest live node has been running."""
        await self._beat(self._postgres)
        nodes = await self._postgres.read(queries.nodes)
        self.awake_for = max(
            (age for _, age, silence in nodes if silence < DEAD_AFTER_MS), default=0
        )
        # While the database was down, nobody could be heard.
        uptime = await self._postgres.read(queries.database_uptime)
        await self._check_other_nodes(self._postgres, may_expel=uptime >= DEAD_AFTER_MS)

    async def leave(self) -> None:
        with anyio.move_on_after(1, shield=True), suppress(StorageError):
            await self._postgres.read(queries.forget, [self.node])

    async def keep_beating(self, on_loss: Callable[[], object]) -> NoReturn:
        """Each beat is also the poll that makes up for a lost notification."""
        while True:
            try:
                async with self._postgres.listening(self._news.set) as database:
                    for beats in count():
                        await self._beat(database)
                        # After an outage of the database, the others too need time to be heard.
                        may_expel = beats * BEAT_S * 1000 >= DEAD_AFTER_MS
                        if await self._check_other_nodes(database, may_expel):
                            on_loss()
                        if beats % _BEATS_A_TRIM == 0:
                            await database.read(queries.trim_feed)
                        self._news.set()
                        await anyio.sleep(BEAT_S)
            except (StorageError, Conflict) as error:
                logger.error("storage is failing: %s", error)
                await anyio.sleep(BEAT_S)

    async def follow(self, committer: Committer) -> NoReturn:
        while True:
            await self._news.wait()
            self._news.clear()
            with suppress(StorageError):
                await committer.catch_up()

    async def _beat(self, database: Reads) -> None:
        asked_at = self.clock.now()
        self.clock.set(await database.read(queries.beat, self.node), asked_at)

    async def _check_other_nodes(self, database: Reads, may_expel: bool) -> bool:
        """Return whether a node has gone since the last look."""
        silences = {node: silence for node, _, silence in await database.read(queries.nodes)}
        dead = {node for node, silence in silences.items() if silence >= DEAD_AFTER_MS}
        if may_expel and (dead := dead - {self.node}):
            logger.warning("giving up on the silent nodes %s", ", ".join(sorted(dead)))
            await database.read(queries.expel, dead)
        before, self._live = self._live, silences.keys() - (dead if may_expel else set())
        return bool(before - self._live)
