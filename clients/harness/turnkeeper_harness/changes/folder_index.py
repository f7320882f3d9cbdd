"""A folder's latest checkpoint in the database, and the way back to its earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import fsdecode, fsencode
from pathlib import Path
from typing import NamedTuple

import msgspec

from turnkeeper_harness.changes import files
from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.versions import Edit, Edits, Kind, Version, pack, unpack


class Summary(msgspec.Struct, array_like=True):
    """What tells, without its entries, that nothing in a directory has changed."""

    # Of its names and all their stamps. None if it must be looked at again.
    stamp: int | None
    rules_stamp: int
    # Of the project's index, if anything here is ignored that may come to be tracked.
    index_stamp: int | None
    subdirectories: list[bytes]
    count: int
    size: int


class Entry(NamedTuple):
    # Of what `lstat` says. None if the file may have changed again within one tick of the clock.
    stamp: int | None
    version: Version


@dataclass
class Update:
    """How a directory differs from the latest checkpoint."""

    path: str
    summary: Summary
    entries: dict[str, tuple[Entry | None, Entry | None]] = field(default_factory=dict)


_decode_summary = msgspec.msgpack.Decoder(Summary).decode
_AT_OR_UNDER = "folder = ?1 AND {0} >= ?2 AND {0} < ?3 AND ({0} = ?2 OR {0} >= ?4)"


class FolderIndex:
    def __init__(self, db: Connection, folder: Path) -> None:
        self._db = db
        self._folder = folder
        row = db.execute("SELECT id FROM folders WHERE path = ?", (bytes(folder),)).fetchone()
        self.id: int | None = row and row[0]

    def summaries(self) -> dict[str, Summary]:
        query = "SELECT path, summary FROM directories WHERE folder = ?"
        rows = self._db.execute(query, (self.id,)).fetchall()
        return {fsdecode(path): _decode_summary(summary) for path, summary in rows}

    def entries(self, directory: str) -> dict[str, Entry]:
        query = "SELECT name, stamp, version FROM entries WHERE folder = ? AND directory = ?"
        rows = self._db.execute(query, (self.id, fsencode(directory))).fetchall()
        return {fsdecode(name): Entry(stamp, _present(packed)) for name, stamp, packed in rows}

    def versions(self) -> Iterator[tuple[str, Version]]:
        query = "SELECT directory, name, version FROM entries WHERE folder = ?"
        for directory, name, packed in self._db.execute(query, (self.id,)).fetchall():
            yield files.join(fsdecode(directory), fsdecode(name)), _present(packed)

    def mark(self) -> int:
        """Stands for the latest checkpoint."""
        row = self._db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'history'").fetchone()
        return int(row[0]) if row else 0

    def apply(self, updates: list[Update]) -> None:
        """Make them the latest checkpoint. This belongs in a transaction."""
        has_history = self.id is not None
        if not has_history:
            added = self._db.execute(
                "INSERT INTO folders (path) VALUES (?)", (bytes(self._folder),)
            )
            self.id = added.lastrowid
        written, removed, replaced = [], [], []
        for update in updates:
            directory = fsencode(update.path)
            for name, (old, new) in update.entries.items():
                key, path = (self.id, directory, fsencode(name)), files.join(update.path, name)
                if new:
                    written.append((*key, new.stamp, pack(new.version)))
                else:
                    removed.append(key)
                before, after = (each.version if each else None for each in (old, new))
                if has_history and before != after:
                    replaced.append((self.id, fsencode(path), pack(before)))
                if before and before.is_directory and not (after and after.is_directory):
                    replaced += self._remove_directory(fsencode(path))
        summaries = (
            (self.id, fsencode(each.path), msgspec.msgpack.encode(each.summary)) for each in updates
        )
        run = self._db.execute_many
        run("INSERT OR REPLACE INTO directories VALUES (?, ?, ?)", summaries)
        run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", written)
        run("DELETE FROM entries WHERE folder = ? AND directory = ? AND name = ?", removed)
        run("INSERT INTO history (folder, path, before) VALUES (?, ?, ?)", replaced)

    def edits_since(self, mark: int) -> Edits:
        query = "SELECT path, before FROM history WHERE folder = ? AND id > ? ORDER BY id DESC"
        earliest = dict(self._db.execute(query, (self.id, mark)).fetchall())
        before = {fsdecode(path): unpack(packed) for path, packed in earliest.items()}
        after = {path: self._version(path) for path in before}
        edits = {path: Edit(_seen(before, path), _seen(after, path)) for path in before}
        return {path: edit for path, edit in edits.items() if edit.before != edit.after}

    def _version(self, path: str) -> Version | None:
        directory, _, name = fsencode(path).rpartition(b"/")
        query = "SELECT version FROM entries WHERE folder = ? AND directory = ? AND name = ?"
        row = self._db.execute(query, (self.id, directory, name)).fetchone()
        return unpack(row and row[0])

    def _remove_directory(self, path: bytes) -> list[tuple[int | None, bytes, bytes | None]]:
        # The digit 0 is the byte that follows the slash.
        bounds = self.id, path, path + b"0", path + b"/"
        within = f"FROM entries WHERE {_AT_OR_UNDER.format('directory')}"
        rows = self._db.execute(f"SELECT directory, name, version {within}", bounds).fetchall()
        self._db.execute(f"DELETE {within}", bounds)
        self._db.execute(f"DELETE FROM directories WHERE {_AT_OR_UNDER.format('path')}", bounds)
        return [(self.id, b"%s/%s" % (directory, name), packed) for directory, name, packed in rows]


def _present(packed: bytes) -> Version:
    version = unpack(packed)
    assert version
    return version


def _seen(versions: dict[str, Version | None], path: str) -> Version | None:
    """In a directory that wasn't looked into, a file may have been there all the same."""
    if version := versions[path]:
        return version
    above = filter(None, map(versions.get, files.parents(path)))
    closed = (each for each in above if each.is_ignored or each.kind == Kind.UNREADABLE)
    return next(closed, None)
