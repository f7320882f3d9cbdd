"""The outbox: slow work that a commit orders, such as a request or a file, is done after it.

The commit stores the order. A worker then does it, away from the committer, and records that in a
later commit. So the work is done at least once, also across a crash, and no commit waits for it.
"""

import asyncio
import logging
from collections.abc import Set
from typing import Generic, NoReturn, TypeVar

import anyio

from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.clock import sleep, sleep_until
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.job_queue import Work

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LANES_AT_ONCE = 32
_AFTER_A_FAILURE_MS = 5000


class Outbox(Generic[T]):
    """Works off one kind of order. Those in one lane go one at a time, and hold up no others."""

    def __init__(self, committer: Committer) -> None:
        self._committer = committer
        self._database = committer.database
        self._clock = committer.clock
        self._busy_lanes: set[str] = set()
        self._woken = asyncio.Event()

    async def next_order(self, busy_lanes: Set[str], now: int) -> tuple[str, T] | int | None:
        """Return a lane and its order, or else when to look again if nothing wakes the worker."""
        raise NotImplementedError

    async def carry_out(self, order: T) -> None:
        """An order whose outcome is never recorded is carried out again."""
        raise NotImplementedError

    def wake(self) -> None:
        self._woken.set()

    async def record(self, work: Work[None]) -> None:
        """It waits for storage to come back, rather than do once more what has been done."""
        if refused := await self._committer.submit_until_stored(work):
            raise refused

    async def run(self) -> NoReturn:
        async with anyio.create_task_group() as tasks:
            while True:
                if isinstance(found := await self._look(), tuple):
                    self._busy_lanes.add(found[0])
                    tasks.start_soon(self._work, *found)
                else:
                    await sleep_until(self._clock, found, or_until=self._woken)
        raise AssertionError("the loop never ends")

    async def _look(self) -> tuple[str, T] | int | None:
        if len(self._busy_lanes) >= _LANES_AT_ONCE:
            return None
        try:
            return await self.next_order({*self._busy_lanes}, self._clock.now())
        except StorageError as error:
            logger.error("storage is failing: %s", error)
            return self._clock.now() + _AFTER_A_FAILURE_MS

    async def _work(self, lane: str, order: T) -> None:
        try:
            await self.carry_out(order)
        except Exception as error:
            if not isinstance(error, RpcError | StorageError):
                logger.exception("an order of the outbox failed")
            await sleep(self._clock, _AFTER_A_FAILURE_MS)
        finally:
            self._busy_lanes.remove(lane)
            self.wake()
