"""What a harness must keep from its agents: the server's files, its database and its own token."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from setproctitle import setproctitle

from turnkeeper_cli.connection import discovery
from turnkeeper_harness.processes.launcher import Secrets

# Where a PostgreSQL client looks for a socket when it is given no host.
_SOCKET_FOLDERS = ("/run/postgresql", "/var/run/postgresql", "/var/pgsql_socket", "/tmp")


def secrets_of(paths: Iterable[Path] = (), texts: Iterable[str] = ()) -> Secrets:
    """These, and the files of every server that this user has on this machine."""

    def of_local_servers() -> set[Path]:
        listed = (path for each in discovery.local_servers() for path in (each.data, *each.private))
        return {discovery.data_folder().absolute(), *map(Path, listed)}

    # Those seen now stay hidden, whatever an agent later does to their notes.
    known = {*paths, *of_local_servers()}
    secrets = Secrets(lambda: [*known | of_local_servers()], tuple(filter(None, texts)))
    if secrets.texts:
        # This wipes the command line and the first environment, which others could read in /proc.
        setproctitle(" ".join("…" if secrets.are_in(word) else word for word in sys.argv))
    return secrets


def database_texts(database: Path | str) -> list[str]:
    if isinstance(database, Path):
        return []
    return [database, _password_in(database), os.environ.get("PGPASSWORD", "")]


def database_files(database: Path | str) -> list[Path]:
    if isinstance(database, Path):
        return [Path(f"{database}{end}") for end in ("", "-wal", "-shm", "-journal", ".lock")]
    query = {name: values[-1] for name, values in parse_qs(urlsplit(database).query).items()}

    def setting(name: str, default: str = "") -> str:
        return query.get(name) or os.environ.get(f"PG{name.upper()}", default)

    files = [setting("sslkey", "~/.postgresql/postgresql.key")]
    if not _password_in(database) and "PGPASSWORD" not in os.environ:
        # Then what lets the server in is its password file, or just being this user.
        files += [setting("passfile", "~/.pgpass"), setting("servicefile", "~/.pg_service.conf")]
        host, _, port = unquote(urlsplit(database).netloc.rpartition("@")[2]).partition(":")
        files += _sockets(host or setting("host"), port or setting("port", "5432"))
    return [Path(each).expanduser().absolute() for each in files]


def _password_in(url: str) -> str:
    parts = urlsplit(url)
    return unquote(parts.password or "") or parse_qs(parts.query).get("password", [""])[-1]


def _sockets(host: str, port: str) -> Iterator[str]:
    for folder in (host,) if host.startswith("/") else _SOCKET_FOLDERS:
        if os.path.lexists(socket := f"{folder}/.s.PGSQL.{port}"):
            # A restart makes the socket anew, so its folder is hidden where that holds little else.
            yield folder if "postgres" in Path(folder).name or "pgsql" in folder else socket
