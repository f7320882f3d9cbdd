"""One connection's calls, taken in the order sent.

A change is submitted to the committer and not waited for, so a connection's changes share
commits. A read first waits for the changes before it. A call that waits holds up nothing.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from turnkeeper_protocol import jsonrpc
from turnkeeper_protocol.errors import ErrorObject, Reason, RpcError, refusal
from turnkeeper_protocol.jsonrpc import NULL, Envelope
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.methods import METHODS, Effect
from turnkeeper_protocol.wire import as_uuid
from turnkeeper_server.api.call import InPieces
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.transports.budget import Account
from turnkeeper_server.transports.websocket import frames
from turnkeeper_server.transports.websocket.dispatch import Dispatcher
from turnkeeper_server.transports.websocket.send_queue import SendQueue

Reply = Callable[[Any], None]

_CHANGES = frozenset(name for name, each in METHODS.items() if each.effect is not Effect.READS)
_BYTES_IN_FLIGHT = LIMITS.frame_bytes
_SMALL_REPLY_BYTES = 16 * KIB
_CALLS_BETWEEN_YIELDS = 64


class Connection:
    """Turns one socket's frames into calls, and their outcomes into replies."""

    def __init__(
        self, remote: Remote, out: SendQueue, dispatcher: Dispatcher, account: Account
    ) -> None:
        self._remote = remote
        self._out = out
        self._dispatcher = dispatcher
        self._changes: dict[asyncio.Future[Any], int] = {}
        self._bytes_in_flight = 0
        self._change_settled = asyncio.Event()
        self._waits: set[asyncio.Future[Any]] = set()
        self._held = _Held(account)
        self._calls = 0
        remote.when_gone(self._abandon_waits)

    async def receive(self, text: bytes | None) -> None:
        """Take one frame, or None for a binary one."""
        try:
            if text is None:
                raise refusal(Reason.INVALID_REQUEST, "send JSON in text frames, not binary ones")
            members, is_batch = frames.parse(text)
        except RpcError as error:
            await self._out.wait_until_caught_up()
            self._reply(NULL, error)
            return

        batch = _Batch(self._out, self._held) if is_batch else None
        for member in members:
            if isinstance(member, Envelope) and member.method is None:
                self._remote.on_response(_id_of(member), _outcome_of(member))
                continue
            if self._out.behind:
                await self._out.wait_until_caught_up()
            reply: Reply = _ignore
            if member.id:
                reply = batch.expect(member.id) if batch else partial(self._reply, member.id)
            if isinstance(member, Envelope):
                await self._call(member, reply)
            else:
                reply(member.error)
        if batch:
            batch.seal()

    async def _call(self, request: Envelope, reply: Reply) -> None:
        is_change = request.method in _CHANGES
        while self._changes and (not is_change or self._is_saturated()):
            self._change_settled.clear()
            await self._change_settled.wait()

        call_id = as_uuid(_id_of(request))
        outcome = await self._dispatcher.dispatch(self._remote, request, call_id)
        if is_change and isinstance(outcome, asyncio.Future):
            self._changes[outcome] = len(request.params)
            self._bytes_in_flight += len(request.params)
            outcome.add_done_callback(partial(self._committed, reply))
        else:
            self._conclude(reply, outcome)

        # A read from the cache never suspends, so a flood of them would starve everyone else.
        self._calls += 1
        if self._calls % _CALLS_BETWEEN_YIELDS == 0:
            await asyncio.sleep(0)

    def _is_saturated(self) -> bool:
        too_many = len(self._changes) >= LIMITS.calls_in_flight
        return too_many or self._bytes_in_flight >= _BYTES_IN_FLIGHT

    def _committed(self, reply: Reply, future: asyncio.Future[Any]) -> None:
        self._bytes_in_flight -= self._changes.pop(future)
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

    def _reply(self, request_id: Raw, outcome: Any) -> None:
        if type(outcome) is InPieces:
            start = jsonrpc.response(request_id, None).removesuffix(b"null}")
            self._out.send_fragments([start, *outcome.pieces, b"}"])
        else:
            self._out.send_bytes(jsonrpc.response(request_id, outcome))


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

    def expect(self, request_id: Raw) -> Reply:
        self._missing += 1
        self._replies.append(b"")
        return partial(self._fill, len(self._replies) - 1, request_id)

    def seal(self) -> None:
        self._sealed = True
        self._send_if_complete()

    def _fill(self, index: int, request_id: Raw, outcome: Any) -> None:
        if type(outcome) is InPieces:
            outcome = Raw(b"".join(outcome.pieces))
        encoded = jsonrpc.response(request_id, outcome)
        if len(encoded) > max(self._room, _SMALL_REPLY_BYTES):
            message = f"the batch's replies pass the limit of {LIMITS.frame_bytes} bytes a frame"
            encoded = jsonrpc.response(request_id, refusal(Reason.TOO_LARGE, message))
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


def _id_of(message: Envelope) -> str:
    return bytes(message.id).strip(b'"').decode()


def _outcome_of(response: Envelope) -> Raw | str:
    if not response.error or response.error == jsonrpc.NULL:
        return response.result
    try:
        return msgspec.json.decode(response.error, type=ErrorObject).message
    except msgspec.ValidationError:
        return "the harness answered with a malformed error"
