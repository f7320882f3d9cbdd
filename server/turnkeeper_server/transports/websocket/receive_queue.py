"""Messages on their way in. Those of all sockets are decoded together, and then taken in order.

Doing each step for many messages at a time costs much less than taking each through all steps.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from typing import NoReturn

from turnkeeper_server.transports.websocket.dispatch import dispatch
from turnkeeper_server.transports.websocket.frames import ParsedFrame, parse

Steps = Iterator[Awaitable[object]]
"""Does its work as it is iterated, and yields whatever must be awaited before it can go on.

Unlike a coroutine it needs no task until then, and few calls ever have to wait.
"""

_CALLS_A_TURN = 64


class ReceiveScheduler:
    """Takes some messages from each queue in every turn of the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._due: list[ReceiveQueue] = []

    def schedule(self, queue: "ReceiveQueue") -> None:
        if not self._due:
            self._loop.call_soon(self._take_due)
        self._due.append(queue)

    def _take_due(self) -> None:
        due, self._due = self._due, []
        try:
            parsed = [queue.parse_some() for queue in due]
            dispatch([frame for frames in parsed for frame in frames])
        except Exception as error:
            # No single message can cause this, since each gets an error of its own.
            for queue in due:
                queue.fail(error)
            return
        for queue, frames in zip(due, parsed, strict=True):
            queue.take(frames)


class ReceiveQueue:
    """One socket's messages, with None for a binary one. `size` is that of unfinished ones."""

    def __init__(self, scheduler: ReceiveScheduler, on_progress: Callable[[], None]) -> None:
        self.size = 0
        self.waiting: deque[bytes | None] = deque()
        self.is_busy = False
        self._scheduler = scheduler
        self._on_progress = on_progress
        self._steps: Steps = iter(())
        self._blocker: Awaitable[object] | None = None
        self._parsed_size = 0
        self._is_closed = False
        self._woken: asyncio.Future[None] | None = None

    async def run(self, receive: Callable[[list[ParsedFrame]], Steps]) -> None:
        """Until it is closed and empty."""
        self._receive = receive
        while self.is_busy or not self._is_closed:
            if self._blocker is None:
                self._woken = asyncio.get_running_loop().create_future()
                await self._woken
            else:
                await self._blocker
                self._go_on()

    def add(self, message: bytes | None) -> None:
        self.waiting.append(message)
        self.size += len(message or b"")
        if not self.is_busy:
            self.is_busy = True
            self._scheduler.schedule(self)

    def close(self) -> None:
        self._is_closed = True
        self._wake()

    def parse_some(self) -> list[ParsedFrame]:
        frames: list[ParsedFrame] = []
        calls = 0
        while self.waiting and calls < _CALLS_A_TURN:
            frames.append(frame := parse(message := self.waiting.popleft()))
            calls += len(frame.members)
            self._parsed_size += len(message or b"")
        return frames

    def take(self, frames: list[ParsedFrame]) -> None:
        self._steps = self._receive(frames)
        try:
            self._go_on()
        except Exception as error:
            self.fail(error)
        if self._blocker is not None or self._is_closed:
            self._wake()

    def fail(self, error: Exception) -> None:
        """`run` raises it."""
        self._blocker = _failing(error)
        self._wake()

    def _go_on(self) -> None:
        self._blocker = next(self._steps, None)
        if self._blocker is None:
            self.size -= self._parsed_size
            self._parsed_size, self.is_busy = 0, bool(self.waiting)
            if self.is_busy:
                self._scheduler.schedule(self)
            self._on_progress()

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)


async def _failing(error: Exception) -> NoReturn:
    raise error
