"""Bytes on their way to readers, bounded for each reader and by the budget."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NoReturn

import anyio

from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.jsonrpc import notification
from turnkeeper_protocol.limits import KIB, MIB, Limits
from turnkeeper_protocol.methods import Method
from turnkeeper_server.api.remote import Message
from turnkeeper_server.engine.clock import Clock, Timer
from turnkeeper_server.engine.metrics import Metrics
from turnkeeper_server.transports.budget import Budget
from turnkeeper_server.transports.websocket.socket import Socket, text_frame

logger = logging.getLogger(__name__)

_FRAGMENT_BYTES = 256 * KIB
_BEHIND_BYTES = MIB
_DEFERRED_MESSAGES = 10_000
_BYTES_A_WRITE = 64 * KIB
_BYTES_AT_ONCE = 8 * MIB
_COST_OF_A_WRITE = 4 * KIB


class Outgoing:
    """A message, shared by all the readers that wait for it. Most have only one fragment."""

    __slots__ = ("first_frame", "fragments", "readers", "size")

    def __init__(self, fragments: Sequence[bytes | memoryview], size: int) -> None:
        self.fragments = fragments
        self.first_frame = text_frame(fragments, 0)
        self.size = size
        self.readers = 0

    @classmethod
    def of(cls, payload: bytes) -> "Outgoing":
        if (size := len(payload)) <= _FRAGMENT_BYTES:
            return cls([payload], size)
        whole, starts = memoryview(payload), range(0, size, _FRAGMENT_BYTES)
        return cls([whole[at : at + _FRAGMENT_BYTES] for at in starts], size)


class _RoundRobin:
    """Serves queues in turn, and rests once its budget is spent, so that it never hogs the loop."""

    def __init__(self, budget: int, rest_s: float) -> None:
        self._budget, self._rest_s = budget, rest_s
        self._due: deque[SendQueue] = deque()
        self._woken = asyncio.Event()

    def join(self, queue: "SendQueue") -> None:
        if not self._due:
            self._woken.set()
        self._due.append(queue)

    async def run(self) -> NoReturn:
        while True:
            await self._woken.wait()
            cost = 0
            while self._due and cost < self._budget:
                cost += self._due.popleft().write_some() + _COST_OF_A_WRITE
            if self._due:
                await asyncio.sleep(self._rest_s)
            else:
                self._woken.clear()


class SendScheduler:
    """Writes for all queues."""

    def __init__(self, clock: Clock, limits: Limits, metrics: Metrics) -> None:
        self.dropped = metrics.counter("dropped_viewers", "Sockets cut off for not reading")
        self.clock = clock
        self.limits = limits
        self.queues: set[SendQueue] = set()
        metrics.gauge("connections", "Open websockets").set_function(lambda: len(self.queues))
        self.budget = Budget(limits.total_unsent_bytes)
        self._loop = asyncio.get_running_loop()
        self._passed = 0
        self._light = _RoundRobin(budget=512 * KIB, rest_s=0)
        # A loop that only yields keeps the GIL from the threads that query, so this one sleeps.
        self._heavy = _RoundRobin(budget=2 * MIB, rest_s=0.001)

    def lets_pass(self, size: int) -> bool:
        """Whether a message may be written at once. So many may in each turn of the loop."""
        if size > _BYTES_A_WRITE or self._passed > _BYTES_AT_ONCE:
            return False
        if not self._passed:
            self._loop.call_soon(setattr, self, "_passed", 0)
        self._passed += size + _COST_OF_A_WRITE
        return True

    def schedule(self, queue: "SendQueue") -> None:
        """Nobody waits behind those with more than one write ahead of them."""
        (self._heavy if queue.unsent > _BYTES_A_WRITE else self._light).join(queue)

    def hold(self, message: Outgoing) -> None:
        """A message counts once towards the total, however many readers wait for it."""
        message.readers += 1
        if message.readers == 1:
            self.budget.used += message.size

    def release(self, message: Outgoing) -> None:
        message.readers -= 1
        if message.readers == 0:
            self.budget.used -= message.size

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._light.run)
            tasks.start_soon(self._heavy.run)


class SendQueue:
    """One reader's messages, in order. It is the `Channel` that features talk to."""

    def __init__(self, scheduler: SendScheduler, socket: Socket) -> None:
        self.unsent = 0
        self._scheduler = scheduler
        self._socket = socket
        self._messages: deque[Outgoing] = deque()
        self._frames_written = 0
        self._deferred: dict[object, Message[Any]] = {}
        self._scheduled = False
        self._closed = False
        self._closing: tuple[int, str] | None = None
        self._deadline: Timer | None = None
        self._caught_up: asyncio.Event | None = None
        socket.on_writable = self._resume
        socket.account.cut_off = self._cut_off
        scheduler.queues.add(self)

    @property
    def behind(self) -> bool:
        return self.unsent > _BEHIND_BYTES

    def send(self, message: Message[Any]) -> None:
        if message.encoded is None:
            message.encoded = Outgoing.of(notification(message.method, message.params()))
        self._add(message.encoded)

    def request(self, request_id: str, method: Method[Any, Any], params: object) -> None:
        self.send_bytes(jsonrpc.request(request_id, method.name, params))

    def send_bytes(self, payload: bytes) -> None:
        self._add(Outgoing.of(payload))

    def send_fragments(self, fragments: list[bytes]) -> None:
        self._add(Outgoing(fragments, sum(map(len, fragments))))

    def send_latest(self, key: object, message: Message[Any]) -> None:
        self._deferred.pop(key, None)
        if not self.behind:
            self.send(message)
        elif len(self._deferred) < _DEFERRED_MESSAGES:
            self._deferred[key] = message
        else:
            self.drop("it is too far behind")

    def withdraw(self, key: object) -> None:
        self._deferred.pop(key, None)

    async def wait_until_caught_up(self) -> None:
        while self.behind:
            self._caught_up = self._caught_up or asyncio.Event()
            await self._caught_up.wait()

    def close(self, code: int, reason: str) -> None:
        self._closing = self._closing or (code, reason)
        self._schedule()

    def drop(self, why: str) -> None:
        logger.warning("dropping a reader: %s", why)
        self._cut_off()

    def _cut_off(self) -> None:
        self._scheduler.dropped.inc()
        self._socket.abort()
        self.discard()

    def discard(self) -> None:
        self._closed = True
        self._scheduler.queues.discard(self)
        while self._messages:
            self._scheduler.release(self._messages.popleft())
        self._socket.account.close()
        self._deferred.clear()
        self.unsent = 0
        self._clear_deadline()
        self._wake_waiters()

    def write_some(self) -> int:
        """For `SendScheduler`. Small messages share a write, and a large one goes in pieces."""
        self._scheduled = False
        if self._closed:
            return 0
        frames: list[bytes] = []
        written = 0
        while self._messages and written < _BYTES_A_WRITE and self._socket.can_write:
            frames.append(self._next_frame())
            written += len(frames[-1])
        if frames:
            self._socket.write(b"".join(frames))
            self._socket.account.since = time.monotonic()
        while self._deferred and not self.behind:
            self.send(self._deferred.pop(next(iter(self._deferred))))
        if not self.behind:
            self._wake_waiters()

        if not self._socket.can_write:
            self._set_deadline()
        elif self._messages:
            self._schedule()
        elif self._closing:
            self._socket.close(*self._closing)
        return written

    def _add(self, message: Outgoing) -> None:
        if self._closed or self._closing:
            return
        if (
            not self._messages
            and self._socket.can_write
            and len(message.fragments) == 1
            and self._scheduler.lets_pass(message.size)
        ):
            self._socket.write(message.first_frame)
            return
        self._messages.append(message)
        self.unsent += message.size
        self._scheduler.hold(message)
        self._schedule()
        if self.unsent > self._scheduler.limits.unsent_bytes:
            self.drop("it is too far behind")
        else:
            self._socket.account.add(message.size, shared=True)

    def _next_frame(self) -> bytes:
        message = self._messages[0]
        index = self._frames_written
        frame = text_frame(message.fragments, index) if index else message.first_frame
        self._frames_written += 1
        if self._frames_written == len(message.fragments):
            self._frames_written = 0
            self.unsent -= message.size
            self._socket.account.add(-message.size, shared=True)
            self._scheduler.release(self._messages.popleft())
        return frame

    def _schedule(self) -> None:
        if not self._scheduled:
            self._scheduled = True
            self._scheduler.schedule(self)

    def _resume(self) -> None:
        self._clear_deadline()
        self._schedule()

    def _set_deadline(self) -> None:
        if self._deadline is None and not self._closed:
            patience = self._scheduler.limits.write_timeout_ms
            self._deadline = self._scheduler.clock.call_later(
                patience, lambda: self.drop("it has stopped reading")
            )

    def _clear_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _wake_waiters(self) -> None:
        if self._caught_up:
            self._caught_up.set()
            self._caught_up = None
