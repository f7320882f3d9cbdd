"""How the committer gets an up-to-date view of the database, and commits on top of it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Protocol

from turnkeeper_server.db.database import Database, Reads
from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.db.sqlite import Sqlite, script_of
from turnkeeper_server.engine.cache import Caches
from turnkeeper_server.engine.notices import NoticeBus
from turnkeeper_server.engine.transaction import Transaction


class Overtaken(Conflict):
    """Another node has changed what was read. Its feed entry says what to reload."""


class CommitLog(Protocol):
    """`database` is for reads outside a transaction."""

    database: Database
    caches: Caches
    notices: NoticeBus
    # Whether `commit` returns before the write is done.
    can_overlap: bool
    # Each is awaited once other nodes' commits have been taken in, with a view that shows them.
    after_catch_up: list[Callable[[Reads], Awaitable[None]]]

    async def is_current(self) -> bool:
        """Whether the caches show every commit that was made before this call."""

    def view(self, *, to_write: bool) -> AbstractAsyncContextManager[Reads]:
        """Bring the caches up to date, and give a view of the database that agrees with them."""

    async def commit(self, tx: Transaction) -> asyncio.Future[None]:
        """Write a sealed transaction that was decided on such a view.

        The future is done once it is on disk. Until then, the next may be decided on top of it.
        """

    async def spare_bytes(self) -> float:
        """How much more can be stored before the disk counts as full."""


class LocalCommitLog:
    """With one server on the database, the only commits are its own."""

    can_overlap = True

    def __init__(self, sqlite: Sqlite) -> None:
        self.database: Database = sqlite
        self.notices = NoticeBus()
        self.caches = Caches(self.notices)
        self.after_catch_up: list[Callable[[Reads], Awaitable[None]]] = []
        self.spare_bytes = sqlite.spare_bytes
        self._view = nullcontext(sqlite.for_commits)
        self._writer = sqlite.writer

    async def is_current(self) -> bool:
        return True

    def view(self, *, to_write: bool) -> AbstractAsyncContextManager[Reads]:
        return self._view

    async def commit(self, tx: Transaction) -> asyncio.Future[None]:
        # What is decided while the disk is full, such as a stop, may use the reserve.
        return self._writer.send(script_of(tx.write), keeps_reserve=not tx.is_disk_full)


def done_already() -> asyncio.Future[None]:
    done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    done.set_result(None)
    return done
