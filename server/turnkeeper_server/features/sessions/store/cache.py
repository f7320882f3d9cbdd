"""The sessions that a node keeps in memory."""

from collections import OrderedDict

from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.features.sessions.model import SessionRecord

_CAPACITY = 128 * MIB
_SESSION_OVERHEAD = 4 * KIB
_ENTRY_OVERHEAD = 512


class SessionsChanged(Notice, frozen=True):
    """By id, all who could see each session before or after. None if only its log has grown."""

    readers: dict[str, set[str] | None]


class SessionCache(Cache):
    """Drops the least recently used sessions to stay within an estimated size."""

    def __init__(self, notices: NoticeBus, capacity: int = _CAPACITY) -> None:
        self._capacity = capacity
        super().__init__(notices)
        notices.on(SessionsChanged, self._drop_changed)

    def clear(self) -> None:
        self._room = self._capacity
        self._records: OrderedDict[str, tuple[SessionRecord, int]] = OrderedDict()

    def get(self, session_id: str) -> SessionRecord | None:
        if not (found := self._records.get(session_id)):
            return None
        self._records.move_to_end(session_id)
        return found[0]

    def put(self, record: SessionRecord) -> None:
        self.drop(record.session.id)
        entries, weight = record.session.entries, record.session.weight
        size = _SESSION_OVERHEAD + _ENTRY_OVERHEAD * len(entries) + weight
        self._records[record.session.id] = record, size
        self._room -= size
        while self._room < 0:
            self.drop(next(iter(self._records)))

    def drop(self, session_id: str) -> None:
        if dropped := self._records.pop(session_id, None):
            self._room += dropped[1]

    def _drop_changed(self, changed: SessionsChanged) -> None:
        for session_id in changed.readers:
            self.drop(session_id)
