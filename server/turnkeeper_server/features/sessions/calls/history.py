"""`session.log` and `session.messages`: pages of the past."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.limits import LIMITS, MIB
from turnkeeper_protocol.log import (
    AnswerLogged,
    Asked,
    HistoryRange,
    InjectionLogged,
    LogEntry,
    LogPage,
    Message,
    MessagePage,
    QuestionLogged,
    StartLogged,
    UpdateLogged,
)
from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.model import Content, SessionRecord
from turnkeeper_server.features.sessions.rules import access
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.queries import LogRange

_REPLY_BYTES = 4 * MIB
_QUESTIONS_BYTES = 4 * MIB
_ENTRIES_A_PIECE = 500
_decode_entry = msgspec.json.Decoder(LogEntry).decode


def check_cursor(record: SessionRecord, after_seq: int | None) -> None:
    if after_seq is not None and after_seq > record.last_seq:
        message = f"`afterSeq` is {after_seq}, but the log ends at {record.last_seq}"
        raise refusal(Reason.BAD_CURSOR, message, lastSeq=record.last_seq)


class HistoryCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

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
        page: list[Message] = []
        room, through_seq = LIMITS.page_bytes, record_of(call).last_seq
        async with aclosing(self._messages_in(call, within)) as messages:
            async for message in messages:
                room -= len(encode(message))
                if len(page) == within.limit or (page and room < 0):
                    through_seq = through_seq if within.newest_first else message.seq - 1
                    break
                page.append(message)
        return MessagePage(sorted(page, key=lambda each: each.seq), through_seq)

    async def _messages_in(self, call: Call, within: LogRange) -> AsyncGenerator[Message, None]:
        """In the range's own direction, and at least one more than its limit if there are."""
        for start in await self._turn_starts(replace(within, limit=within.limit + 1)):
            turn = await self._fold_turn(call, start)
            for message in reversed(turn) if within.newest_first else turn:
                if within.after < message.seq < within.before:
                    yield message

    async def _turn_starts(self, within: LogRange) -> list[StartLogged]:
        starts = await self._database.read(queries.turn_starts, within)
        if within.after:
            # The reply of the turn that began before the range may fall inside it.
            earlier = LogRange(within.session_id, 0, within.after + 1, 1, newest_first=True)
            starts = await self._database.read(queries.turn_starts, earlier) + starts
        return [msgspec.json.decode(body, type=StartLogged) for body in starts]

    async def _fold_turn(self, call: Call, start: StartLogged) -> list[Message]:
        """The prompt, any reply and any injected prompts, as they stood at `last_seq`."""
        record = record_of(call)
        session, action_id = record.session, str(start.request_id)
        action = await self._database.read(queries.action, action_id)
        if action is None:
            raise access.unseen(session.id)
        info = views.action_info(session, action, Content())
        header = Message(
            role="user",
            text="",
            request_id=action_id,
            seq=start.seq,
            created_at=start.created_at,
            kind="compact" if info.kind == "compact" else "prompt",
            state=info.state,
            error=info.error,
            changes=info.changes,
            undone_by=info.undone_by,
            continues=info.continues,
            continued_by=info.continued_by,
        )
        end = min(action.finished_seq or record.last_seq, record.last_seq)
        within = LogRange(session.id, start.seq, end + 1, _ENTRIES_A_PIECE)
        rest, questions = await self._fold_reply(call, header, within)
        prompt = replace(await self._prompt(header, start), questions=questions)
        return [prompt, *sorted(rest, key=lambda each: each.seq)]

    async def _prompt(self, header: Message, entry: StartLogged | InjectionLogged) -> Message:
        content = await self._database.read(queries.content, str(entry.request_id))
        return replace(
            header,
            text=content.prompt or "",
            request_id=entry.request_id,
            seq=entry.seq,
            created_at=entry.created_at,
            actor_user_id=entry.actor_user_id,
            attachments=content.attachments,
        )

    async def _fold_reply(
        self, call: Call, header: Message, within: LogRange
    ) -> tuple[list[Message], tuple[Asked, ...]]:
        reply, first, truncated, injected = Reply(), None, False, []
        asked: dict[str, Asked] = {}
        room_for_questions = _QUESTIONS_BYTES
        # Past the cut only what people said is read, since the updates would be dropped.
        while page := await self._database.read(queries.log_page, within, MIB, truncated):
            await call.pace()
            for body in page:
                match entry := _decode_entry(body):
                    case UpdateLogged() if entry.request_id == header.request_id:
                        if not (truncated := truncated or reply.size > _REPLY_BYTES):
                            reply.add(entry.update)
                            first = first or (entry if reply.size else None)
                    case InjectionLogged(into=into):
                        joining = replace(header, kind="prompt", injected_into=into)
                        joining.changes = joining.undone_by = joining.continues = None
                        joining.parts_before = reply.interject()
                        injected.append(await self._prompt(joining, entry))
                    case QuestionLogged(question=question):
                        record = Asked(question=question, parts_before=reply.interject())
                        if (room_for_questions := room_for_questions - len(body)) >= 0:
                            asked[question.request_id] = record
                    case AnswerLogged(question_id=question_id) if question_id in asked:
                        room_for_questions -= len(body)
                        asked[question_id].answer = entry.answer
                        asked[question_id].actor_user_id = entry.actor_user_id
                        asked[question_id].rule = entry.rule
            within = replace(within, after=entry.seq)
        if first:
            said = {"text": reply.text(), "parts": reply.parts(), "truncated": truncated}
            when = {"seq": first.seq, "created_at": first.created_at}
            injected.append(replace(header, role="agent", **when, **said))
        return injected, tuple(asked.values())


def _range(record: SessionRecord, params: HistoryRange) -> LogRange:
    """It ends where the record does, so nothing is shown that subscribers haven't been sent."""
    check_cursor(record, params.after_seq)
    end = record.last_seq + 1
    before = end if params.before_seq is None else min(params.before_seq, end)
    newest_first = params.after_seq is None
    return LogRange(record.session.id, params.after_seq or 0, before, params.limit, newest_first)
