"""The state as the jobs of one commit see it: what is stored, under what they have changed."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from turnkeeper_protocol.questions import Answer
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.sessions.model import ActionRecord, Content, Session
from turnkeeper_server.features.sessions.rules.slots import HarnessSlots
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.tasks.store.tasks import TaskLedger
from turnkeeper_server.store.changes import Changes, LogRow, Receipt, SessionRecord

T = TypeVar("T")
Step = Callable[[], Awaitable[object]]


@dataclass(slots=True)
class Vision:
    """What a transaction's decisions rest on, besides the identities and harnesses that all do."""

    sessions: set[str] = field(default_factory=set)
    all_sessions: bool = False
    pools: set[str] = field(default_factory=set)
    tasks: bool = False
    # Names for the absence of something that it then makes.
    claims: set[str] = field(default_factory=set)


class Transaction:
    """Only one exists at a time, so what it loads can't be stale when it enters the cache."""

    def __init__(self, database: Database, cache: Cache, board: NoticeBus, now: int) -> None:
        self.database = database
        self.now = now
        self.changes = Changes(now)
        self.effects: list[Callable[[], object]] = []
        self._follow_ups: deque[Step] = deque()
        self._conclusions: deque[Step] = deque()
        # Awaited between the commit and its effects, for what must be there when people hear.
        self.before_effects: set[Step] = set()
        # Of calls that count as new until `load_receipts`.
        self.unchecked_ids: list[str] = []
        # For other nodes.
        self.seen = Vision()
        self.notices: list[Notice] = []
        self.changed_pools: set[str] = set()
        self.former_readers: dict[str, set[str]] = {}
        self._board = board
        self._tasks = TaskLedger(database, cache, self.changes)
        self._cache = cache
        self._sessions: dict[str, SessionRecord] = {}
        self._receipts: dict[str, Receipt] = {}

    def edit(self) -> Changes:
        """The changes, for adding to. A job must do all its refusing before it calls this."""
        return self.changes.edit()

    @property
    def writes(self) -> int:
        return self.changes.edits

    def after_commit(self, effect: Callable[[], object]) -> None:
        self.effects.append(effect)

    def afterwards(self, work: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
        """A call's result that takes I/O. It starts after the commit, and holds up nobody."""
        later: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def pass_on(done: asyncio.Future[T]) -> None:
            if later.done() or done.cancelled():
                return  # The caller has gone, or the server is stopping.
            if error := done.exception():
                later.set_exception(error)
            else:
                later.set_result(done.result())

        self.after_commit(lambda: asyncio.ensure_future(work()).add_done_callback(pass_on))
        return later

    def announce(self, notice: Notice) -> None:
        """After the commit, on every node."""
        self.notices.append(notice)
        self.effects.append(partial(self._board.post, notice))

    @property
    def tasks(self) -> TaskLedger:
        self.seen.tasks = True
        return self._tasks

    def follow_up(self, step: Step) -> None:
        """Do this after the present job and before the next, in the same commit."""
        self._follow_ups.append(step)

    def conclude_with(self, step: Step) -> None:
        """Likewise, but only once no follow-up is left."""
        self._conclusions.append(step)

    async def finish_job(self) -> None:
        while steps := self._follow_ups or self._conclusions:
            await steps.popleft()()

    # Sessions

    async def session(self, session_id: str) -> SessionRecord | None:
        self.seen.sessions.add(session_id)
        if session_id in self.changes.deleted:
            return None
        record = self._sessions.get(session_id) or self._cache.sessions.get(session_id)
        if record is None and (record := await self.database.read(queries.session, session_id)):
            self._cache.sessions.put(record)
        if record:
            self._sessions[session_id] = record
        return record

    def loaded(self, session_id: str) -> SessionRecord:
        """The latest state of a session that this transaction has already read."""
        return self._sessions[session_id]

    def save_session(self, session: Session) -> None:
        changes = self.edit()
        old = self._sessions.get(session.id) or SessionRecord(session, version=0)
        if old.version == 0 or old.session.grants is not session.grants:
            changes.regranted.add(session.id)
            self.former_readers.setdefault(session.id, old.session.readers)
        version = old.version + (session.id not in changes.sessions)
        record = SessionRecord(session, version, old.last_seq, old.turn_updates)
        self._sessions[session.id] = changes.sessions[session.id] = record

    def append_log(self, rows: list[LogRow]) -> None:
        """The session's row stays as it is: the log's own key catches a competing writer."""
        self.edit().log += rows
        record = self._sessions[rows[0].session_id]
        updates = record.turn_updates
        for row in rows:
            updates = 0 if row.kind == "started" else row.update_number or updates
        self._sessions[record.session.id] = replace(
            record, last_seq=rows[-1].seq, turn_updates=updates
        )

    async def action(self, action_id: str) -> ActionRecord | None:
        changed = self.changes.actions.get(action_id)
        return changed or await self.database.read(queries.action, action_id)

    async def content(self, action_id: str) -> Content:
        changed = self.changes.contents.get(action_id)
        return changed or await self.database.read(queries.content, action_id)

    async def answer(self, session_id: str, request_id: str) -> Answer | None:
        changed = self.changes.answers.get((session_id, request_id))
        return changed or await self.database.read(queries.answer, session_id, request_id)

    async def config_options(self, session_id: str) -> list[JsonObject]:
        if session_id in self.changes.config_options:
            return self.changes.config_options[session_id]
        return await self.database.read(queries.config_options, session_id)

    # Receipts

    async def load_receipts(self) -> bool:
        """Return whether it found one that the jobs so far couldn't see."""
        ids, self.unchecked_ids = self.unchecked_ids, []
        found = await self.database.read(queries.receipts, ids) if ids else []
        self._receipts.update((receipt.id, receipt) for receipt in found)
        return bool(found)

    def receipt(self, receipt_id: str) -> Receipt | None:
        return self.changes.receipts.get(receipt_id) or self._receipts.get(receipt_id)

    # Identities

    async def identity(self, name: str) -> Identity | None:
        identity = self.changes.identities.get(name) or self._cache.identities.get(name)
        if identity is None and (identity := await self.database.read(queries.identity, name)):
            self._cache.identities[name] = identity
        return identity

    def save_identity(self, identity: Identity) -> None:
        saved = self.edit().identities
        version = identity.version + (identity.name not in saved)
        saved[identity.name] = replace(identity, version=version)

    # Harnesses

    async def harnesses(self) -> dict[str, HarnessRecord]:
        if self._cache.harnesses is None:
            records = await self.database.read(queries.harnesses)
            self._cache.harnesses = {record.name: record for record in records}
        stored, changed = self._cache.harnesses, self.changes.harnesses
        return stored | changed if changed else stored

    async def save_harness(self, record: HarnessRecord) -> None:
        saved = self.edit().harnesses
        saved[record.name] = replace(record, version=record.version + (record.name not in saved))
        pool = await self.pool(record.name)
        pool.capacity, pool.online = self._capacity_of(record), record.online

    async def pool(self, name: str) -> HarnessSlots:
        self.seen.pools.add(name)
        if name not in self._cache.pools:
            record = (await self.harnesses())[name]
            slots, line = await self.database.read(queries.slots_and_line, name)
            self._cache.pools[name] = HarnessSlots(
                self._capacity_of(record), record.online, slots, line
            )
        return self._cache.pools[name]

    def _capacity_of(self, record: HarnessRecord) -> int:
        return 0 if self._cache.draining else record.capacity

    # For the committer

    def collect_slot_changes(self) -> None:
        for name in self.seen.pools:
            if (pool := self._cache.pools[name]).has_changed:
                released, claimed = pool.take_changes()
                self.changed_pools.add(name)
                self.edit().released_slots += [(name, slot) for slot in released]
                self.changes.claimed_slots += [(name, slot) for slot in claimed]

    def fill_cache(self) -> None:
        cache, changes = self._cache, self.changes
        for record in self._sessions.values():
            cache.sessions.put(record)
        for session_id in changes.deleted:
            cache.sessions.drop(session_id)
        cache.identities.update(changes.identities)
        if cache.harnesses is not None:
            cache.harnesses.update(changes.harnesses)
