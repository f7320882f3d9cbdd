"""One budget for all bytes in flight: those half received, and those not yet sent."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable

from turnkeeper_protocol.limits import KIB

logger = logging.getLogger(__name__)

# All connections could hold this much within the budget, so cutting one off would gain nothing.
_LITTLE_BYTES = 8 * KIB


class Budget:
    """When it is exceeded, the connection that has held most for longest is cut off."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        self.accounts: set[Account] = set()
        self._senders: deque[Callable[[], None]] = deque()

    def read_in_turn(self, resume: Callable[[], None]) -> None:
        """For a connection that sends much. One such is read in each turn of the event loop."""
        if not self._senders:
            asyncio.get_running_loop().call_soon(self._resume_next)
        self._senders.append(resume)

    def _resume_next(self) -> None:
        self._senders.popleft()()
        if self._senders:
            asyncio.get_running_loop().call_soon(self._resume_next)

    def shed(self) -> None:
        while self.used > self.limit and self.accounts:
            now = time.monotonic()
            # Not simply the fullest: that may be a healthy one, in the middle of a large message.
            worst = max(
                self.accounts,
                key=lambda each: (each.held > _LITTLE_BYTES, each.held * (now - each.since)),
            )
            logger.warning("dropping a connection: the server holds too many unsent bytes")
            worst.close()
            worst.cut_off()


class Account:
    """What one connection holds. `since` is when it began to, or else when it last let some go."""

    __slots__ = ("_budget", "_is_closed", "_own", "cut_off", "held", "since")

    def __init__(self, budget: Budget, cut_off: Callable[[], None]) -> None:
        self.cut_off = cut_off
        self.held = 0
        self.since = 0.0
        self._budget = budget
        self._own = 0
        self._is_closed = False

    def add(self, size: int, *, shared: bool = False) -> None:
        """A negative size lets go. Whoever shares bytes among accounts adds them to the budget."""
        if self._is_closed or not size:
            return
        budget = self._budget
        if size < 0 or not self.held:
            self.since = time.monotonic()
        self.held += size
        (budget.accounts.add if self.held else budget.accounts.discard)(self)
        if not shared:
            self._own += size
            budget.used += size
        if size > 0 and budget.used > budget.limit:
            budget.shed()

    def close(self) -> None:
        self._budget.used -= self._own
        self._budget.accounts.discard(self)
        self._own, self._is_closed = 0, True
