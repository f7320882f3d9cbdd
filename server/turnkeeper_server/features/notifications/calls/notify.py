"""The `notify.*` calls. A person sees only their own targets, even if they are an admin."""

from functools import partial

from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.console import digest_link
from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.notify import (
    NotifyAdd,
    NotifyAdded,
    NotifyChoice,
    NotifyTarget,
    NotifyTargets,
    NotifyTested,
)
from turnkeeper_protocol.wire import Empty, NoParams, timestamp
from turnkeeper_server.api.call import Call, Later, result_after_commit
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.notifications.model.targets import Target
from turnkeeper_server.features.notifications.rules import pending
from turnkeeper_server.features.notifications.rules.wording import Line, Message
from turnkeeper_server.features.notifications.service.messenger import Messenger, why_unavailable
from turnkeeper_server.features.notifications.store.targets import TargetStore, targets_of
from turnkeeper_server.features.tasks.rules.terms import checked_zone

_TEST = Message([Line("This is a test. Turnkeeper can reach you here.", digest_link(""))])


class NotifyCalls:
    def __init__(self, committer: Committer, messenger: Messenger, zone: str) -> None:
        self._committer = committer
        self._messenger = messenger
        self._zone = zone

    def add_routes(self, router: Router) -> None:
        router.changes(methods.NOTIFY_ADD, self._add, prepare=self._vet)
        router.reads(methods.NOTIFY_LIST, self._list)
        router.changes(methods.NOTIFY_REMOVE, _remove)
        router.changes(methods.NOTIFY_TEST, self._test)

    async def _vet(self, call: Call, params: NotifyAdd) -> object:
        return await self._messenger.vet(call.caller, params.url.strip())

    async def _add(self, tx: Transaction, call: Call, params: NotifyAdd) -> NotifyAdded:
        owner, plugin = call.caller.name, call.prepared
        count = len(await tx[TargetStore].of(owner)) + 1
        check_limit("your list", count, LIMITS.notify_targets, "targets")
        target = Target(
            id=str(uuid7()),
            owner=owner,
            url=params.url.strip(),
            service=plugin.service,
            host=plugin.host[0] if plugin.host else None,
            events=tuple(dict.fromkeys(params.events)),
            delay_ms=params.delay_ms,
            digest_at=params.digest_at,
            timezone=checked_zone(params.timezone or self._zone).key,
            created_at=tx.now,
        )
        tx[TargetStore].save(pending.with_next_digest(target, tx.now))
        return NotifyAdded(target.id)

    async def _list(self, call: Call, _: NoParams) -> NotifyTargets:
        targets = await self._committer.database.read(targets_of, call.caller.name)
        return NotifyTargets([*map(_view, targets)], why_unavailable())

    async def _test(self, tx: Transaction, call: Call, params: NotifyChoice) -> Later[NotifyTested]:
        target = await _own_target(tx, call, params)
        return result_after_commit(tx, partial(self._send_test, call.caller, target))

    async def _send_test(self, person: Identity, target: Target) -> NotifyTested:
        if error := await self._messenger.send(person, target, _TEST, is_test=True):
            return NotifyTested(False, error)

        async def mend(tx: Transaction) -> None:
            if current := (await tx[TargetStore].of(target.owner)).get(target.id):
                # What waits for its next attempt goes at once.
                quiet_until = 0 if current.failures else current.quiet_until
                tx[TargetStore].save(
                    replace(pending.mended(current, tx.now), quiet_until=quiet_until)
                )

        await self._committer.submit(mend)
        return NotifyTested(True, f"The {target.service} service took the message.")


async def _remove(tx: Transaction, call: Call, params: NotifyChoice) -> Empty:
    tx[TargetStore].delete(await _own_target(tx, call, params))
    return Empty()


async def _own_target(tx: Transaction, call: Call, params: NotifyChoice) -> Target:
    if target := (await tx[TargetStore].of(call.caller.name)).get(params.id):
        return target
    # It isn't quoted, since someone may give the URL by mistake.
    raise refusal(Reason.NOT_FOUND, "you have no notification target with that id")


def _view(target: Target) -> NotifyTarget:
    return NotifyTarget(
        id=target.id,
        service=target.service,
        host=target.host,
        events=target.events,
        delay_ms=target.delay_ms,
        digest_at=target.digest_at,
        timezone=target.timezone,
        created_at=timestamp(target.created_at),
        last_sent_at=timestamp(target.last_sent_at) if target.last_sent_at else None,
        error=target.error,
        failing_since=timestamp(target.failing_since) if target.failing_since else None,
        paused=target.paused,
    )
