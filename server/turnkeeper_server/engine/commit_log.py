"""How the committer gets an up-to-date view of the database, and commits on top of it."""

import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Protocol

from turnkeeper_protocol.limits import GIB, MIB
from turnkeeper_server.db.database import Database
from turnkeeper_server.db.disk_space import room_to_grow
from turnkeeper_server.db.errors import Conflict, DiskFull
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.db.sqlite import Sqlite
from turnkeeper_server.engine.cache import Caches
from turnkeeper_server.engine.notices import NoticeBus
from turnkeeper_server.engine.transaction import Transaction

_RESERVE_BYTES = 4 * MIB
_PLENTY_BYTES = GIB
_PLENTY_LASTS_S = 0.25


class Overtaken(Conflict):
    """Another node has changed what was read. Its feed entry says what to reload."""


class CommitLog(Protocol):
    """`database` is for reads outside a transaction."""

    database: Database
    caches: Caches
    notices: NoticeBus
    # Each is awaited once other nodes' commits have been taken in, with a view that shows them.
    after_catch_up: list[Callable[[Database], Awaitable[None]]]

    async def is_current(self) -> bool:
        """Whether the caches show every commit that was made before this call."""

    def view(self, *, to_write: bool) -> AbstractAsyncContextManager[Database]:
        """Bring the caches up to date, and give a view of the database that agrees with them."""

    async def commit(self, tx: Transaction) -> None:
        """Write a sealed transaction that was decided on such a view."""

    async def spare_bytes(self) -> float:
        """How much more can be stored before the disk counts as full."""


class LocalCommitLog:
    """With one server on the database, the only commits are its own."""

    def __init__(self, sqlite: Sqlite) -> None:
        self.database = sqlite.for_callers
        self.notices = NoticeBus()
        self.caches = Caches(self.notices)
        self.after_catch_up: list[Callable[[Database], Awaitable[None]]] = []
        self._view = sqlite.for_commits
        self._file = sqlite.path
        self._has_room_until = 0.0

    async def is_current(self) -> bool:
        return True

    def view(self, *, to_write: bool) -> AbstractAsyncContextManager[Database]:
        return nullcontext(self._view)

    async def commit(self, tx: Transaction) -> None:
        await self._view.write(self._write, tx)

    async def spare_bytes(self) -> float:
        return await self.database.read(room_to_grow, self._file) - _RESERVE_BYTES

    async def _write(self, db: Sql, tx: Transaction) -> None:
        await tx.write(db)
        # What is decided while the disk is full, such as a stop, may use the reserve.
        if not tx.is_disk_full and (now := time.monotonic()) >= self._has_room_until:
            room = await room_to_grow(db, self._file)
            if room < _RESERVE_BYTES:
                raise DiskFull("the disk is full")
            if room > _PLENTY_BYTES:
                self._has_room_until = now + _PLENTY_LASTS_S
