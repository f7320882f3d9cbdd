"""What the server needs of a database, and which one a URL names."""

import re
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar
from urllib.parse import parse_qs, urlsplit

from turnkeeper_server.db.sql import Sql, Writes
from turnkeeper_server.errors import StartupError

A = ParamSpec("A")
T = TypeVar("T")
Query = Callable[Concatenate[Sql, A], Coroutine[Any, Any, T]]
Change = Callable[Concatenate[Writes, A], Coroutine[Any, Any, None]]

_SQLITE = "sqlite:///"
_POSTGRES = ("postgresql://", "postgres://")


class Reads(Protocol):
    """Runs functions that take an `Sql`. It raises `StorageError`."""

    async def read(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T: ...


class Database(Reads, Protocol):
    async def read_snapshot(self, query: Query[A, T], *args: A.args, **kwargs: A.kwargs) -> T:
        """For a query whose statements must all see the same moment."""

    async def write(self, change: Change[A], *args: A.args, **kwargs: A.kwargs) -> None:
        """All or nothing. It returns once the change is on disk, and may raise `Conflict`."""


def locate(url: str) -> Path | str:
    """A SQLite file, or else the URL of a PostgreSQL database."""
    if url.startswith(_POSTGRES):
        # The event loop would take such a port modulo 65536, and send the password there.
        if any(port > 65535 for port in _ports(url)):
            raise StartupError("the database URL is malformed: a port is at most 65535")
        return url
    if url.startswith(_SQLITE) and url != _SQLITE:
        return Path(url.removeprefix(_SQLITE)).expanduser().resolve()
    # It isn't quoted, because it may hold a password.
    raise StartupError(f"a database URL looks like {_SQLITE}PATH or {_POSTGRES[0]}USER@HOST/NAME")


def _ports(url: str) -> list[int]:
    """Each host may have one, and the query may name hosts and ports too."""
    parts = urlsplit(url.replace("[", "").replace("]", ""))
    query = parse_qs(parts.query)
    hosts = ",".join([parts.netloc.rpartition("@")[2], *query.get("host", ())])
    ports = ",".join(query.get("port", ()))
    return [*map(int, re.findall(r":(\d+)(?:,|$)", hosts) + re.findall(r"\d+", ports))]
