"""PostgreSQL: a small pool of connections, for one of any number of nodes."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from weakref import WeakSet

from turnkeeper_server.db import schema
from turnkeeper_server.db.data_steps import DATA_STEPS
from turnkeeper_server.db.database import A, Query, T
from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError
from turnkeeper_server.db.postgres_sql import PostgresSql, respelled
from turnkeeper_server.db.postgres_url import read_url
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.errors import StartupError

try:
    import asyncpg
except ImportError:
    raise StartupError("PostgreSQL needs an extra: install `turnkeeper[postgres]`") from None

CHANNEL = "turnkeeper"

_NO_ROOT = "its certificate can't be checked. Add `sslrootcert=system`, or name the issuer's file"
_CONNECTIONS = 8
_CONNECT_TIMEOUT_S = 5
_STATEMENT_TIMEOUT_S = 60
_MIGRATION_LOCK = int.from_bytes(b"TnKp")
_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# Any stricter setting of the operator's stays.
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
# A peer that vanishes in mid-transaction may close no socket, and would keep its locks for hours.
_IMPATIENT = "idle_in_transaction_session_timeout = '10s'"


class Postgres:
    """One node's connections to the shared database."""

    def __init__(self, url: str, node: str, pool: Any, pooled: WeakSet[Any]) -> None:
        self._url = url
        self._node = node
        self._pool = pool
        self._pooled = pooled

    @classmethod
    @asynccontextmanager
    async def opened(cls, url: str, node: str) -> AsyncIterator["Postgres"]:
        """`node` names its connections, so that others can end them if it hangs."""
        async with direct_connection(url) as connection:
            await migrate(connection, schema.bundled_migrations())
        pooled: WeakSet[Any] = WeakSet()

        async def set_up(connection: Any) -> None:
            pooled.add(connection)
            await connection.execute(f"{_DURABLE}; SET {_IMPATIENT}")

        pool = await asyncpg.create_pool(
            min_size=0,
            max_size=_CONNECTIONS,
            command_timeout=_STATEMENT_TIMEOUT_S,
            init=set_up,
            reset=_leave_as_it_is,
            **_options(url, node),
        )
        try:
            yield cls(url, node, pool, pooled)
        finally:
            pool.terminate()

    async def read(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        """Each statement sees what was committed before it."""
        async with self._connection() as connection:
            return await PgTransaction(connection, may_write=False).read(query, *args, **kwargs)

    async def read_snapshot(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        async with self.transaction(snapshot=True) as transaction:
            return await transaction.read(query, *args, **kwargs)

    async def write(self, change: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        async with self.transaction(snapshot=False) as transaction:
            return await transaction.write(change, *args, **kwargs)

    @asynccontextmanager
    async def transaction(self, *, snapshot: bool) -> AsyncIterator["PgTransaction"]:
        """Reads on one connection, of one moment if `snapshot`, and then at most one write."""
        async with self._connection() as connection:
            with failures():
                await connection.execute(_SNAPSHOT if snapshot else _BEGIN)
            yield PgTransaction(connection, may_write=not snapshot)

    @asynccontextmanager
    async def listening(self, on_news: Callable[[], object]) -> AsyncIterator["PgTransaction"]:
        """A connection outside the pool, which no load can keep waiting."""
        with failures():
            connection = await asyncpg.connect(
                command_timeout=_CONNECT_TIMEOUT_S, **_options(self._url, self._node)
            )
        try:
            with failures():
                await connection.add_listener(CHANNEL, lambda *_: on_news())
            yield PgTransaction(connection, may_write=False)
        except StorageError:
            # After a failover the pool's are as dead, and each would take a minute to show it.
            for each in list(self._pooled):
                each.terminate()
            raise
        finally:
            connection.terminate()

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Any]:
        with failures():
            connection = await self._pool.acquire(timeout=_STATEMENT_TIMEOUT_S)
        try:
            yield connection
        except (StorageError, asyncio.CancelledError):
            _discard(connection)
            raise
        finally:
            await self._release(connection)

    async def _release(self, connection: Any) -> None:
        try:
            with failures():
                if connection.is_in_transaction():
                    await connection.execute("ROLLBACK")
                await self._pool.release(connection)
        except StorageError:
            _discard(connection)


class PgTransaction:
    """Queries on one connection. A write commits, and so comes last."""

    def __init__(self, connection: Any, *, may_write: bool) -> None:
        self._connection = connection
        self._may_write = may_write
        self.sql: Sql = PostgresSql(connection)

    async def read(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        with failures():
            return await query(self.sql, *args, **kwargs)

    read_snapshot = read

    async def write(self, change: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        """A `StorageError` from the commit itself leaves open whether it happened."""
        with failures():
            if not self._may_write:
                await self._connection.execute(f"ROLLBACK; {_BEGIN}")
            result = await change(self.sql, *args, **kwargs)
            await self._connection.execute("COMMIT")
            return result


@contextmanager
def failures() -> Iterator[None]:
    """Without the error's detail, which quotes the row."""
    try:
        yield
    except (
        asyncpg.IntegrityConstraintViolationError,
        asyncpg.TransactionRollbackError,
        asyncpg.LockNotAvailableError,
    ) as error:
        raise Conflict(error.args[0]) from None
    except (asyncpg.DataError, asyncpg.ProgramLimitExceededError) as error:
        # No retry would help, and the call's neighbours aren't at fault.
        raise ValueError(f"PostgreSQL refused a value: {type(error).__name__}") from None
    except asyncpg.DiskFullError as error:
        raise DiskFull(error.args[0]) from None
    except (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        raise StorageError(error.args[0]) from None
    except ssl.SSLCertVerificationError as error:
        raise StorageError(f"its certificate was refused: {error.verify_message}") from None
    except OSError as error:
        raise StorageError(f"PostgreSQL doesn't answer: {str(error) or 'timed out'}") from None


@asynccontextmanager
async def direct_connection(url: str) -> AsyncIterator[Any]:
    """For work before or beside a server, where a failure is the operator's to mend."""
    try:
        with failures():
            try:
                connection = await asyncpg.connect(**_options(url, "maintenance"))
            except ssl.SSLError:
                raise
            except (ValueError, OverflowError) as error:
                # Other messages may quote the password.
                lacks_root = str(error).startswith("root certificate")
                raise StorageError(_NO_ROOT if lacks_root else "its URL is malformed") from None
            try:
                await connection.execute(_DURABLE)
                yield connection
            finally:
                connection.terminate()
    except StorageError as error:
        raise StartupError(f"can't use the PostgreSQL database: {error}") from None


async def migrate(connection: Any, migrations: Sequence[str]) -> None:
    """All or nothing. Of nodes that start together, one does it and the rest wait."""
    if (encoding := await connection.fetchval("SHOW server_encoding")) != "UTF8":
        raise StartupError(f"the database's encoding is {encoding}. Turnkeeper needs UTF8.")
    async with connection.transaction(isolation="read_committed"):
        await connection.execute(f"SET LOCAL {_IMPATIENT}")
        await connection.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
        version = await stored_version(connection)
        steps = schema.still_to_run("the database", version, migrations)
        if steps and version:
            await _refuse_while_nodes_run(connection)
        for number, script in steps:
            await connection.execute(respelled(schema.without_parts_for("SQLite", script)))
            if step := DATA_STEPS.get(number):
                await step(PostgresSql(connection))
            await connection.execute(
                "CREATE TABLE IF NOT EXISTS turnkeeper_format (version INTEGER);"
                f"DELETE FROM turnkeeper_format; INSERT INTO turnkeeper_format VALUES ({number})"
            )


async def stored_version(connection: Any) -> int:
    listing = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    tables = {name for [name] in await connection.fetch(listing)}
    if "turnkeeper_format" in tables:
        return int(await connection.fetchval("SELECT version FROM turnkeeper_format"))
    if tables:
        raise StartupError(
            "the database holds tables that aren't Turnkeeper's. It was not changed."
        )
    return 0


async def _refuse_while_nodes_run(connection: Any) -> None:
    """They would go on writing the older format."""
    running = await connection.fetchval(
        "SELECT count(DISTINCT application_name) FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name ~ '^turnkeeper [0-9a-f]+$'"
    )
    if running:
        raise StartupError(
            f"this release changes the stored format, and older nodes still run ({running}). "
            "Stop them first. The database was not changed."
        )


def _options(url: str, name: str) -> dict[str, Any]:
    dsn, timeout = read_url(url)
    settings = {"application_name": f"turnkeeper {name}"}
    return {"dsn": dsn, "timeout": timeout or _CONNECT_TIMEOUT_S, "server_settings": settings}


def _discard(connection: Any) -> None:
    """The pool has already taken back one that closed by itself."""
    try:
        connection.terminate()
    except asyncpg.InterfaceError:
        return


async def _leave_as_it_is(_: object) -> None:
    """The pool's own reset would undo our settings, and cost a round trip."""
