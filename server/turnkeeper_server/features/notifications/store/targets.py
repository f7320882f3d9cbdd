"""Notification targets: their SQL, and their part of a transaction."""

from collections.abc import Collection, Iterable

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Sql, Writes, every, upsert
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.notifications.model.targets import Target


class TargetsChanged(Notice, frozen=True):
    """A target has changed, so each node's sender should look again."""


class TargetOwnersChanged(Notice, frozen=True):
    """Another node has added or removed a target."""


class TargetOwners(Cache):
    """The names that have targets, so that nobody else's work costs a query."""

    def __init__(self, notices: NoticeBus) -> None:
        super().__init__(notices)
        notices.on(TargetOwnersChanged, lambda _: self.clear())

    def clear(self) -> None:
        self.names: set[str] | None = None

    def may_include(self, *names: str) -> bool:
        return self.names is None or not self.names.isdisjoint(names)

    @property
    def may_have_any(self) -> bool:
        return self.names is None or bool(self.names)


class TargetStore(Store):
    """It reads and conflicts by owner."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._cache = tx.caches[TargetOwners]
        self._by_owner: dict[str, dict[str, Target]] = {}
        self._changed: dict[str, Target] = {}
        self._deleted: dict[str, Target] = {}
        self._changes_owners = False

    async def owners(self) -> set[str]:
        """As they were before this transaction."""
        if self._cache.names is None:
            self._cache.names = await self.tx.database.read(_owners)
        return self._cache.names

    async def of(self, owner: str) -> dict[str, Target]:
        """By id. It is a copy."""
        if owner not in self._by_owner:
            self.tx.read_set.add(_key(owner))
            has_any = owner in await self.owners()
            stored = await self.tx.database.read(targets_of, owner) if has_any else []
            self._by_owner[owner] = {each.id: each for each in stored}
        return dict(self._by_owner[owner])

    def save(self, target: Target) -> None:
        """Its owner's targets must have been read."""
        owned = self._by_owner[target.owner]
        if target != (old := owned.get(target.id)):
            self._note_change(changes_owners=old is None)
            owned[target.id] = self._changed[target.id] = target

    def delete(self, target: Target) -> None:
        self._note_change(changes_owners=True)
        del self._by_owner[target.owner][target.id]
        self._changed.pop(target.id, None)
        self._deleted[target.id] = target

    async def write(self, db: Writes) -> None:
        await upsert(db, "notify_targets", "id", [*map(_row, self._changed.values())])
        if self._deleted:
            await db.run("DELETE FROM notify_targets WHERE id IN ?", [*self._deleted])

    def seal(self) -> None:
        if self._changes_owners:
            self._cache.clear()

    def write_set(self) -> Iterable[Key]:
        return {_key(each.owner) for each in (self._changed | self._deleted).values()}

    def invalidation(self) -> Notice | None:
        return TargetOwnersChanged() if self._changes_owners else None

    def _note_change(self, *, changes_owners: bool) -> None:
        if not (self._changed or self._deleted):
            self.tx.announce(TargetsChanged())
        self.edit()._changes_owners |= changes_owners


def _key(owner: str) -> Key:
    return "notify_targets", owner


def _row(target: Target) -> dict[str, object]:
    columns = ("id", "owner", "due_at")
    return {name: getattr(target, name) for name in columns} | {"document": encode(target)}


async def _owners(db: Sql) -> set[str]:
    return {owner for [owner] in await db.rows("SELECT DISTINCT owner FROM notify_targets")}


async def targets_of(db: Sql, owner: str) -> list[Target]:
    """Oldest first."""
    sql = "SELECT document FROM notify_targets WHERE owner = ? ORDER BY id"
    return await every(db, Target, sql, owner)


async def first_due(db: Sql, busy_ids: Collection[str]) -> tuple[str, str, int] | None:
    """Its id, its owner, and when it is due."""
    sql = (
        "SELECT id, owner, due_at FROM notify_targets"
        " WHERE due_at IS NOT NULL AND NOT (id IN ?) ORDER BY due_at LIMIT 1"
    )
    return next(((id, owner, due) for id, owner, due in await db.rows(sql, [*busy_ids])), None)
