"""Questions and hints for a harness, of which nothing is stored, from a caller on any node."""

import asyncio
from functools import partial
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Raw
from uuid_utils import uuid7

from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS, MIB
from turnkeeper_protocol.methods import SERVER_MESSAGES, Method, Notification
from turnkeeper_protocol.wire import encode
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import START_TIMEOUT_MS
from turnkeeper_server.features.harnesses.service.connections import (
    HarnessConnections,
    HarnessMoved,
    told,
)

P = TypeVar("P")
R = TypeVar("R")

_ANSWER_BYTES = LIMITS.frame_bytes - MIB
_ERROR_LENGTH = 1000
_OPEN_REQUESTS = 64
_METHODS = {each.name: each for each in SERVER_MESSAGES if isinstance(each, Method)}


class HarnessAsked(Notice, frozen=True):
    """The node that has this harness's connection is to send it the request."""

    harness: str
    id: str
    method: str
    params: bytes


class HarnessAnswered(Notice, frozen=True):
    """An `error` says why there is no `result`."""

    id: str
    result: bytes = b""
    error: str | None = None


class _Request(NamedTuple):
    harness: str
    method: Method[Any, Any]
    to: str
    answer: asyncio.Future[Any]


class HarnessRequests:
    """They go through a commit only if the harness is connected to another node."""

    def __init__(self, committer: Committer, connections: HarnessConnections) -> None:
        self._committer = committer
        self._connections = connections
        self._open: dict[str, _Request] = {}
        committer.notices.on(HarnessAsked, self._send)
        committer.notices.on(HarnessAnswered, self._end)
        committer.notices.on(HarnessMoved, self._lose)

    def ask(
        self,
        harness: str,
        method: Method[P, R],
        params: P,
        to: str,
        timeout_ms: int = START_TIMEOUT_MS,
    ) -> asyncio.Future[R]:
        """`to` says what the harness is to do, for the error if it doesn't."""
        waiting = sum(each.harness == harness for each in self._open.values())
        check_limit(f"the harness {harness!r}", waiting + 1, _OPEN_REQUESTS, "open requests")
        asked = HarnessAsked(harness, str(uuid7()), method.name, encode(params))
        answer: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._open[asked.id] = _Request(harness, method, to, answer)
        give_up = partial(self._end, HarnessAnswered(asked.id, error="it didn't answer in time"))
        timer = self._committer.clock.call_later(timeout_ms, give_up)
        answer.add_done_callback(lambda _: timer.cancel())
        answer.add_done_callback(lambda _: self._open.pop(asked.id))
        self._post(asked, is_for_this_node=self._connections.has(harness))
        return answer

    def tell(self, tx: Transaction, harness: str, message: Notification[P], params: P) -> None:
        """From a job that changes nothing. The harness hears it in the order of the commits."""
        notice = told(harness, message, params)
        if self._connections.has(harness):
            tx.announce(notice)
        else:
            _announce_to_other_nodes(tx, notice)

    def _post(self, notice: Notice, *, is_for_this_node: bool) -> None:
        async def announce(tx: Transaction) -> None:
            _announce_to_other_nodes(tx, notice)

        if is_for_this_node:
            self._committer.notices.post(notice)
        else:
            self._committer.submit_until_stored(announce)

    def _send(self, asked: HarnessAsked) -> None:
        is_ours = asked.id in self._open

        def on_reply(reply: Raw | str) -> None:
            self._post(_answered(asked.id, reply), is_for_this_node=is_ours)

        method, params = _METHODS[asked.method], Raw(asked.params)
        self._connections.request(asked.harness, method, asked.id, params, on_reply)

    def _lose(self, moved: HarnessMoved) -> None:
        for request_id, request in self._open.items():
            if request.harness == moved.harness:
                self._end(HarnessAnswered(request_id, error="its connection ended"))

    def _end(self, answered: HarnessAnswered) -> None:
        if not (request := self._open.get(answered.id)) or request.answer.done():
            return
        if (why := answered.error) is None:
            try:
                request.answer.set_result(request.method.decode_result(answered.result))
                return
            except msgspec.DecodeError as error:
                why = f"its answer is malformed: {error}"
        message = f"the harness {request.harness!r} didn't {request.to}: {why}"
        request.answer.set_exception(refusal(Reason.INVALID_STATE, message))


def _announce_to_other_nodes(tx: Transaction, notice: Notice) -> None:
    tx.edits += 1  # Nothing is stored, but only a commit carries a notice to other nodes.
    tx.announce(notice)


def _answered(request_id: str, reply: Raw | str) -> HarnessAnswered:
    if isinstance(reply, str):
        return HarnessAnswered(request_id, error=reply[:_ERROR_LENGTH])
    if len(reply) > _ANSWER_BYTES:
        return HarnessAnswered(request_id, error=f"its answer is over {_ANSWER_BYTES // MIB} MiB")
    return HarnessAnswered(request_id, bytes(reply))
