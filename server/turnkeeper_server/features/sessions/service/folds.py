"""Gives turns' folds to readers, and stores those of finished turns when the server is quiet."""

from collections.abc import Awaitable, Callable

import msgspec

from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_protocol.log import LogEntry, StartLogged
from turnkeeper_protocol.wire import encode
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.pacing import Lane
from turnkeeper_server.features.sessions.model import SessionRecord
from turnkeeper_server.features.sessions.rules import access
from turnkeeper_server.features.sessions.rules.folding import Folding
from turnkeeper_server.features.sessions.service.log_follower import LogFollower
from turnkeeper_server.features.sessions.store import action_queries, folds, queries
from turnkeeper_server.features.sessions.store.folds import FoldRow, WholeTurn
from turnkeeper_server.features.sessions.store.queries import LogRange

Pace = Callable[[], Awaitable[None]]

_ENTRIES_A_PIECE = 500
_TURNS_A_WRITE = 50
_BYTES_A_WRITE = 128 * KIB
_FOLDINGS_KEPT = 8

_decode_entry = msgspec.json.Decoder(LogEntry).decode


class Folds(LogFollower):
    """A reader folds a turn itself until that turn's fold is stored."""

    def __init__(self, committer: Committer) -> None:
        super().__init__(committer, "folding")
        self._database = committer.database
        # By session, how far a long turn was folded when it was last read. The oldest is first.
        self._kept: dict[str, Folding] = {}

    async def leading(
        self, record: SessionRecord, starts: list[StartLogged], pace: Pace
    ) -> list[WholeTurn]:
        """One or more of the first turns, as they stood at the record's `last_seq`."""
        session_id, start = record.session.id, starts[0]
        if stored := await self._database.read(folds.leading, session_id, starts, record.last_seq):
            return stored
        action, content = await self._database.read(
            action_queries.action_with_content, str(start.request_id)
        )
        if action is None:
            raise access.unseen(session_id)
        end = min(action.finished_seq or record.last_seq, record.last_seq)
        folding = await self._fold(session_id, start, end, pace)
        if end - start.seq > _ENTRIES_A_PIECE:
            self._keep(session_id, folding)
        return [WholeTurn(start, action, content, folding.fold(content.weight))]

    async def sessions_behind(self) -> list[str]:
        return await self._database.read(folds.sessions_behind)

    async def step(self, session_id: str, lane: Lane) -> bool:
        turns = await self._database.read(folds.unfolded, session_id, _TURNS_A_WRITE)
        rows, size = list[FoldRow](), 0
        for start, end in turns:
            content = await self._database.read(action_queries.content, str(start.request_id))
            folding = await self._fold(session_id, start, end, lane.pace)
            rows.append(FoldRow(session_id, start.seq, end, encode(folding.fold(content.weight))))
            if (size := size + len(rows[-1].document)) > _BYTES_A_WRITE:
                break
        if rows:
            await self._database.write(folds.write, rows)
        else:
            self._kept.pop(session_id, None)  # The session may have been deleted.
        return len(rows) == _TURNS_A_WRITE or len(rows) < len(turns)

    async def _fold(self, session_id: str, start: StartLogged, end: int, pace: Pace) -> Folding:
        kept = self._kept.get(session_id)
        can_go_on = kept and kept.start == start and kept.seq <= end
        folding = self._kept.pop(session_id) if can_go_on else Folding(start)
        while folding.seq < end:
            within = LogRange(session_id, folding.seq, end + 1, _ENTRIES_A_PIECE)
            # Past the cut only what people said is read, since the updates would be dropped.
            page = await self._database.read(queries.log_page, within, MIB, folding.is_truncated)
            if not page:
                break
            await pace()
            for body in page:
                folding.take(_decode_entry(body), len(body))
        return folding

    def _keep(self, session_id: str, folding: Folding) -> None:
        """Of a session's turns the newest is kept, since it may still be running."""
        other = self._kept.pop(session_id, folding)
        self._kept[session_id] = max(other, folding, key=lambda each: each.seq)
        if len(self._kept) > _FOLDINGS_KEPT:
            del self._kept[next(iter(self._kept))]
