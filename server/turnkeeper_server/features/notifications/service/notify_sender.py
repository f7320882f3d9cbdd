"""Sends what each target holds as one message, until the service takes it."""

from collections.abc import Awaitable, Callable, Set
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.engine.outbox import Outbox
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.notifications.model.targets import Item, Target
from turnkeeper_server.features.notifications.rules import pending
from turnkeeper_server.features.notifications.rules.wording import Message, message_of
from turnkeeper_server.features.notifications.service import waits
from turnkeeper_server.features.notifications.service.messenger import ATTEMPT_TIMEOUT_S, Messenger
from turnkeeper_server.features.notifications.store import targets
from turnkeeper_server.features.notifications.store.targets import TargetsChanged, TargetStore

_LEASE_MS = 2 * ATTEMPT_TIMEOUT_S * 1000


class _Due(NamedTuple):
    target_id: str
    owner: str


class _Batch(NamedTuple):
    """What one message is made of."""

    person: Identity
    target: Target
    items: list[Item]
    overflow: int


class NotifySender(Outbox[_Due]):
    """Each target is a lane, so a slow service holds up only its own messages."""

    def __init__(
        self,
        committer: Committer,
        messenger: Messenger,
        digest_for: Callable[[Identity], Awaitable[Message]],
        deployment: Deployment,
    ) -> None:
        super().__init__(committer)
        self._messenger = messenger
        self._digest_for = digest_for
        self._deployment = deployment
        self._failed_attempts = committer.metrics.counter(
            "failed_notification_attempts", "Attempts to notify a person that failed"
        )
        for kind in (TargetsChanged, NoticesMissed):
            committer.notices.on(kind, lambda _: self.wake())

    async def next_order(self, busy_lanes: Set[str], now: int) -> tuple[str, _Due] | int | None:
        if not (first := await self._database.read(targets.first_due, busy_lanes)):
            return None
        target_id, owner, due_at = first
        return (target_id, _Due(target_id, owner)) if due_at <= now else due_at

    async def carry_out(self, order: _Due) -> None:
        if not (batch := await self._committer.submit(partial(self._take, order))):
            return
        if batch.items[0].event == "digest":
            message = await self._digest_for(batch.person)
        else:
            message = message_of(batch.items, batch.overflow)
        error = await self._messenger.send(batch.person, batch.target, message)
        self._failed_attempts.inc(error is not None)
        await self.record(partial(_settle, batch, error))

    async def _take(self, order: _Due, tx: Transaction) -> _Batch | None:
        """None if another node has leased the target, or if nothing is left to say."""
        target = (await tx[TargetStore].of(order.owner)).get(order.target_id)
        if target is None or target.due_at is None or target.due_at > tx.now:
            return None
        target = pending.with_digest_if_due(target, tx.now)
        target = pending.with_time_to_reconnect(target, self._deployment.awake_since)
        ripe = pending.ripe_items(target, tx.now)
        found = {each.key: await waits.as_it_stands(tx, target, each) for each in ripe}
        target = pending.withdraw(target, [key for key, each in found.items() if not each])
        items = [each for each in found.values() if each]
        is_due = any(each.due_at <= tx.now for each in items)
        if is_due and self._deployment.is_shared:
            target = replace(target, quiet_until=tx.now + _LEASE_MS)
        tx[TargetStore].save(target)
        if not is_due:
            return None
        overflow = 0 if items[0].event == "digest" else target.overflow
        return _Batch(await known_identity(tx, target.owner), target, items, overflow)


async def _settle(batch: _Batch, error: str | None, tx: Transaction) -> None:
    if target := (await tx[TargetStore].of(batch.target.owner)).get(batch.target.id):
        tx[TargetStore].save(
            pending.after_a_message(target, batch.items, batch.overflow, tx.now)
            if error is None
            else pending.after_a_failure(target, error, tx.now)
        )
