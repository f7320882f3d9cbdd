"""Sessions, their actions and their logs in a transaction."""

from collections.abc import Iterable

from msgspec.structs import replace

from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.questions import Answer
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_server.db.sql import Writes
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.receipts import ReceiptStore
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.access.store.holdings import Holdings, HoldingStore
from turnkeeper_server.features.sessions.model import (
    ActionRecord,
    Content,
    Entry,
    FileRow,
    LogRow,
    Session,
    SessionRecord,
    action_record,
)
from turnkeeper_server.features.sessions.store import action_queries, queries
from turnkeeper_server.features.sessions.store.cache import SessionCache, SessionsChanged
from turnkeeper_server.features.sessions.store.writes import SessionChanges, write_changes

ANY_SESSION: Key = ("sessions", "")

_BLOCK_BYTES = 64 * KIB


class SessionStore(Store):
    """Change it through `SessionService`, which also tells whoever should know."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self.changes = SessionChanges()
        self._cache = tx.caches[SessionCache]
        self._read = tx.database.read
        self._loaded: dict[str, SessionRecord] = {}
        self._claims: list[Key] = []
        # Viewers are served from the cache, so it takes no change before that is on disk.
        previous = tx.previous(SessionStore)
        self._unwritten = previous._loaded if previous else {}
        self._deleted_before = previous.changes.deleted if previous else set()

    async def get(self, session_id: str) -> SessionRecord | None:
        self.tx.read_set.add(("session", session_id))
        if session_id in self.changes.deleted or session_id in self._deleted_before:
            return None
        record = (
            self._loaded.get(session_id)
            or self._unwritten.get(session_id)
            or self._cache.get(session_id)
        )
        if record is None and (record := await self._read(queries.session, session_id)):
            self._cache.put(record)
        if record:
            self._loaded[session_id] = record
        return record

    def loaded(self, session_id: str) -> SessionRecord:
        """The latest state of a session that this transaction has already read."""
        return self._loaded[session_id]

    def save(self, session: Session) -> None:
        changes = self.edit().changes
        old = self._loaded.get(session.id) or SessionRecord(session, version=0)
        if old.version == 0 or not session.is_shared_as(old.session):
            changes.former_readers.setdefault(session.id, old.session.readers)
        version = old.version + (session.id not in changes.sessions)
        record = replace(old, session=session, version=version)
        if old.version == 0 and not session.run:
            self.tx[HoldingStore].add(session.owner, Holdings(sessions=1))
        self._loaded[session.id] = changes.sessions[session.id] = record

    async def delete(self, session: Session) -> None:
        size = sum((await self.file_weights(session.id)).values())
        size += _in_blocks(self._loaded[session.id].log_bytes)
        gone = Holdings(sessions=0 if session.run else -1, stored_bytes=-size)
        self.tx[HoldingStore].add(session.owner, gone)
        self.save(session)  # So that the deletion is checked against the row's version.
        self.changes.deleted.add(session.id)

    def append_log(self, rows: list[LogRow]) -> None:
        """The session's row stays as it is: the log's own key catches a competing writer."""
        self.edit().changes.log += rows
        record = self._loaded[rows[0].session_id]
        updates, at_start = record.turn_updates, record.log_bytes_at_start
        for row in rows:
            if row.kind == "started":
                updates, at_start = 0, row.running_bytes
            updates = row.update_number or updates
        self._loaded[record.session.id] = SessionRecord(
            record.session, record.version, row.seq, updates, row.running_bytes, at_start
        )
        if grown := _in_blocks(row.running_bytes) - _in_blocks(record.log_bytes):
            self.tx[HoldingStore].add(record.session.owner, Holdings(stored_bytes=grown))

    def add_file(self, session: Session, row: FileRow) -> None:
        self.save(session)  # So that another node's upload or deletion conflicts.
        self.changes.files.append(row)
        self.tx[HoldingStore].add(session.owner, Holdings(stored_bytes=row.weight))

    async def file_weights(self, session_id: str) -> dict[str, int]:
        unsaved = {f.uri: f.weight for f in self.changes.files if f.session_id == session_id}
        return unsaved | await self._read(queries.file_weights, session_id)

    def claim(self, name: str) -> None:
        """For what is made if it is absent. Of two nodes that claim it, one decides again."""
        self._claims.append(key := ("session claim", name))
        self.tx.read_set.add(key)

    def note_queued(self, session_id: str, entry: Entry, seq: int) -> None:
        """`seq` is that of the log entry that queues it."""
        self.changes.queued[entry.action_id] = session_id, entry
        self.tx[ReceiptStore].point_to(entry.action_id, session_id, seq)

    async def action(self, action_id: str) -> ActionRecord | None:
        if changed := self.changes.actions.get(action_id):
            return changed
        queued = self.changes.queued.get(action_id)
        return (
            action_record(*queued) if queued else await self._read(action_queries.action, action_id)
        )

    def amend(self, record: ActionRecord) -> None:
        """Change an action that has ended, together with something else of its session."""
        self.edit().changes.actions[record.action_id] = record

    async def content(self, action_id: str) -> Content:
        if edit := self.changes.edits.get(action_id):
            return edit.content
        queued = self.changes.queued.get(action_id)
        return queued[1].content if queued else await self._read(action_queries.content, action_id)

    async def last_update_at(self, session_id: str) -> int:
        if any(row.session_id == session_id and row.update_number for row in self.changes.log):
            return self.tx.now
        return await self._read(queries.last_update_at, session_id)

    async def answer(self, session_id: str, request_id: str) -> Answer | None:
        changed = self.changes.answers.get((session_id, request_id))
        return changed or await self._read(queries.answer, session_id, request_id)

    async def config_options(self, session_id: str) -> list[JsonObject]:
        if session_id in self.changes.config_options:
            return self.changes.config_options[session_id]
        return await self._read(queries.config_options, session_id)

    async def write(self, db: Writes) -> None:
        await write_changes(db, self.changes)

    def update_cache(self) -> None:
        for record in self._loaded.values():
            self._cache.put(record)
        for session_id in self.changes.deleted:
            self._cache.drop(session_id)

    def write_set(self) -> Iterable[Key]:
        yield from self._claims
        yield from (("session", each) for each in (*self.changes.sessions, *self._appended_to()))
        if self.changes.sessions:
            yield ANY_SESSION

    def invalidation(self) -> Notice | None:
        readers: dict[str, set[str] | None] = dict.fromkeys(self._appended_to())
        for session_id, record in self.changes.sessions.items():
            former = self.changes.former_readers.get(session_id, ())
            readers[session_id] = record.session.readers.union(former)
        return SessionsChanged(readers) if readers else None

    def _appended_to(self) -> set[str]:
        return {row.session_id for row in self.changes.log}.union(self.changes.config_options)


def _in_blocks(log_bytes: int) -> int:
    """What a log counts towards its owner's share. So few commits have to write that."""
    return log_bytes - log_bytes % _BLOCK_BYTES
