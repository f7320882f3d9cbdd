"""The stored record of each turn and undo, and of what it changed."""

import time
from dataclasses import dataclass, field, fields
from os import fsdecode, fsencode
from pathlib import Path
from typing import Literal

from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.versions import Edit, Edits, pack, unpack

EXPIRED = "its checkpoint has expired, to keep within `checkpoint_megabytes`"


@dataclass
class Action:
    id: str
    session: str
    folder: Path
    # The harness process that began it.
    process: str
    is_undo: bool = False
    state: Literal["open", "closed", "expired"] = "open"
    began_ns: int = field(default_factory=time.time_ns)
    ended_ns: int | None = None
    # A turn's opening checkpoint. Without that or an error, the agent was never given the turn.
    mark: int | None = None
    overlapped: bool = False
    # Why it isn't known what it changed.
    error: str | None = None
    # Whether its process ended before it did.
    was_cut_off: bool = False
    # False once the session has a new worktree.
    in_total: bool = True
    # An undo's `JobResult`.
    answer: bytes | None = None

    @property
    def why_missing(self) -> str | None:
        return self.error or (EXPIRED if self.state == "expired" else None)


_COLUMNS = [each.name for each in fields(Action)]


class Actions:
    """Reads and writes these records. The caller puts what belongs together in a transaction."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, session: str, action_id: str) -> Action | None:
        return next(iter(self.where("id = ? AND session = ?", action_id, session)), None)

    def open(self) -> list[Action]:
        return self.where("state = 'open'")

    def in_total(self, session: str) -> list[Action]:
        return self.where("session = ? AND in_total", session)

    def gap_in_total(self, session: str) -> str | None:
        """Why the session's total may be incomplete."""
        condition = "session = ? AND in_total AND error NOT NULL"
        first = next(iter(self.where(condition, session, limit=1)), None)
        return f"not all that a turn changed is known: {first.error}" if first else None

    def where(self, condition: str, *values: object, limit: int = -1) -> list[Action]:
        """Oldest first."""
        query = f"SELECT {', '.join(_COLUMNS)} FROM actions WHERE {condition} ORDER BY number"
        rows = self._db.execute(f"{query} LIMIT {limit}", values).fetchall()
        return [Action(row[0], row[1], Path(fsdecode(row[2])), *row[3:]) for row in rows]

    def add(self, action: Action) -> None:
        """A server that went back to a backup may send an id again."""
        values = [bytes(each) if isinstance(each, Path) else each for each in vars(action).values()]
        marks = ", ".join("?" * len(values))
        self._db.execute(
            f"INSERT OR REPLACE INTO actions ({', '.join(_COLUMNS)}) VALUES ({marks})", values
        )
        self._db.execute("DELETE FROM edits WHERE owner = ?", (action.id,))

    def update(self, action: Action, **changes: object) -> None:
        settings = ", ".join(f"{name} = ?" for name in changes)
        self._db.execute(
            f"UPDATE actions SET {settings} WHERE id = ?", (*changes.values(), action.id)
        )

    def close(self, action: Action, **changes: object) -> None:
        self.update(action, state="closed", ended_ns=time.time_ns(), **changes)

    def remove(self, action_id: str) -> None:
        self._db.execute("DELETE FROM actions WHERE id = ?", (action_id,))
        self._db.execute("DELETE FROM edits WHERE owner = ?", (action_id,))

    def edits(self, owner: str) -> Edits:
        """An action's by its id, or a session's total by the session's."""
        query = "SELECT path, before, after FROM edits WHERE owner = ?"
        rows = self._db.execute(query, (owner,)).fetchall()
        return {fsdecode(path): Edit(unpack(old), unpack(new)) for path, old, new in rows}

    def put_edits(self, owner: str, edits: Edits) -> None:
        """One that changes nothing removes its path."""
        rows = [(owner, fsencode(path), *map(pack, edit)) for path, edit in edits.items()]
        put = "INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?)"
        self._db.execute_many(put, (each for each in rows if each[2] != each[3]))
        remove = "DELETE FROM edits WHERE owner = ? AND path = ?"
        self._db.execute_many(remove, (each[:2] for each in rows if each[2] == each[3]))

    def restart_total(self, session: str) -> None:
        self._db.execute("UPDATE actions SET in_total = 0 WHERE session = ?", (session,))
        self._db.execute("DELETE FROM edits WHERE owner = ?", (session,))
