"""Finds a turn's reply in the log, including the part that isn't committed yet."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing

import msgspec

from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.log import LogEntry
from turnkeeper_server.db.database import Reads
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.model import LogRow
from turnkeeper_server.features.sessions.rules.replies import LastReply, ReplyReader
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.cache import SessionCache
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotCache

_ENTRIES_A_PAGE = 200
_REPLIES_KEPT = 32

_decode_entry = msgspec.json.Decoder(LogEntry).decode


class _LongReplies(Cache):
    """By session and `seq`, the reply as far as that entry. It can never become stale."""

    def clear(self) -> None:
        self.by_place: dict[tuple[str, int], LastReply] = {}


async def read_ahead(committer: Committer, harness: str, action_id: str) -> None:
    """The commit that ends a run's round needs its reply, and mustn't wait to read a long one."""
    caches = committer.caches
    slots = caches[SlotCache].by_harness.get(harness)
    slot = slots.taken.get(action_id) if slots else None
    record = caches[SessionCache].get(slot.session_id or "") if slot else None
    if record and record.session.run and record.turn_updates > _ENTRIES_A_PAGE:
        place = record.session.id, record.last_seq
        async with (lane := committer.pacer.lane(harness, "replies")):
            reply = await read_reply(committer.database, *place, ReplyReader(), lane.pace)
        kept = caches[_LongReplies].by_place
        kept[place] = reply
        if len(kept) > _REPLIES_KEPT:
            del kept[next(iter(kept))]


async def reply_through(tx: Transaction, session_id: str, seq: int) -> LastReply:
    """The reply of the last turn that started before `seq`, as far as it had got by then."""
    reader, kept = ReplyReader(), tx.caches[_LongReplies].by_place
    unsaved = tx[SessionStore].changes.log
    async with aclosing(entries_back_from(tx.database, session_id, seq, unsaved)) as entries:
        async for entry, size in entries:
            if reader.is_empty and (known := kept.get((session_id, entry.seq))):
                return known
            if not reader.take(entry, size):
                break
    return reader.reply()


async def read_reply(
    database: Reads,
    session_id: str,
    seq: int,
    reader: ReplyReader,
    pace: Callable[[], Awaitable[None]],
) -> LastReply:
    """Likewise outside a transaction, where it gives way to other work."""
    async with aclosing(entries_back_from(database, session_id, seq, ())) as entries:
        async for entry, size in entries:
            await pace()
            if not reader.take(entry, size):
                break
    return reader.reply()


async def entries_back_from(
    database: Reads, session_id: str, seq: int, unsaved: Sequence[LogRow]
) -> AsyncGenerator[tuple[LogEntry, int], None]:
    """Each with its size in bytes, from `seq` towards the start."""
    page = [row.body for row in unsaved if row.session_id == session_id and row.seq <= seq]
    while True:
        for body in reversed(page):
            yield _decode_entry(body), len(body)
        seq -= len(page)
        within = queries.LogRange(session_id, 0, seq + 1, _ENTRIES_A_PAGE, newest_first=True)
        if not (page := await database.read(queries.log_page, within, 512 * KIB)):
            return
