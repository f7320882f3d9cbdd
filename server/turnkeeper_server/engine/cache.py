"""Stored state that is kept in memory, some of it ahead of the disk. Any of it may be dropped."""

from typing import Any, TypeVar

from turnkeeper_server.engine.notices import NoticeBus


class Cache:
    """One feature's cache on this node. It listens for the notices that outdate it."""

    def __init__(self, notices: NoticeBus) -> None:
        self.clear()

    def clear(self) -> None:
        raise NotImplementedError


C = TypeVar("C", bound=Cache)


class Caches:
    """Holds one cache of each kind, made when it is first asked for."""

    def __init__(self, notices: NoticeBus) -> None:
        self._notices = notices
        self._caches: dict[type[Cache], Any] = {}
        # Those that may hold changes that aren't on disk, each with the last to have made one.
        self._ahead: dict[Cache, object] = {}

    def __getitem__(self, kind: type[C]) -> C:
        cache: C = self._caches.get(kind) or self._caches.setdefault(kind, kind(self._notices))
        return cache

    def clear(self) -> None:
        for cache in self._caches.values():
            cache.clear()

    def note_ahead(self, cache: Cache, transaction: object) -> None:
        """Only for a cache that nothing shows to anyone outside a transaction."""
        self._ahead[cache] = transaction

    def note_committed(self, transaction: object) -> None:
        self._ahead = {
            cache: last for cache, last in self._ahead.items() if last is not transaction
        }

    def roll_back(self) -> None:
        """A transaction was abandoned."""
        while self._ahead:
            self._ahead.popitem()[0].clear()
