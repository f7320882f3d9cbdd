"""Shares the event loop out, so that one person's large or many calls delay nobody else's."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

_READS_AT_ONCE = 2
_SLICE_S = 0.002
_RESTS_FOR_A_COMMIT = 3
_REST_S = 0.001


class Pacer:
    """Long work goes in slices. All such work takes turns, and commits go first."""

    def __init__(self, is_committing: Callable[[], bool]) -> None:
        self._is_committing = is_committing
        self._turn = asyncio.Lock()
        self._lanes: dict[tuple[str, str], Lane] = {}

    def lane(self, person: str, kind: str) -> "Lane":
        key = person, kind
        return self._lanes.get(key) or self._lanes.setdefault(key, Lane(self))

    async def give_way(self) -> None:
        async with self._turn:
            await asyncio.sleep(0)
            # Only yielding would keep the GIL from the thread that reads for the commit.
            for _ in range(_RESTS_FOR_A_COMMIT):
                if self._is_committing():
                    await asyncio.sleep(_REST_S)


class Lane:
    """One person's reads of one kind. Few run at once, which bounds the memory that they take."""

    def __init__(self, pacer: Pacer) -> None:
        self._pacer = pacer
        self._places = asyncio.Semaphore(_READS_AT_ONCE)
        self._used_s = 0.0
        self._since = 0.0

    async def __aenter__(self) -> None:
        await self._places.acquire()
        try:
            await self._give_way_if_due()
        except asyncio.CancelledError:
            self._places.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._used_s += time.perf_counter() - self._since
        self._places.release()

    async def pace(self) -> None:
        """For a long read to call between its pieces."""
        self._used_s += time.perf_counter() - self._since
        await self._give_way_if_due()

    async def _give_way_if_due(self) -> None:
        if self._used_s > _SLICE_S:
            self._used_s = 0
            await self._pacer.give_way()
        self._since = time.perf_counter()


class Allowance:
    """A semaphore for bytes, served in order. It admits one taker of any size."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._taken = 0
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    async def take(self, size: int) -> None:
        self._waiting.append((size, turn := asyncio.get_running_loop().create_future()))
        self.give_back(0)
        try:
            await turn
        except asyncio.CancelledError:
            self.give_back(0 if turn.cancelled() else size)
            raise

    def give_back(self, size: int) -> None:
        self._taken -= size
        while self._waiting:
            wanted, turn = self._waiting[0]
            if not turn.cancelled():
                if self._taken and self._taken + wanted > self._size:
                    return
                self._taken += wanted
                turn.set_result(None)
            self._waiting.popleft()
