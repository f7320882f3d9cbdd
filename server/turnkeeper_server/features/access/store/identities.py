"""Identities and tokens in a transaction."""

from collections.abc import Iterable

from msgspec.structs import replace

from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.db.sql import Writes, insert, upsert
from turnkeeper_server.engine.cache import Cache
from turnkeeper_server.engine.notices import Notice, NoticeBus
from turnkeeper_server.engine.transaction import EVERYTHING, Key, Store, Transaction
from turnkeeper_server.features.access.store import queries


class IdentitiesChanged(Notice, frozen=True):
    """Another node has changed an identity."""


class _IdentityCache(Cache):
    """There are only as many as admins have made, so none is evicted."""

    def __init__(self, notices: NoticeBus) -> None:
        super().__init__(notices)
        notices.on(IdentitiesChanged, lambda _: self.clear())

    def clear(self) -> None:
        self.by_name: dict[str, Identity] = {}


class IdentityStore(Store):
    """Every call rests on an identity, so a change here conflicts with any other commit."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self.changed: dict[str, Identity] = {}
        # By digest.
        self.new_tokens: dict[bytes, Identity] = {}
        self.discarded_tokens: set[bytes] = set()
        # Names whose suspended tokens work again.
        self.reinstated: set[str] = set()
        self._cache = tx.caches[_IdentityCache]

    async def get(self, name: str) -> Identity | None:
        identity = self.changed.get(name) or self._cache.by_name.get(name)
        if identity is None and (identity := await self.tx.database.read(queries.identity, name)):
            self._cache.by_name[name] = identity
        return identity

    def save(self, identity: Identity) -> None:
        version = identity.version + (identity.name not in self.changed)
        self.edit().changed[identity.name] = replace(identity, version=version)

    async def write(self, db: Writes) -> None:
        await upsert(db, "identities", "name", [*map(_row, self.changed.values())], versioned=True)
        tokens = [
            {"digest": digest, "name": holder.name, "generation": holder.generation}
            for digest, holder in self.new_tokens.items()
        ]
        await insert(db, "tokens", tokens)
        for digest in self.discarded_tokens:
            await db.run("DELETE FROM tokens WHERE digest = ?", digest)
        if self.reinstated:
            await db.run("UPDATE tokens SET suspended = 0 WHERE name IN ?", [*self.reinstated])
        for each in self.changed.values():
            sql = "DELETE FROM tokens WHERE name = ? AND generation < ?"
            await db.run(sql, each.name, each.generation)

    def seal(self) -> None:
        if self.changed:
            self.tx.caches.note_ahead(self._cache, self.tx)
            self._cache.by_name.update(self.changed)

    def write_set(self) -> Iterable[Key]:
        return [EVERYTHING] if self.changed or self.discarded_tokens else ()

    def invalidation(self) -> Notice | None:
        return IdentitiesChanged() if self.changed else None


async def suspend_tokens(db: Writes) -> None:
    await db.run("UPDATE tokens SET suspended = 1")


def _row(identity: Identity) -> dict[str, object]:
    return {
        "name": identity.name,
        "version": identity.version,
        "generation": identity.generation,
        "acts_for": identity.acts_for,
        "document": encode(identity),
    }
