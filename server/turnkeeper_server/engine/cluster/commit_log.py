"""Puts the commits of all nodes in one order, and keeps this node's cache in step with it.

A node decides on a snapshot, and writes its rows beside the other nodes. Only then does it lock the
feed's head, and see what others have committed meanwhile. If that touches nothing that it read, it
commits. Otherwise it decides again, and for a while keeps the others out, so that no node starves.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from turnkeeper_server.db.database import Database, Reads
from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.db.postgres import Postgres
from turnkeeper_server.db.sql import Row, Sql
from turnkeeper_server.engine.cache import Caches
from turnkeeper_server.engine.cluster import queries
from turnkeeper_server.engine.cluster.feed import FeedEntry, encode_entry, entry_decoder
from turnkeeper_server.engine.commit_log import Overtaken, done_already
from turnkeeper_server.engine.notices import NoticeBus, NoticesMissed
from turnkeeper_server.engine.receipts import is_repeat
from turnkeeper_server.engine.transaction import Transaction

logger = logging.getLogger(__name__)

_LOCKED_COMMITS_AFTER_A_MISS = 20


class SharedCommitLog:
    """The commit log of one node among several."""

    # Each transaction is decided on a snapshot that has the one before.
    can_overlap = False

    def __init__(self, postgres: Postgres, head: int) -> None:
        self.database: Database = postgres
        self.notices = NoticeBus()
        self.caches = Caches(self.notices)
        self.after_catch_up: list[Callable[[Reads], Awaitable[None]]] = []
        self._decode = entry_decoder()
        self._postgres = postgres
        # Every commit up to `_cursor` is accounted for, and so are these later ones of our own.
        self._cursor = head
        self._own: set[int] = set()
        self._is_catching_up = False
        self._locked_commits = 0
        self._is_locked = False
        self._asking = asyncio.Lock()
        self._questions = 0
        self._head = head

    async def is_current(self) -> bool:
        """Callers that arrive together share one question to the database."""
        asked_before = self._questions
        async with self._asking:
            # One that was already under way when we came may have missed a commit.
            if self._questions < asked_before + 2:
                self._head = await self._postgres.read(queries.head)
                self._questions += 1
        return self._head <= self._cursor and not self._is_catching_up

    @asynccontextmanager
    async def view(self, *, to_write: bool) -> AsyncIterator[Reads]:
        is_locked = self._is_locked = to_write and self._locked_commits > 0
        self._locked_commits -= is_locked
        async with self._postgres.transaction(snapshot=not is_locked) as transaction:
            head = await transaction.read(queries.write_alone if is_locked else queries.head)
            if head != self._cursor:
                await self._catch_up(transaction, head)
            if self._is_catching_up:
                for step in self.after_catch_up:
                    await step(transaction)
                self._is_catching_up = False
            self._transaction = transaction
            yield transaction

    async def commit(self, tx: Transaction) -> asyncio.Future[None]:
        """One whose outcome we never learn isn't noted as ours, so it is met as anyone's."""
        try:
            number = await self._transaction.write(self._write, tx)
        except Conflict as conflict:
            if self._is_locked or is_repeat(conflict):
                raise
            self._locked_commits = _LOCKED_COMMITS_AFTER_A_MISS
            raise Overtaken from conflict
        # The committer publishes it with no await, so the caches never lag behind the cursor.
        if number == self._cursor + 1:
            self._cursor = number
        else:
            self._own.add(number)
        return done_already()

    async def spare_bytes(self) -> float:
        """PostgreSQL tells of a full disk only by refusing a write."""
        return math.inf

    async def _write(self, db: Sql, tx: Transaction) -> int:
        entry = encode_entry(tx)
        if not self._is_locked:
            await queries.write_beside_others(db)
        await tx.write(db)
        number, rows = await queries.append_to_feed(db, entry, self._cursor)
        unseen = self._unseen(rows, number - 1)
        if unseen is None or any(written & tx.read_set for written, _ in unseen):
            raise Conflict("another node has changed what was read")
        return number

    def _unseen(self, rows: Sequence[Row], head: int) -> list[FeedEntry] | None:
        """None if the feed no longer reaches back to our cursor, or the database has gone back."""
        if len(rows) != head - self._cursor:
            return None
        return [self._decode(document) for number, document, *_ in rows if number not in self._own]

    async def _catch_up(self, database: Reads, head: int) -> None:
        unseen = self._unseen(await database.read(queries.feed_after, self._cursor), head)
        # No await from here on, so that nobody is served from a cache that lags the cursor.
        self._cursor = head
        self._own.clear()
        self._is_catching_up = True
        if unseen is None:
            logger.warning("this node has fallen out of step, so its clients must reconnect")
            self.caches.clear()
            self.notices.post(NoticesMissed())
            return
        for _, notices in unseen:
            for notice in notices:
                self.notices.post(notice)
