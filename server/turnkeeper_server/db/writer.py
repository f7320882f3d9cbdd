"""The server's end of the process that writes to SQLite."""

import asyncio
import marshal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import cast

import anyio

from turnkeeper_server.db import writer_process
from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError
from turnkeeper_server.db.sqlite_connection import Statement

_ERRORS = {each.__name__: each for each in (Conflict, DiskFull, StorageError)}
_PACKAGES = Path(__file__).parents[2]
_START = (
    "import sys; sys.path.append(sys.argv[1]);"
    f"from {writer_process.__name__} import main; main(sys.argv[2])"
)


class Writer(asyncio.Protocol):
    """Scripts run in the order sent. If it has `ended`, nobody knows whether the last one did."""

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._unanswered: deque[asyncio.Future[None]] = deque()
        self._received = b""

    @classmethod
    @asynccontextmanager
    async def started(cls, file: Path, locks: Sequence[int]) -> AsyncIterator["Writer"]:
        """The process holds `locks` too, so that no new server starts while it can still write."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-S", "-c", _START, str(_PACKAGES), str(file)],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                pass_fds=locks,
                start_new_session=True,  # Out of Ctrl-C's reach, even as it starts.
            )
        transport, writer = await asyncio.get_running_loop().create_connection(cls, sock=ours)
        try:
            yield writer
        finally:
            transport.abort()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(process.wait)

    def send(self, script: list[Statement], *, keeps_reserve: bool) -> asyncio.Future[None]:
        """The future is done once the script is on disk."""
        if self.ended.is_set():
            raise _gone()
        body = marshal.dumps((script, keeps_reserve))
        self._transport.writelines((len(body).to_bytes(writer_process.LENGTH_BYTES), body))
        self._unanswered.append(written := self._loop.create_future())
        return written

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *answers, self._received = (self._received + data).split(b"\n")
        for answer in answers:
            self._answer(_error_in(answer.decode()) if answer else None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()
        while self._unanswered:
            self._answer(_gone())

    def _answer(self, error: Exception | None) -> None:
        written = self._unanswered.popleft()
        if written.cancelled():
            return
        if error:
            written.set_exception(error)
        else:
            written.set_result(None)


def _error_in(answer: str) -> Exception:
    name, _, message = answer.partition(" ")
    return _ERRORS[name](message) if name in _ERRORS else ValueError(f"SQLite refused: {answer}")


def _gone() -> StorageError:
    return StorageError("the process that writes to the database has ended")
