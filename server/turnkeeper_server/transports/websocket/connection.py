"""One connection's calls, taken in the order sent.

A change is submitted to the committer and not waited for, so a connection's changes share
commits. A read first waits for the changes before it. A call that waits holds up nothing.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from types import CoroutineType
from typing import Any

from msgspec import Raw

from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.methods import METHODS, Effect
from turnkeeper_protocol.wire import as_uuid
from turnkeeper_server.api.call import InPieces
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router, caller_of
from turnkeeper_server.transports.budget import Account
from turnkeeper_server.transports.websocket.faults import as_refusal
from turnkeeper_server.transports.websocket.frames import Answered, Asked, ParsedFrame
from turnkeeper_server.transports.websocket.receive_queue import Steps
from turnkeeper_server.transports.websocket.send_queue import SendQueue

Reply = Callable[[Any], None]

_CHANGES = frozenset(name for name, each in METHODS.items() if each.effect is not Effect.READS)
_BYTES_IN_FLIGHT = LIMITS.frame_bytes
_SMALL_REPLY_BYTES = 16 * KIB


class Connection:
    """Turns one socket's frames into calls, and their outcomes into replies."""

    def __init__(self, remote: Remote, out: SendQueue, router: Router, account: Account) -> None:
        self._remote = remote
        self._out = out
        self._router = router
        self._changes: dict[asyncio.Future[Any], tuple[Reply, int]] = {}
        self._bytes_in_flight = 0
        self._change_settled = asyncio.Event()
        self._waits: set[asyncio.Future[Any]] = set()
        self._held = _Held(account)
        remote.when_gone(self._abandon_waits)

    def receive(self, frames: list[ParsedFrame]) -> Steps:
        for frame in frames:
            batch = _Batch(self._out, self._held) if frame.is_batch else None
            for member in frame.members:
                if isinstance(member, Answered):
                    self._remote.on_response(_unquoted(member.id), member.outcome)
                    continue
                if self._out.behind:
                    yield self._out.wait_until_caught_up()
                while self._changes and (member.method not in _CHANGES or self._is_saturated()):
                    self._change_settled.clear()
                    yield self._change_settled.wait()
                reply: Reply = _ignore
                if member.id:
                    reply = batch.expect(member.id) if batch else partial(self._reply, member.id)
                if type(outcome := self._admit(member)) is CoroutineType:
                    yield self._finish_call(member, outcome, reply)
                else:
                    self._follow(member, outcome, reply)
            if batch:
                batch.seal()

    def _admit(self, call: Asked) -> Any:
        try:
            if call.request and not call.error:
                return self._router.admit(self._remote, call.request, as_uuid(_unquoted(call.id)))
            if call.request:
                caller_of(self._remote, call.request.method)  # A wrong role counts first.
            return call.error
        except Exception as error:
            return as_refusal(error, call.method)

    async def _finish_call(self, call: Asked, rest: Awaitable[Any], reply: Reply) -> None:
        try:
            outcome = await rest
        except Exception as error:
            outcome = as_refusal(error, call.method)
        self._follow(call, outcome, reply)

    def _follow(self, call: Asked, outcome: Any, reply: Reply) -> None:
        if call.method in _CHANGES and isinstance(outcome, asyncio.Future):
            self._changes[outcome] = reply, (size := len(call.params))
            self._bytes_in_flight += size
            outcome.add_done_callback(self._committed)
        else:
            self._conclude(reply, outcome)

    def _is_saturated(self) -> bool:
        too_many = len(self._changes) >= LIMITS.calls_in_flight
        return too_many or self._bytes_in_flight >= _BYTES_IN_FLIGHT

    def _committed(self, future: asyncio.Future[Any]) -> None:
        reply, size = self._changes.pop(future)
        self._bytes_in_flight -= size
        self._change_settled.set()
        self._conclude(reply, future.exception() or future.result())

    def _conclude(self, reply: Reply, outcome: Any) -> None:
        if not isinstance(outcome, asyncio.Future):
            reply(outcome)
        elif self._remote.gone:
            outcome.cancel()
        elif len(self._waits) >= LIMITS.waits_in_flight:
            outcome.cancel()
            message = f"this connection already has its limit of {len(self._waits)} calls waiting"
            reply(refusal(Reason.TOO_LARGE, message, limit=LIMITS.waits_in_flight))
        elif self._held.size > LIMITS.frame_bytes:
            outcome.cancel()
            message = (
                f"waiting batches hold over the limit of {LIMITS.frame_bytes} bytes of replies"
            )
            reply(refusal(Reason.TOO_LARGE, message, limit=LIMITS.frame_bytes))
        else:
            self._waits.add(outcome)
            outcome.add_done_callback(partial(self._waited, reply))

    def _waited(self, reply: Reply, future: asyncio.Future[Any]) -> None:
        self._waits.discard(future)
        if not future.cancelled():
            reply(future.exception() or future.result())

    def _abandon_waits(self) -> None:
        for future in self._waits:
            future.cancel()

    def _reply(self, request_id: bytes, outcome: Any) -> None:
        if type(outcome) is InPieces:
            start = jsonrpc.response(Raw(request_id), None).removesuffix(b"null}")
            self._out.send_fragments([start, *outcome.pieces, b"}"])
        else:
            self._out.send_bytes(jsonrpc.response(Raw(request_id), outcome))


@dataclass
class _Held:
    """The replies that a connection's batches keep until their last member is answered."""

    account: Account
    size: int = 0

    def add(self, size: int) -> None:
        self.size += size
        self.account.add(size)


class _Batch:
    """Gathers a batch's replies into one frame."""

    def __init__(self, out: SendQueue, held: _Held) -> None:
        self._out = out
        self._held = held
        self._replies: list[bytes] = []
        self._missing = 0
        self._sealed = False
        # The rest of the frame is kept for small replies, as those of changes always are.
        self._room = LIMITS.frame_bytes - LIMITS.batch_length * _SMALL_REPLY_BYTES

    def expect(self, request_id: bytes) -> Reply:
        self._missing += 1
        self._replies.append(b"")
        return partial(self._fill, len(self._replies) - 1, request_id)

    def seal(self) -> None:
        self._sealed = True
        self._send_if_complete()

    def _fill(self, index: int, request_id: bytes, outcome: Any) -> None:
        if type(outcome) is InPieces:
            outcome = Raw(b"".join(outcome.pieces))
        encoded = jsonrpc.response(Raw(request_id), outcome)
        if len(encoded) > max(self._room, _SMALL_REPLY_BYTES):
            message = f"the batch's replies pass the limit of {LIMITS.frame_bytes} bytes a frame"
            encoded = jsonrpc.response(Raw(request_id), refusal(Reason.TOO_LARGE, message))
        self._room -= len(encoded)
        self._held.add(len(encoded))
        self._replies[index] = encoded
        self._missing -= 1
        self._send_if_complete()

    def _send_if_complete(self) -> None:
        if self._sealed and not self._missing and self._replies:
            self._held.add(-sum(map(len, self._replies)))
            self._out.send_bytes(b"[" + b",".join(self._replies) + b"]")


def _ignore(_: Any) -> None:
    """A notification gets no reply, not even an error."""


def _unquoted(id: bytes) -> str:
    return id.strip(b'"').decode()
