"""The jobs that wait for the committer, in the order submitted."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.engine.transaction import Transaction

T = TypeVar("T")
Work = Callable[[Transaction], Awaitable[T]]

JOBS_A_COMMIT = 256
_TURNS_FROM_REPLY_TO_CALL = 3  # Of the event loop.


@dataclass(slots=True)
class Job:
    """`work` may run more than once, so it must act only through its transaction."""

    work: Work[Any]
    receipt_id: str | None
    future: asyncio.Future[Any]
    # It was in a batch that had a fault, so it gets a commit to itself.
    is_suspect: bool = False

    def resolve(self, outcome: object) -> None:
        if self.future.done():
            return
        if isinstance(outcome, RpcError):
            self.future.set_exception(without_frames(outcome))
        else:
            self.future.set_result(outcome)


class JobQueue:
    """Jobs are taken only while it `is_due`, so one that can wait may share a later commit."""

    def __init__(self) -> None:
        self.waiting: deque[Job] = deque()
        self.is_due = False
        self._loop = asyncio.get_running_loop()
        self._news = asyncio.Event()

    def add(self, work: Work[T], receipt_id: str | None = None) -> asyncio.Future[T]:
        future: asyncio.Future[T] = self._loop.create_future()
        self.waiting.append(Job(work, receipt_id, future))
        return future

    def make_due(self) -> None:
        if not self.is_due and self.waiting:
            self.is_due = True
            self._news.set()

    def wake(self, *_: object) -> None:
        self._news.set()

    async def wait(self) -> None:
        """Until it becomes due, or is woken."""
        self._news.clear()
        await self._news.wait()

    async def let_gather(self) -> None:
        """While calls keep coming, one larger commit costs less than two. A few go at once."""
        quiet_turns = 0
        while quiet_turns < _TURNS_FROM_REPLY_TO_CALL and 2 < len(self.waiting) < JOBS_A_COMMIT:
            before = len(self.waiting)
            await asyncio.sleep(0)
            quiet_turns = 0 if len(self.waiting) > before else quiet_turns + 1

    def take(self, most: int) -> list[Job]:
        size = 1 if self.waiting[0].is_suspect else min(most, len(self.waiting))
        self.is_due = size < len(self.waiting)
        return [self.waiting.popleft() for _ in range(size)]

    def put_back(self, jobs: list[Job]) -> None:
        self.waiting.extendleft(reversed(jobs))
        self.make_due()


def without_frames(error: RpcError) -> RpcError:
    """They refer back to it, and would keep the call's params until a garbage collection."""
    error.__traceback__ = error.__context__ = None
    return error
