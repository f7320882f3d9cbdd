"""The unit of work: what the jobs of one commit have read and changed, and what follows it."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from turnkeeper_server.db.database import Reads
from turnkeeper_server.db.errors import Conflict, StorageError
from turnkeeper_server.db.sql import Writes
from turnkeeper_server.engine.cache import Caches
from turnkeeper_server.engine.notices import Notice, NoticeBus

logger = logging.getLogger(__name__)

Step = Callable[[], Awaitable[object]]

OnFault = Callable[[], None]

Key = tuple[str, str]
"""Names something that can be read or written: a kind, and an id."""

EVERYTHING: Key = ("", "")
"""It is in every read set, so a commit that writes it conflicts with any other."""


class DecideAgain(Conflict):
    """Isolated work has had a fault, and the batch is to be decided again without it."""


class Store:
    """One feature's part of a transaction. It reads its own changes first, and then what is stored.

    Get one with `tx[TheStore]`. A new kind goes in its feature's `STORES`.
    """

    def __init__(self, tx: "Transaction") -> None:
        self.tx = tx

    def edit(self) -> Self:
        """Call this before any change."""
        self.tx.edits += 1
        return self

    def seal(self) -> None:
        """The last job has run. The next transaction may begin before this one is on disk.

        Its queries wait for that. So that it finds these changes in a cache too, put them there
        now, with `Caches.note_ahead`, or else have it look at `Transaction.previous`.
        """

    async def write(self, db: Writes) -> None:
        """It looks at nothing but the store's own changes."""
        raise NotImplementedError

    def update_cache(self) -> None:
        """The commit is on disk."""

    def write_set(self) -> Iterable[Key]:
        """Another node's transaction is decided again if it has read any of these."""
        return ()

    def invalidation(self) -> Notice | None:
        """What other nodes must hear in order to keep their caches true."""
        return None


S = TypeVar("S", bound=Store)


class Transaction:
    """Only one is decided at a time, so what it loads can't be stale when it enters a cache.

    A job does all its refusing before its first change, since half a job can't be taken back.
    """

    def __init__(
        self,
        database: Reads,
        caches: Caches,
        bus: NoticeBus,
        now: int,
        is_disk_full: bool,
        previous: "Transaction | None",
    ) -> None:
        self.database = database
        self.caches = caches
        self.now = now
        self.is_disk_full = is_disk_full
        self.edits = 0
        self.read_set: set[Key] = {EVERYTHING}
        self.notices: list[Notice] = []
        self.sealed: list[Store] = []
        self._bus = bus
        self._previous = previous
        self._stores: dict[type[Store], Any] = {}
        self._follow_ups: tuple[deque[Step], deque[Step]] = deque(), deque()
        self._on_fault: OnFault | None = None
        self._effects: list[Callable[[], object]] = []

    def __getitem__(self, kind: type[S]) -> S:
        try:
            store: S = self._stores[kind]
        except KeyError:
            store = self._stores[kind] = kind(self)
        return store

    def previous(self, kind: type[S]) -> S | None:
        """That of the transaction before, if it has one and is still being written."""
        return self._previous._stores.get(kind) if self._previous else None

    def follow_up(self, step: Step, *, last: bool = False) -> None:
        """Do this after the present job, in the same commit. A `last` one waits for all others."""
        on_fault = self._on_fault
        self._follow_ups[last].append(partial(self.isolate, step, on_fault) if on_fault else step)

    async def isolate(self, step: Step, on_fault: OnFault) -> None:
        """Do work whose fault mustn't fail the job, and the same for that work's follow-ups.

        `on_fault` must see to it that the work is left out when the batch is decided again.
        """
        outer, self._on_fault = self._on_fault, on_fault
        try:
            await step()
        except (StorageError, Conflict):
            raise
        except Exception:
            on_fault()
            raise DecideAgain from None
        finally:
            self._on_fault = outer

    def after_commit(self, effect: Callable[[], object]) -> None:
        """Do this once the commit is on disk. It mustn't block."""
        self._effects.append(effect)

    def announce(self, notice: Notice) -> None:
        """Post this after the commit, on every node."""
        self.notices.append(notice)
        self._effects.append(partial(self._bus.post, notice))

    # The rest is for the committer.

    async def finish_job(self) -> None:
        while steps := self._follow_ups[0] or self._follow_ups[1]:
            await steps.popleft()()

    def seal(self, order: Sequence[type[Store]]) -> None:
        self.sealed = [self._stores[kind] for kind in order if kind in self._stores]
        assert len(self.sealed) == len(self._stores), "a store is missing from its `STORES`"
        for store in self.sealed:
            store.seal()

    async def write(self, db: Writes) -> None:
        for store in self.sealed:
            await store.write(db)

    def update_caches(self) -> None:
        for store in self.sealed:
            store.update_cache()
        self.caches.note_committed(self)

    def run_effects(self) -> None:
        for effect in self._effects:
            try:
                effect()
            except Exception:
                logger.exception("announcing a committed change failed")

    def close(self) -> None:
        """Its stores refer back to it, and shouldn't wait for the garbage collector."""
        self._stores, self.sealed, self._effects = {}, [], []
        del self.database, self._previous  # Or each would keep all those before it.
