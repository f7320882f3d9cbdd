"""Puts the commits of all nodes in one order, and keeps this node's cache in step with it.

A node decides on a snapshot, holding no lock. To commit, it locks the feed's head and looks at
what others have committed since. If that touches nothing that it read, it writes. Otherwise it
decides again, and for a while does so under the lock, so that no node starves.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import msgspec

from turnkeeper_server.db.database import Database
from turnkeeper_server.db.postgres import Postgres
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.cluster import queries as node_queries
from turnkeeper_server.engine.cluster.feed import Footprint
from turnkeeper_server.engine.commit_log import Retell
from turnkeeper_server.engine.notices import NoticeBus, NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.store import writes
from turnkeeper_server.features.tasks.store import queries as task_queries
from turnkeeper_server.store.changes import Overtaken

logger = logging.getLogger(__name__)

_LOCKED_COMMITS_AFTER_A_MISS = 20
_decode = msgspec.msgpack.Decoder(Footprint).decode


class SharedCommitLog:
    resend_state: Retell

    def __init__(self, postgres: Postgres, head: int) -> None:
        self.database: Database = postgres
        self.cache = Cache()
        self.notices = NoticeBus()
        self._postgres = postgres
        # Every commit up to `_cursor` is accounted for, and so are these later ones of our own.
        self._cursor = head
        self._own: set[int] = set()
        self._untold: dict[str, set[str] | None] = {}
        self._locked_commits = 0
        self._asking = asyncio.Lock()
        self._questions = 0
        self._head = head

    async def is_current(self) -> bool:
        """Callers that arrive together share one question to the database."""
        asked_before = self._questions
        async with self._asking:
            # One that was already under way when we came may have missed a commit.
            if self._questions < asked_before + 2:
                self._head = await self._postgres.read(node_queries.head)
                self._questions += 1
        return self._head <= self._cursor and not self._untold

    @asynccontextmanager
    async def present(self, *, to_write: bool) -> AsyncIterator[Database]:
        is_locked = to_write and self._locked_commits > 0
        self._locked_commits -= is_locked
        async with self._postgres.transaction(snapshot=not is_locked) as transaction:
            head = await transaction.read(
                node_queries.lock_head if is_locked else node_queries.head
            )
            if head != self._cursor:
                await self._catch_up(transaction, head)
            for session_id, readers in list(self._untold.items()):
                await self.resend_state(transaction, session_id, readers)
                del self._untold[session_id]
            yield transaction

    async def commit(self, tx: Transaction) -> None:
        """One whose outcome we never learn isn't noted as ours, so it is met as anyone's."""
        number = await tx.database.write(self._write, tx)
        # Not until the cache has it, or `is_current` would vouch for what others show as past.
        tx.effects.insert(0, partial(self._account_for, number))

    def _account_for(self, number: int) -> None:
        if number == self._cursor + 1:
            self._cursor = number
        else:
            self._own.add(number)

    async def _write(self, db: Sql, tx: Transaction) -> int:
        head = await node_queries.lock_head(db)
        if head != self._cursor:
            unseen = await self._unseen(db, head)
            if unseen is None or any(each.spoils(tx.seen) for each in unseen):
                self._locked_commits = _LOCKED_COMMITS_AFTER_A_MISS
                raise Overtaken
        await writes.commit(db, tx.changes)
        await node_queries.append_to_feed(db, msgspec.msgpack.encode(Footprint.of(tx)))
        return head + 1

    async def _unseen(self, db: Sql, head: int) -> list[Footprint] | None:
        """None if the feed no longer reaches back to our cursor, or the database has gone back."""
        rows = await node_queries.feed_after(db, self._cursor)
        if len(rows) != head - self._cursor:
            return None
        return [_decode(document) for number, document in rows if number not in self._own]

    async def _catch_up(self, database: Database, head: int) -> None:
        unseen = await database.read(self._unseen, head)
        # No await until the board, so that nobody is served from a cache that lags the cursor.
        self._cursor = head
        self._own.clear()
        if unseen is None:
            logger.warning("this node has fallen out of step, so its clients must reconnect")
            self.cache.clear()
            self.notices.post(NoticesMissed())
            return
        for footprint in unseen:
            self._forget(footprint)
            for notice in footprint.notices:
                self.notices.post(notice)
        await self._update_board(database, [each for each in unseen if each.tasks])

    def _forget(self, footprint: Footprint) -> None:
        for session_id in footprint.streams:
            self.cache.sessions.drop(session_id)
            self._untold.setdefault(session_id, None)
        for session_id, readers in footprint.sessions.items():
            self.cache.sessions.drop(session_id)
            self._untold[session_id] = readers.union(self._untold.get(session_id) or ())
        for name in footprint.pools:
            self.cache.pools.pop(name, None)
        if footprint.names:
            self.cache.drop_names()

    async def _update_board(self, database: Database, footprints: list[Footprint]) -> None:
        """Loading it afresh would cost as much as there are due tasks, for each commit."""
        if footprints and (board := self.cache.board):
            self.cache.board = None  # In case the read fails.
            run_ids = {run_id for each in footprints for run_id in each.runs}
            keys = {key for each in footprints for key in each.task_keys}
            stored = await database.read(task_queries.part_of_board, run_ids, keys)
            board.replace_part(run_ids, keys, *stored)
            self.cache.board = board
