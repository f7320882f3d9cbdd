"""Keeps a process that prints without end from taking the harness's time from the others."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
from anyio.abc import ByteReceiveStream

# All of these are seconds of processor time.
_SLICE_S = 0.001
_BURST_S = 0.25
# A rest earns at least this, so that a flood reaches the server in few calls.
_REFILL_S = 0.01
_ONE_READ_S = 0.0001

_SHARE = 0.2
_LONGEST_REST_S = 1.0


class Pacer:
    """A token bucket for the time that one process's output takes.

    After each slice, other tasks get their turn. Once a burst is used up the reader also rests, so
    that worker threads get the GIL, and the process has to wait for room in its pipe.
    """

    # Those that have used up their burst divide one share between them.
    _resting = 0

    def __init__(self) -> None:
        self._credit, self._credited_at = _BURST_S, time.monotonic()
        self._slice = 0.0
        self._may_rest = True

    async def charge(self, seconds: float) -> None:
        self._slice += seconds
        if self._slice < _SLICE_S:
            return
        earned = (time.monotonic() - self._credited_at) * _SHARE
        left = min(self._credit + earned, _BURST_S) - self._slice
        self._credit, self._slice = max(left, 0), 0
        if left < 0 and self._may_rest:
            self._credit = max(left + _REFILL_S, 0)
            await self._rest(self._credit - left)
        else:
            await anyio.lowlevel.checkpoint()
        self._credited_at = time.monotonic()

    async def receive(self, stream: ByteReceiveStream) -> bytes:
        await self.charge(_ONE_READ_S)
        return await stream.receive()

    @contextmanager
    def without_rests(self) -> Iterator[None]:
        """For when someone waits for what is at the far end of the pipe."""
        self._may_rest = False
        try:
            yield
        finally:
            self._may_rest = True

    async def _rest(self, to_earn: float) -> None:
        Pacer._resting += 1
        try:
            await anyio.sleep(min(to_earn / _SHARE * Pacer._resting, _LONGEST_REST_S))
        finally:
            Pacer._resting -= 1
