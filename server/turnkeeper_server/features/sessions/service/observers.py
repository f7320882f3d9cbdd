"""The features above this one, which hear of a session's changes inside their transaction."""

from collections.abc import Callable
from functools import lru_cache

from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules.events import Event

Observer = Callable[[Transaction, Session, Session | None, list[Event]], None]
"""Gets a session before and after a change, or None after its deletion. It may add follow-ups."""


class Observers:
    """They are told in the order added. All are added before any is told."""

    def __init__(self) -> None:
        self._kinds: dict[Observer, tuple[type[Event], ...]] = {}
        self._concerned = lru_cache(maxsize=256)(self._find_concerned)

    def add(self, observer: Observer, *kinds: type[Event]) -> None:
        """With `kinds`, it hears only of changes that have such an event, and of deletions."""
        self._kinds[observer] = kinds

    def tell(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[Event]
    ) -> None:
        for observer in self._concerned(*map(type, happened)) if after else self._kinds:
            observer(tx, before, after, happened)

    def _find_concerned(self, *happened: type[Event]) -> list[Observer]:
        return [
            observer
            for observer, kinds in self._kinds.items()
            if not kinds or any(kind in happened for kind in kinds)
        ]
