"""`harness.check`: carries the question to the harness's node, and its answer back."""

import asyncio
from functools import partial

import msgspec
from msgspec import Raw
from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.checkup import Checkup, HarnessCheck
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.wire import NoParams
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import START_TIMEOUT_MS
from turnkeeper_server.features.harnesses.service.connections import (
    HarnessConnections,
    HarnessMoved,
)
from turnkeeper_server.features.harnesses.service.offers import harnesses_open_to, unknown

_ANSWER_BYTES = MIB


class CheckAsked(Notice, frozen=True):
    harness: str
    id: str


class CheckAnswered(Notice, frozen=True):
    """A string says why there is no checkup."""

    id: str
    outcome: Checkup | str


class CheckCalls:
    def __init__(self, committer: Committer, connections: HarnessConnections) -> None:
        self._committer = committer
        self._connections = connections
        # This node's callers, by the id of their check, each with the harness that it waits for.
        self._waiting: dict[str, tuple[str, Later[Checkup]]] = {}
        committer.notices.on(CheckAsked, self._ask)
        committer.notices.on(CheckAnswered, lambda answer: self._end(answer.id, answer.outcome))
        committer.notices.on(HarnessMoved, self._lose)

    def add_routes(self, router: Router) -> None:
        router.changes(methods.HARNESS_CHECK, self._check)

    async def _check(self, tx: Transaction, call: Call, params: HarnessCheck) -> Later[Checkup]:
        harnesses = {each.name: each for each in await harnesses_open_to(tx, call.caller)}
        if params.harness not in harnesses:
            raise unknown("harness", params.harness, set(harnesses))
        if not harnesses[params.harness].online:
            raise refusal(Reason.INVALID_STATE, f"the harness {params.harness!r} is offline")
        later: Later[Checkup] = asyncio.get_running_loop().create_future()
        asked = CheckAsked(params.harness, str(uuid7()))
        tx.after_commit(partial(self._wait, asked, later))
        await _tell_every_node(asked, tx)
        return later

    def _wait(self, asked: CheckAsked, later: Later[Checkup]) -> None:
        self._waiting[asked.id] = asked.harness, later
        give_up = partial(self._end, asked.id, "it didn't answer in time")
        timer = self._committer.clock.call_later(START_TIMEOUT_MS, give_up)
        later.add_done_callback(lambda _: timer.cancel())
        later.add_done_callback(lambda _: self._waiting.pop(asked.id))

    def _ask(self, asked: CheckAsked) -> None:
        def on_reply(reply: Raw | str) -> None:
            answered = CheckAnswered(asked.id, _outcome_of(reply))
            self._committer.submit_until_stored(partial(_tell_every_node, answered))

        self._connections.request(
            asked.harness, methods.AGENT_CHECK, asked.id, NoParams(), on_reply
        )

    def _lose(self, moved: HarnessMoved) -> None:
        for check_id, (harness, _) in self._waiting.items():
            if harness == moved.harness:
                self._end(check_id, "its connection ended")

    def _end(self, check_id: str, outcome: Checkup | str) -> None:
        harness, later = self._waiting.get(check_id, ("", None))
        if later is None or later.done():
            return
        if isinstance(outcome, str):
            message = f"the harness {harness!r} didn't check its agents: {outcome}"
            later.set_exception(refusal(Reason.INVALID_STATE, message))
        else:
            later.set_result(outcome)


async def _tell_every_node(notice: CheckAsked | CheckAnswered, tx: Transaction) -> None:
    tx.edits += 1  # Nothing is stored, but only a commit carries a notice to other nodes.
    tx.announce(notice)


def _outcome_of(reply: Raw | str) -> Checkup | str:
    if isinstance(reply, str):
        return reply[:1000]
    if len(reply) > _ANSWER_BYTES:
        return f"its answer is over {_ANSWER_BYTES // MIB} MiB"
    try:
        return methods.AGENT_CHECK.decode_result(reply)
    except msgspec.DecodeError as error:
        return f"its answer is malformed: {error}"
