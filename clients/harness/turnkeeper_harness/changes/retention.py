"""Drops checkpoints, and gives their space back. This needs the store to itself."""

from turnkeeper_harness.changes.actions import EXPIRED, Actions
from turnkeeper_harness.changes.database import Connection

_SWEEP = (
    "DELETE FROM folders WHERE path NOT IN (SELECT folder FROM actions WHERE state != 'expired')",
    """DELETE FROM history WHERE id IN (
        SELECT history.id FROM history JOIN (
            SELECT folders.id, min(mark) AS mark FROM folders LEFT JOIN actions
            ON actions.folder = folders.path AND state != 'expired' GROUP BY folders.id
        ) AS oldest ON oldest.id = history.folder WHERE mark IS NULL OR history.id <= mark)""",
    # A session's total goes with the last of its actions.
    f"""UPDATE actions SET error = '{EXPIRED}' WHERE state = 'expired' AND error IS NULL
        AND session NOT IN (SELECT session FROM actions WHERE state != 'expired')
        AND session IN (SELECT owner FROM edits)""",
    """DELETE FROM edits WHERE owner NOT IN (
        SELECT id FROM actions WHERE state != 'expired'
        UNION SELECT session FROM actions WHERE state != 'expired')""",
    """DELETE FROM contents WHERE rowid IN (SELECT rowid FROM contents WHERE digest NOT IN (
        SELECT substr(version, 4) FROM entries
        UNION SELECT substr(before, 4) FROM history WHERE before NOT NULL
        UNION SELECT substr(before, 4) FROM edits WHERE before NOT NULL
        UNION SELECT substr(after, 4) FROM edits WHERE after NOT NULL))""",
)
# So that the next turn doesn't call for all this again.
_SHARE_OF_CAP = 0.9


def forget_session(db: Connection, session: str) -> None:
    """An undo that has yet to be rolled back stays, since its files are half changed."""
    with db.transaction():
        condition = "session = ? AND NOT (is_undo AND state = 'open')"
        db.execute(f"DELETE FROM actions WHERE {condition}", (session,))


def trim(db: Connection, cap: int) -> None:
    """Drop what nothing refers to, and then the oldest actions while the store is over its cap."""
    _sweep(db)
    wanted = cap * _SHARE_OF_CAP if db.size() > cap else cap
    actions = Actions(db)
    while db.size() > wanted and (closed := actions.where("state = 'closed'")):
        with db.transaction():
            for each in closed[: len(closed) // 10 + 1]:
                actions.update(each, state="expired")
        _sweep(db)
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _sweep(db: Connection) -> None:
    with db.transaction():
        for statement in _SWEEP:
            db.execute(statement)
