"""Offers turns and injected prompts to the harnesses on this node, and takes in their answers."""

from functools import partial

import msgspec
from msgspec import Raw

from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import (
    TurnStart,
)
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.service.connections import HarnessConnections
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.harness_notices import (
    PromptOffered,
    TurnOffered,
    TurnOrphaned,
)
from turnkeeper_server.features.sessions.service.sessions import SessionService


class TurnOffers:
    def __init__(
        self, committer: Committer, service: SessionService, connections: HarnessConnections
    ) -> None:
        self._committer = committer
        self._service = service
        self._connections = connections
        committer.notices.on(TurnOffered, self._offer)
        committer.notices.on(PromptOffered, self._offer_prompt)
        committer.notices.on(TurnOrphaned, self._give_up_later)

    def _offer(self, offer: TurnOffered) -> None:
        on_reply = partial(self._start_answered, offer.harness, offer.start)
        self._connections.request(
            offer.harness, methods.TURN_START, offer.start.action_id, offer.start, on_reply
        )

    def _offer_prompt(self, offer: PromptOffered) -> None:
        def on_reply(reply: Raw | str) -> None:
            answer = commands.AnswerInjection(offer.attempt_id, _says(reply, "injected"))
            self._committer.submit_until_stored(
                partial(self._service.apply_if_present, offer.session_id, answer)
            )

        self._connections.request(
            offer.harness, methods.TURN_INJECT, offer.attempt_id, offer.prompt, on_reply
        )

    def _give_up_later(self, orphan: TurnOrphaned) -> None:
        give_up = partial(self._connections.give_up_on, orphan.harness, orphan.action_id)
        self._committer.clock.call_at(orphan.give_up_at, give_up)

    def _start_answered(self, harness: str, start: TurnStart, reply: Raw | str) -> None:
        error = reply if isinstance(reply, str) else None
        turn = start.action_id, start.attempt
        command = (
            commands.Deliver(*turn, _says(reply, "canInject"))
            if error is None
            else commands.Refuse(*turn, error)
        )

        async def work(tx: Transaction) -> None:
            await self._service.apply_if_present(start.agent_session_id, command, tx)
            if error is not None:
                await self._service.release_straggler(tx, harness, start.action_id)

        # The turn's first update, or its end, is often right behind.
        self._committer.submit_until_stored(work, can_wait=error is None)


def _says(reply: Raw | str, field: str) -> bool:
    """Whether a harness's result has this field as true. An error or any other shape hasn't."""
    try:
        result = None if isinstance(reply, str) else msgspec.json.decode(reply)
    except (msgspec.DecodeError, msgspec.ValidationError):
        return False
    return isinstance(result, dict) and result.get(field) is True
