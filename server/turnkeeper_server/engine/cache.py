"""Committed state that is kept in memory. Any of it may be dropped between two commits."""

from collections import OrderedDict

from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.sessions.model import total_weight
from turnkeeper_server.features.sessions.rules.slots import HarnessSlots
from turnkeeper_server.features.tasks.rules.task_queue import TaskQueue
from turnkeeper_server.store.changes import SessionRecord

SESSION_CACHE_BYTES = 128 * MIB
_SESSION_OVERHEAD = 4 * KIB
_ENTRY_OVERHEAD = 512


class SessionCache:
    """Drops the least recently used sessions to stay within an estimated size."""

    def __init__(self, capacity: int = SESSION_CACHE_BYTES) -> None:
        self._room = capacity
        self._records: OrderedDict[str, tuple[SessionRecord, int]] = OrderedDict()

    def get(self, session_id: str) -> SessionRecord | None:
        if session_id not in self._records:
            return None
        self._records.move_to_end(session_id)
        return self._records[session_id][0]

    def put(self, record: SessionRecord) -> None:
        self.drop(record.session.id)
        entries = record.session.entries.values()
        size = _SESSION_OVERHEAD + _ENTRY_OVERHEAD * len(entries) + total_weight(entries)
        self._records[record.session.id] = record, size
        self._room -= size
        while self._room < 0:
            self.drop(next(iter(self._records)))

    def drop(self, session_id: str) -> None:
        if session_id in self._records:
            self._room += self._records.pop(session_id)[1]


class Cache:
    """Identities and harnesses are as many as admins have made, so they need no eviction."""

    def __init__(self) -> None:
        # While the server is stopping, no harness has room for another turn.
        self.draining = False
        self.clear()

    def clear(self) -> None:
        self.sessions = SessionCache()
        self.drop_names()
        self.drop_working_state()

    def drop_names(self) -> None:
        self.identities: dict[str, Identity] = {}
        self.harnesses: dict[str, HarnessRecord] | None = None
        self.pools: dict[str, HarnessSlots] = {}

    def drop_working_state(self) -> None:
        """Only transactions look at this. They change it in place, so a failure must drop it."""
        self.pools = {}
        self.board: TaskQueue | None = None
