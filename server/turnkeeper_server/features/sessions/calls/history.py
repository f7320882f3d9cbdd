"""`session.log` and `session.messages`: pages of the past."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Any

from msgspec import Raw
from msgspec.structs import asdict, replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.log import HistoryRange, LogPage, Message, MessagePage, StartLogged
from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.db.sql import Sql, decode
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.model import Session, SessionRecord
from turnkeeper_server.features.sessions.service.folds import Folds
from turnkeeper_server.features.sessions.store import action_queries, queries
from turnkeeper_server.features.sessions.store.folds import WholeTurn
from turnkeeper_server.features.sessions.store.queries import LogRange

_TURNS_A_PIECE = 64


def check_cursor(record: SessionRecord, after_seq: int | None) -> None:
    if after_seq is not None and after_seq > record.last_seq:
        message = f"`afterSeq` is {after_seq}, but the log ends at {record.last_seq}"
        raise refusal(Reason.BAD_CURSOR, message, lastSeq=record.last_seq)


class HistoryCalls:
    def __init__(self, database: Database, folds: Folds) -> None:
        self._database = database
        self._folds = folds

    def add_routes(self, router: Router) -> None:
        router.reads(methods.SESSION_LOG, self._log)
        router.reads(methods.SESSION_MESSAGES, self._messages)

    async def _log(self, call: Call, params: HistoryRange) -> LogPage:
        within = _range(record_of(call), params)
        page = await self._database.read(queries.log_page, within, LIMITS.page_bytes)
        entries: list[Any] = [Raw(body) for body in page]
        return LogPage(entries)

    async def _messages(self, call: Call, params: HistoryRange) -> MessagePage:
        within = _range(record_of(call), params)
        page: list[Any] = []
        room, through_seq = LIMITS.page_bytes, record_of(call).last_seq
        async with aclosing(self._messages_in(call, within)) as messages:
            async for message in messages:
                room -= len(encoded := encode(message))
                if len(page) == within.limit or (page and room < 0):
                    through_seq = through_seq if within.newest_first else message.seq - 1
                    break
                page.append(Raw(encoded))
        return MessagePage(page[::-1] if within.newest_first else page, through_seq)

    async def _messages_in(self, call: Call, within: LogRange) -> AsyncGenerator[Message, None]:
        """In the range's own direction, and at least one more than its limit if there are."""
        record = record_of(call)
        starts = await self._database.read(_turn_starts, replace(within, limit=within.limit + 1))
        # Most turns have two messages.
        at_once = min(within.limit // 2 + 1, _TURNS_A_PIECE)
        while starts:
            turns = await self._folds.leading(record, starts[:at_once], call.pace)
            starts = starts[len(turns) :]
            for turn in turns:
                messages = _messages_of(record.session, turn)
                for message in reversed(messages) if within.newest_first else messages:
                    if within.after < message.seq < within.before:
                        yield await self._with_text(message) if message.injected_into else message
            await call.pace()

    async def _with_text(self, injected: Message) -> Message:
        """One at a time, since a turn may take any number of prompts."""
        content = await self._database.read(action_queries.content, injected.request_id)
        return replace(injected, text=content.prompt or "", attachments=content.attachments)


async def _turn_starts(db: Sql, within: LogRange) -> list[StartLogged]:
    starts = await queries.turn_starts(db, within)
    if within.after:
        # The reply of the turn that began before the range may fall inside it.
        earlier = LogRange(within.session_id, 0, within.after + 1, 1, newest_first=True)
        starts = await queries.turn_starts(db, earlier) + starts
    return [decode(body, StartLogged) for body in starts]


def _messages_of(session: Session, turn: WholeTurn) -> list[Message]:
    """The prompt, any reply, and any injected prompts without their texts, oldest first."""
    start, action, content, fold = turn
    info = views.action_info(session, action, content)
    message = partial(Message, state=info.state, error=info.error, continued_by=info.continued_by)
    own = partial(
        message,
        request_id=action.action_id,
        kind="compact" if info.kind == "compact" else "prompt",
        changes=info.changes,
        undone_by=info.undone_by,
        continues=info.continues,
    )
    messages = [
        own(
            role="user",
            text=content.prompt or "",
            seq=start.seq,
            created_at=start.created_at,
            actor_user_id=start.actor_user_id,
            attachments=content.attachments,
            questions=fold.questions,
        )
    ]
    messages += [
        message(
            role="user",
            text="",
            request_id=str(entry.request_id),
            seq=entry.seq,
            created_at=entry.created_at,
            kind="prompt",
            actor_user_id=entry.actor_user_id,
            injected_into=entry.into,
            parts_before=parts_before,
        )
        for entry, parts_before in fold.injections
    ]
    if fold.reply:
        messages.append(own(role="agent", **asdict(fold.reply)))
    return sorted(messages, key=lambda each: each.seq)


def _range(record: SessionRecord, params: HistoryRange) -> LogRange:
    """It ends where the record does, so nothing is shown that subscribers haven't been sent."""
    check_cursor(record, params.after_seq)
    end = record.last_seq + 1
    before = end if params.before_seq is None else min(params.before_seq, end)
    newest_first = params.after_seq is None
    return LogRange(record.session.id, params.after_seq or 0, before, params.limit, newest_first)
