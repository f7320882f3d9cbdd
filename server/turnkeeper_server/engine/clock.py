"""The one source of time, so that tests can move it."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

# The loop's own timers don't notice a machine that slept or a clock that was set.
_LONGEST_WAIT_MS = 15_000


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock(Protocol):
    """Times are milliseconds since the Unix epoch."""

    def now(self) -> int: ...

    def call_at(self, when: int, callback: Callable[[], object]) -> Timer: ...

    def call_later(self, delay: int, callback: Callable[[], object]) -> Timer:
        """For a length of time, which setting the clock doesn't change."""


class SystemClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def call_at(self, when: int, callback: Callable[[], object]) -> Timer:
        return _WallTimer(self, when, callback)

    def call_later(self, delay: int, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(delay / 1000, callback)


class _WallTimer:
    """It wakes now and then to compare with the wall clock."""

    def __init__(self, clock: Clock, when: int, callback: Callable[[], object]) -> None:
        self._clock = clock
        self._when = when
        self._callback = callback
        self._wait()

    def cancel(self) -> None:
        self._handle.cancel()

    def _wait(self) -> None:
        delay = min(self._when - self._clock.now(), _LONGEST_WAIT_MS)
        self._handle = asyncio.get_running_loop().call_later(delay / 1000, self._wake)

    def _wake(self) -> None:
        if self._clock.now() >= self._when:
            self._callback()
        else:
            self._wait()


class Alarms:
    """At most one for each id. `ring` gets the id."""

    def __init__(self, clock: Clock, ring: Callable[[str], object]) -> None:
        self._clock = clock
        self._ring = ring
        self._timers: dict[str, Timer] = {}

    def set(self, id: str, when: int | None) -> None:
        if old := self._timers.pop(id, None):
            old.cancel()
        if when is not None:
            self._timers[id] = self._clock.call_at(when, lambda: self._ring(id))


async def sleep(clock: Clock, delay: int, or_until: asyncio.Event | None = None) -> None:
    """An event that ends the sleep is cleared afterwards."""
    event = or_until or asyncio.Event()
    await _wait(event, clock.call_later(delay, event.set))


async def sleep_until(clock: Clock, when: int | None, or_until: asyncio.Event) -> None:
    await _wait(or_until, None if when is None else clock.call_at(when, or_until.set))


async def _wait(event: asyncio.Event, timer: Timer | None) -> None:
    try:
        await event.wait()
        event.clear()
    finally:
        if timer:
            timer.cancel()
