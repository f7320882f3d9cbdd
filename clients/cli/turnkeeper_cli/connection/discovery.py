"""How commands find the server: by the environment, or by the note that a local one leaves.

A note is a JSON file with the address, which the server keeps locked for as long as it runs.
"""

import fcntl
import hashlib
import os
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import platformdirs

from turnkeeper_cli.failures import Exit, Failure

_SERVER_FILE = "server.json"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OPENSSL_NO_CHECK_TIME = 0x200000
_NO_SERVER = (
    "no Turnkeeper server is running on this machine",
    "Start one with `turnkeeper serve`, or set TURNKEEPER_URL.",
    Exit.NO_SERVER,
)


class Stopped(Failure):
    """A server has run on this machine, so it may be back in a moment."""


class LocalServer(msgspec.Struct):
    """A running server's note. `certificate` is the one that it serves TLS with.

    `private` are its files outside the data folder, for a harness on this machine to hide too.
    """

    url: str
    data: str
    pid: int
    certificate: str | None = None
    private: tuple[str, ...] = ()

    @property
    def tls(self) -> ssl.SSLContext | None:
        """Trusts that one certificate, which names a public host and not this address."""
        if self.certificate is None:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _OPENSSL_NO_CHECK_TIME
        context.load_verify_locations(cadata=self.certificate)
        return context


def data_folder() -> Path:
    return Path(os.environ.get("TURNKEEPER_DATA") or platformdirs.user_data_path("turnkeeper"))


def local_data_folder() -> Path:
    """The running local server's, or else the one that `serve` would use."""
    server = _local_server()
    return Path(server.data) if server else data_folder()


@contextmanager
def advertised(server: LocalServer) -> Iterator[None]:
    """Leave a note in the data folder, and one where commands look if they aren't told of it.

    A locked note means that the server runs, which inside a sandbox no process id would tell.
    One that is left behind means that it may be restarting.
    """
    name = hashlib.sha256(os.fsencode(server.data)).hexdigest()[:16]
    with ExitStack() as notes:
        for file in (Path(server.data, _SERVER_FILE), _registry() / f"{name}.json"):
            # A service account may have no home. Its clients are given the address instead.
            with suppress(OSError):
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                note = notes.enter_context(file.open("wb", buffering=0))
                note.write(msgspec.json.encode(server))
                fcntl.flock(note, fcntl.LOCK_EX)
        yield


def server_url() -> str:
    if url := os.environ.get("TURNKEEPER_URL", "").strip():
        return checked_url(url, "TURNKEEPER_URL")
    if server := _local_server():
        return server.url
    raise (Stopped if _has_stopped() else Failure)(*_NO_SERVER)


def own_token() -> str | None:
    token = os.environ.get("TURNKEEPER_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure("TURNKEEPER_TOKEN holds characters that no token has", "", Exit.NO_ACCESS)
    return token or None


def token_for(url: str) -> str:
    """The admin token is lent only to a person, and only for the server that wrote it."""
    if token := own_token():
        return token
    advice = "Set TURNKEEPER_TOKEN. An admin makes one with `turnkeeper token create`."
    if os.environ.get("TURNKEEPER_AGENT"):
        raise Failure("an agent isn't given the admin token", advice, Exit.NO_ACCESS)
    # Only the note in the data folder vouches for the address, since no agent can write that one.
    if (found := _server_at(url)) and found == server_on(Path(found.data)):
        with suppress(OSError):
            return Path(found.data, "admin.token").read_text().strip()
    if is_this_machine(url) and _has_stopped():
        raise Stopped(*_NO_SERVER)
    raise Failure(f"there is no token for {url}", advice, Exit.NO_ACCESS)


def tls_for(url: str) -> ssl.SSLContext | None:
    """None leaves it to the system's certificates."""
    server = _server_at(url) if url.startswith("wss:") else None
    return server.tls if server else None


def is_this_machine(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK or _server_at(url) is not None


def server_on(data: Path) -> LocalServer | None:
    return next(iter(_running([data / _SERVER_FILE])), None)


def local_servers() -> list[LocalServer]:
    return _running([data_folder() / _SERVER_FILE, *sorted(_registry().glob("*.json"))])


def _has_stopped() -> bool:
    notes = [data_folder() / _SERVER_FILE]
    if not os.environ.get("TURNKEEPER_DATA"):
        notes += _registry().glob("*.json")
    return any(map(os.path.exists, notes)) and not _running(notes)


def _server_at(url: str) -> LocalServer | None:
    url = url.replace("//localhost:", "//127.0.0.1:")
    return next((each for each in local_servers() if each.url == url), None)


def _local_server() -> LocalServer | None:
    servers = _running([data_folder() / _SERVER_FILE])
    if not servers and not os.environ.get("TURNKEEPER_DATA"):
        servers = local_servers()
    if len(servers) > 1:
        folders = ", ".join(server.data for server in servers)
        advice = "Set TURNKEEPER_DATA to the one that you mean."
        raise Failure(f"several servers are running, on {folders}", advice, Exit.USAGE)
    return servers[0] if servers else None


def _running(notes: list[Path]) -> list[LocalServer]:
    servers = []
    for file in notes:
        with suppress(OSError, msgspec.DecodeError), file.open("rb") as note:
            try:
                fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                servers.append(msgspec.json.decode(note.read(), type=LocalServer))
    return servers


def _registry() -> Path:
    return platformdirs.user_state_path("turnkeeper") / "servers"


def checked_url(url: str, source: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("ws", "wss") and parts.hostname and parts.port != 0:
            return url if parts.path.strip("/") else parts._replace(path="/rpc").geturl()
    advice = "It should look like ws://127.0.0.1:7420/rpc."
    raise Failure(f"{source} is {url!r}, which is no websocket address", advice, Exit.USAGE)
