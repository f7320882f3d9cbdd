"""Reads a log of any length into an export's items, and holds only a little of it at a time."""

from collections.abc import AsyncIterator
from typing import Protocol, TypeVar

from turnkeeper_protocol import log, methods
from turnkeeper_protocol.export.items import ExportedPrompt, ExportedReply, Item
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.sessions import SessionDetail
from turnkeeper_protocol.wire import ActionParams, encode

P = TypeVar("P")
R = TypeVar("R")

_ENTRIES_A_PAGE = 500
_HELD_BYTES = MIB


class Caller(Protocol):
    """Calls a method as the person who exports."""

    async def __call__(self, method: methods.Method[P, R], params: P, /) -> R: ...


class _Held:
    """Items wait here, since a later update may change a tool call that came before them."""

    def __init__(self, *, resumes: bool = False) -> None:
        self._resumes = resumes
        self._reply = Reply()
        # Each with the number of the reply's parts that came before it.
        self._items: list[tuple[int, Item]] = []
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes + self._reply.size > _HELD_BYTES

    def add(self, item: Item) -> None:
        self._items.append((self._reply.interject(), item))
        self._bytes += len(encode(item))

    def add_update(self, entry: log.UpdateLogged) -> None:
        last = self._items[-1][1] if self._items else None
        if not isinstance(last, ExportedReply) or last.request_id != entry.request_id:
            piece = ExportedReply(seq=entry.seq, created_at=entry.created_at, parts=())
            piece.request_id, piece.resumes = entry.request_id, self._resumes
            self._resumes = False
            self.add(piece)
        self._reply.add(entry.update)

    def items(self) -> list[Item]:
        parts = self._reply.parts()
        ends = [*(start for start, _ in self._items[1:]), len(parts)]
        for (start, item), end in zip(self._items, ends, strict=False):
            if isinstance(item, ExportedReply):
                item.parts = parts[start:end]
        return [
            item for _, item in self._items if not isinstance(item, ExportedReply) or item.parts
        ]


async def items_of(call: Caller, session: SessionDetail) -> AsyncIterator[list[Item]]:
    """Prompts that never reached the agent are left out, as is the rearranging of the queue."""
    held, turn_id = _Held(), None
    async for entry in _entries(call, session):
        match entry:
            case log.StartLogged():
                yield held.items()
                held, turn_id = _Held(), entry.request_id
                held.add(await _prompt(call, session, entry))
            case log.InjectionLogged():
                held.add(await _prompt(call, session, entry))
            case log.UpdateLogged() if entry.update.get("sessionUpdate") != log.OMITTED:
                held.add_update(entry)
            case log.FinishLogged() if entry.request_id == turn_id or entry.changes:
                held.add(entry)
            case log.ActionLogged(type="undo" | "setModel" | "setConfigOption"):
                held.add(entry)
            case (
                log.QuestionLogged() | log.AnswerLogged() | log.ChangesLogged() | log.UpdateLogged()
            ):
                held.add(entry)
        if held.is_full:
            yield (items := held.items())
            held = _Held(resumes=any(isinstance(each, ExportedReply) for each in items))
    yield held.items()


async def _entries(call: Caller, session: SessionDetail) -> AsyncIterator[log.LogEntry]:
    """Up to where the log stood at the start, or a busy session's export would never end."""
    within = log.HistoryRange(session.agent_session_id, 0, session.last_seq + 1, _ENTRIES_A_PAGE)
    while entries := (await call(methods.SESSION_LOG, within)).entries:
        within.after_seq = entries[-1].seq
        for entry in entries:
            yield entry


async def _prompt(
    call: Caller, session: SessionDetail, entry: log.StartLogged | log.InjectionLogged
) -> ExportedPrompt:
    wanted = ActionParams(session.agent_session_id, str(entry.request_id))
    action = await call(methods.ACTION_GET, wanted)
    return ExportedPrompt(
        seq=entry.seq,
        created_at=entry.created_at,
        request_id=entry.request_id,
        actor_user_id=action.actor_user_id,
        bot=entry.bot,
        type="compact" if action.kind == "compact" else "prompt",
        text=action.prompt or "",
        attachments=action.attachments,
        injected_into=entry.into if isinstance(entry, log.InjectionLogged) else None,
        continues=action.continues,
        undone_by=action.undone_by,
        cost_usd=action.cost_usd,
    )
