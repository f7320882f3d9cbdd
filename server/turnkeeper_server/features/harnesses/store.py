"""Harnesses in a transaction."""

from collections.abc import Iterable

from msgspec.structs import replace

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Writes, every, upsert
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import EVERYTHING, Key, Store, Transaction
from turnkeeper_server.features.harnesses.model import HarnessRecord


class HarnessesChanged(Notice, frozen=True):
    """Another node has changed a harness's record."""


class _HarnessCache(Cache):
    """It holds all of them, or none."""

    def __init__(self, notices: NoticeBus) -> None:
        super().__init__(notices)
        notices.on(HarnessesChanged, lambda _: self.clear())

    def clear(self) -> None:
        self.by_name: dict[str, HarnessRecord] | None = None


class HarnessStore(Store):
    """Nearly every decision rests on a harness, so a change conflicts with any other commit."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._cache = tx.caches[_HarnessCache]
        self._changed: dict[str, HarnessRecord] = {}
        self._epochs: dict[str, int] = {}

    async def all(self) -> dict[str, HarnessRecord]:
        if self._cache.by_name is None:
            sql = "SELECT document FROM harnesses"
            records = await self.tx.database.read(every, HarnessRecord, sql)
            self._cache.by_name = {record.name: record for record in records}
        return self._cache.by_name | self._changed if self._changed else self._cache.by_name

    def save(self, record: HarnessRecord) -> None:
        version = record.version + (record.name not in self._changed)
        self.edit()._changed[record.name] = replace(record, version=version)

    def fence(self, record: HarnessRecord) -> None:
        """Commit only if the harness hasn't registered again since this record."""
        self._epochs[record.name] = record.epoch

    async def write(self, db: Writes) -> None:
        rows = [
            {"name": name, "version": each.version, "epoch": each.epoch, "document": encode(each)}
            for name, each in self._changed.items()
        ]
        await upsert(db, "harnesses", "name", rows, versioned=True)
        for name, epoch in self._epochs.items():
            current = "SELECT 1 FROM harnesses WHERE name = ? AND epoch = ?"
            if name not in self._changed:
                await db.run(current, name, epoch, or_conflict="a harness has registered again")

    def seal(self) -> None:
        if self._changed and self._cache.by_name is not None:
            self.tx.caches.note_ahead(self._cache, self.tx)
            self._cache.by_name.update(self._changed)

    def write_set(self) -> Iterable[Key]:
        return [EVERYTHING] if self._changed else ()

    def invalidation(self) -> Notice | None:
        return HarnessesChanged() if self._changed else None
