"""The SQLite file that holds the checkpoints, and the contents of files in it. All of it blocks."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnkeeper_harness.changes.files import File
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.changes.versions import Version
from turnkeeper_protocol.limits import MIB

# A later format gets another file, so that an older process can go on beside a newer one.
_FILE = "checkpoints-1.db"
_BUSY_S = 60
_BATCH_BYTES = 4 * MIB


class Connection:
    """Used by one thread at a time. Statements outside a transaction commit by themselves."""

    def __init__(self, file: Path) -> None:
        self._sql = sqlite3.connect(file, _BUSY_S, isolation_level=None, check_same_thread=False)
        self.execute, self.execute_many = self._sql.execute, self._sql.executemany
        self.close = self._sql.close
        self._unwritten: dict[bytes, bytes] = {}
        self._unwritten_bytes = 0

    def set_up(self) -> None:
        self._sql.executescript(
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            f"PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = {4 * MIB};"
            f"BEGIN; {Path(__file__).with_name('schema.sql').read_text()} COMMIT;"
        )

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """Any commit survives a kill. A `durable` one also survives a loss of power."""
        self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.execute("BEGIN IMMEDIATE")
        with self._sql:
            yield
            self.execute_many(
                "INSERT OR IGNORE INTO contents VALUES (?, ?)", self._unwritten.items()
            )
        self.drop_unwritten()

    def drop_unwritten(self) -> None:
        self._unwritten, self._unwritten_bytes = {}, 0

    def keep(self, file: File) -> Version:
        """Its content is stored by the next transaction, if not before."""
        version = Version.of(file)
        known = "SELECT 1 FROM contents WHERE digest = ?"
        if file.data is not None and not self.execute(known, (version.digest,)).fetchone():
            self._unwritten[version.digest] = packed = zlib.compress(file.data, 1)
            self._unwritten_bytes += len(packed)
            if self._unwritten_bytes > _BATCH_BYTES and not self._sql.in_transaction:
                with self.transaction():
                    pass
        return version

    def content(self, version: Version) -> bytes:
        if packed := self._unwritten.get(version.digest):
            return zlib.decompress(packed)
        found = self.execute("SELECT data FROM contents WHERE digest = ?", (version.digest,))
        return zlib.decompress(found.fetchone()[0])

    def file(self, version: Version) -> File:
        return File(version.mode, self.content(version) if version.has_content else None)

    def size(self) -> int:
        pages, page_bytes = (
            self.execute(f"PRAGMA {each}").fetchone()[0] for each in ("page_count", "page_size")
        )
        return int(pages * page_bytes)


class Database:
    """Lends connections to worker threads."""

    def __init__(self, private: PrivateFolder) -> None:
        self._private = private
        self._idle: list[Connection] = []

    @contextmanager
    def connection(self, *, exclusive: bool = False) -> Iterator[Connection]:
        """Only with an `exclusive` one may contents be dropped, since others count on them."""
        self._private.claim()
        with self._private.lock("store", exclusive=exclusive):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = Connection(self._private.path / _FILE)
                # SQLite doesn't wait for others while it changes the journal's mode.
                with self._private.lock("connecting"):
                    connection.set_up()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            connection.drop_unwritten()
            self._idle.append(connection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
