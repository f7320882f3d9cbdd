"""How many sessions, tasks and stored bytes each person has, in a transaction."""

from msgspec import Struct
from msgspec.structs import asdict

from turnkeeper_server.db.sql import Sql, Writes, insert
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import Store, Transaction


class Holdings(Struct, frozen=True):
    """A person's totals, or a change to them."""

    sessions: int = 0
    tasks: int = 0
    stored_bytes: int = 0

    def __add__(self, other: "Holdings") -> "Holdings":
        return Holdings(
            self.sessions + other.sessions,
            self.tasks + other.tasks,
            self.stored_bytes + other.stored_bytes,
        )


class HoldingsChanged(Notice, frozen=True):
    """Another node has changed what these people have."""

    owners: list[str]


class _HoldingsCache(Cache):
    def __init__(self, notices: NoticeBus) -> None:
        super().__init__(notices)
        notices.on(HoldingsChanged, self._drop_changed)

    def clear(self) -> None:
        self.by_owner: dict[str, Holdings] = {}

    def _drop_changed(self, changed: HoldingsChanged) -> None:
        for owner in changed.owners:
            self.by_owner.pop(owner, None)


class HoldingStore(Store):
    """Changes are added to the rows, so nodes never conflict here. Together they may overshoot."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._cache = tx.caches[_HoldingsCache]
        self._changes: dict[str, Holdings] = {}

    async def of(self, owner: str) -> Holdings:
        if not (stored := self._cache.by_owner.get(owner)):
            stored = self._cache.by_owner[owner] = await self.tx.database.read(_stored, owner)
        return stored + self._changes[owner] if owner in self._changes else stored

    def add(self, owner: str, change: Holdings) -> None:
        self.edit()._changes[owner] = self._changes.get(owner, Holdings()) + change

    async def write(self, db: Writes) -> None:
        rows = [{"owner": owner, **asdict(change)} for owner, change in self._changes.items()]
        await insert(db, "holdings", rows, _ADD_TO_ANY_ROW)

    def seal(self) -> None:
        for owner in self._changes.keys() & self._cache.by_owner.keys():
            self.tx.caches.note_ahead(self._cache, self.tx)
            self._cache.by_owner[owner] += self._changes[owner]

    def invalidation(self) -> Notice | None:
        return HoldingsChanged([*self._changes]) if self._changes else None


_ADD_TO_ANY_ROW = "ON CONFLICT (owner) DO UPDATE SET " + ", ".join(
    f"{name} = holdings.{name} + excluded.{name}" for name in Holdings.__struct_fields__
)


async def _stored(db: Sql, owner: str) -> Holdings:
    rows = await db.rows(
        "SELECT sessions, tasks, stored_bytes FROM holdings WHERE owner = ?", owner
    )
    return Holdings(*rows[0]) if rows else Holdings()
