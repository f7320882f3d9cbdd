"""How the committer gets an up-to-date view of the database, and commits on top of it."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Protocol

from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import NoticeBus
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.store import writes

Retell = Callable[[Database, str, set[str] | None], Awaitable[None]]
"""Tells this node's viewers what other nodes did to a session: see `SessionFanout.resend_state`."""


class CommitLog(Protocol):
    database: Database
    cache: Cache
    notices: NoticeBus

    async def is_current(self) -> bool:
        """Whether the cache shows every commit that was made before this call."""

    def present(self, *, to_write: bool) -> AbstractAsyncContextManager[Database]:
        """Bring the cache up to date, and give a view of the database that agrees with it."""

    async def commit(self, tx: Transaction) -> None:
        """For a transaction on that view."""


class LocalCommitLog:
    """With one server on the database, the only commits are its own."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.cache = Cache()
        self.notices = NoticeBus()

    async def is_current(self) -> bool:
        return True

    def present(self, *, to_write: bool) -> AbstractAsyncContextManager[Database]:
        return nullcontext(self.database)

    async def commit(self, tx: Transaction) -> None:
        await self.database.write(writes.commit, tx.changes)
