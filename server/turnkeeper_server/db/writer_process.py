"""The process that writes to SQLite. A thread would wait for the GIL after each statement.

It runs each script from its socket as one transaction, and answers with a line. That is empty after
a commit, and otherwise has an error's name and message. It ends when the socket closes.
"""

import marshal
import os
import signal
import sqlite3
import sys
import time
from contextlib import suppress

from turnkeeper_server.db import disk_space
from turnkeeper_server.db.errors import DiskFull
from turnkeeper_server.db.sqlite_connection import Statement, connect, execute, transaction

LENGTH_BYTES = 8

_PLENTY_BYTES = 2**30
_PLENTY_LASTS_S = 0.25


class _Scripts:
    def __init__(self, db: sqlite3.Connection, file: str) -> None:
        self._db = db
        self._file = file
        self._has_room_until = 0.0

    def run(self, statements: list[Statement], keeps_reserve: bool) -> str:
        """Return the answer."""
        try:
            with transaction(self._db, "BEGIN IMMEDIATE"):
                for statement in statements:
                    execute(self._db, statement)
                if keeps_reserve:
                    self._require_room()
        except Exception as error:
            return " ".join([type(error).__name__, *str(error).split()])
        return ""

    def _require_room(self) -> None:
        if (now := time.monotonic()) >= self._has_room_until:
            [in_use] = self._db.execute(disk_space.BYTES_IN_USE).fetchone()
            spare = disk_space.spare_bytes(self._file, in_use)
            if spare < 0:
                raise DiskFull("the disk is full")
            if spare > _PLENTY_BYTES:
                self._has_room_until = now + _PLENTY_LASTS_S


def main(file: str) -> None:
    # A server that is told to stop has yet to store how its turns end.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    receive, answers = sys.stdin.buffer.read, open(1, "wb", buffering=0)  # noqa: SIM115
    scripts = _Scripts(connect(file), file)
    with suppress(EOFError, ConnectionError):
        while size := int.from_bytes(receive(LENGTH_BYTES)):
            answers.write(f"{scripts.run(*marshal.loads(receive(size)))}\n".encode())
    # Closing would fold the WAL into the file, which someone may be copying after a crash.
    os._exit(0)
