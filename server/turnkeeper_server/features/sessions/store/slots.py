"""Each harness's slots, and the sessions that wait for one, in a transaction."""

from collections.abc import Iterable

from msgspec.structs import asdict

from turnkeeper_protocol.queue import WaitReason
from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Sql, Writes, decode, insert
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import AgentState
from turnkeeper_server.features.sessions.rules.slots import HarnessSlots, Slot


class SlotsChanged(Notice, frozen=True):
    """Another node has changed these harnesses' slots, or who waits for one."""

    harnesses: list[str]


class SlotCache(Cache):
    """Transactions change it in place."""

    # While the server is stopping, no harness has room for another turn.
    is_draining = False

    def __init__(self, notices: NoticeBus) -> None:
        super().__init__(notices)
        notices.on(SlotsChanged, self._drop_changed)

    def clear(self) -> None:
        self.by_harness: dict[str, HarnessSlots] = {}

    def _drop_changed(self, changed: SlotsChanged) -> None:
        for name in changed.harnesses:
            self.by_harness.pop(name, None)


class SlotStore(Store):
    """In the table `slots`, the column `pool` is the harness's name."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._cache = tx.caches[SlotCache]
        tx.caches.note_ahead(self._cache, tx)
        self._used: dict[str, HarnessSlots] = {}
        # By harness, the slots to delete and those to insert.
        self._changes: dict[str, tuple[list[Slot], list[Slot]]] = {}
        self._agent_rows: list[tuple[str, str, bytes]] = []

    async def of(self, harness: str) -> HarnessSlots:
        """Ask again after a change to the harness's record, which says how many there are."""
        self.tx.read_set.add(("slots", harness))
        if not (slots := self._cache.by_harness.get(harness)):
            stored = await self.tx.database.read(_slots_and_line, harness)
            slots = self._cache.by_harness[harness] = HarnessSlots(0, False, *stored)
        record = (await self.tx[HarnessStore].all())[harness]
        slots.capacity = 0 if self._cache.is_draining or self.tx.is_disk_full else record.capacity
        slots.online = record.online
        self._used[harness] = slots
        return slots

    def seal(self) -> None:
        for harness, slots in self._used.items():
            if slots.has_changed:
                self.edit()._changes[harness] = slots.take_changes()
                agents = slots.take_changed_agents().items()
                self._agent_rows += [(harness, agent, encode(state)) for agent, state in agents]

    async def write(self, db: Writes) -> None:
        changes = self._changes.items()
        await db.write(
            "DELETE FROM slots WHERE (pool, action_id) IN (SELECT * FROM ({rows}) AS released)",
            [(harness, slot.action_id) for harness, (released, _) in changes for slot in released],
            or_conflict="a slot has changed",
        )
        claimed = [
            {"pool": harness, **asdict(slot)} for harness, (_, new) in changes for slot in new
        ]
        await insert(db, "slots", claimed)
        await db.write(
            "INSERT INTO agent_states (harness, agent, document) {rows}"
            " ON CONFLICT (harness, agent) DO UPDATE SET document = excluded.document",
            self._agent_rows,
        )

    def write_set(self) -> Iterable[Key]:
        return [("slots", harness) for harness in self._changes]

    def invalidation(self) -> Notice | None:
        return SlotsChanged([*self._changes]) if self._changes else None


async def _slots_and_line(
    db: Sql, name: str
) -> tuple[list[Slot], list[tuple[str, str, WaitReason]], list[tuple[str, AgentState]]]:
    slots = "SELECT action_id, number, session_id, straggler, owner FROM slots WHERE pool = ?"
    line = (
        "SELECT owner, id, wait_reason FROM sessions"
        " WHERE harness = ? AND in_line_since IS NOT NULL ORDER BY in_line_since"
    )
    return (
        [Slot(*row) for row in await db.rows(slots, name)],
        [(owner, session_id, reason) for owner, session_id, reason in await db.rows(line, name)],
        [(agent, state) for _, agent, state in await agent_states(db, [name])],
    )


async def agent_states(db: Sql, harnesses: list[str]) -> list[tuple[str, str, AgentState]]:
    """Each with the names of its harness and its agent."""
    sql = "SELECT harness, agent, document FROM agent_states WHERE harness IN ? ORDER BY 1, 2"
    rows = await db.rows(sql, harnesses)
    return [(harness, agent, decode(document, AgentState)) for harness, agent, document in rows]
