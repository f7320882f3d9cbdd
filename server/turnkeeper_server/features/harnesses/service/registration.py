"""A harness coming and going."""

import logging
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.harness import HarnessRegister, Registered, SessionClose
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.connections import (
    HarnessConnections,
    HarnessMoved,
    told,
)
from turnkeeper_server.features.harnesses.store import HarnessStore

logger = logging.getLogger(__name__)

_CLOCK_SLACK_MS = 1000
_PATIENCE_MS = 2000


class HarnessListener(Protocol):
    """Whatever has work on harnesses. It is called inside the transaction."""

    async def users_dropped(self, tx: Transaction, record: HarnessRecord) -> None: ...

    async def registered(
        self, tx: Transaction, name: str, turns: frozenset[str], same_instance: bool
    ) -> None: ...

    async def went_offline(self, tx: Transaction, name: str) -> None: ...

    def workspaces_changed(self, tx: Transaction, name: str) -> None: ...

    async def has_sessions_in(self, tx: Transaction, name: str, workspace: str) -> bool: ...


class Registration:
    """Keeps each harness's record true to its connection."""

    listener: HarnessListener

    def __init__(
        self,
        committer: Committer,
        connections: HarnessConnections,
        deployment: Deployment,
    ) -> None:
        self._deployment = deployment
        self._committer = committer
        self._connections = connections
        self._watched: set[Remote] = set()

    def add_routes(self, router: Router) -> None:
        router.changes(methods.HARNESS_REGISTER, self._register)

    async def mark_orphans_offline(self, tx: Transaction) -> None:
        """No connection outlives its node."""
        live_nodes = await self._deployment.live_nodes(tx.database)
        for record in list((await tx[HarnessStore].all()).values()):
            if record.connection and record.node not in live_nodes:
                await self._mark_offline(record.name, record.connection, tx)

    async def _register(self, tx: Transaction, call: Call, offer: HarnessRegister) -> Registered:
        name = call.caller.name
        if call.remote.gone:
            # It mustn't displace the connection that has replaced it.
            raise refusal(Reason.INVALID_STATE, "this connection has closed")
        old = (await tx[HarnessStore].all()).get(name)
        if old and call.remote.signed_in_at + _CLOCK_SLACK_MS < old.connected_at <= tx.now:
            # As when a node that had hung reads what the harness sent before it gave up on it.
            raise refusal(Reason.INVALID_STATE, "a newer connection has registered as this harness")
        self._watch(name, call.remote)
        record = HarnessRecord(
            name=name,
            version=old.version if old else 0,
            epoch=old.epoch + 1 if old else 1,
            connection=call.remote.id,
            node=self._deployment.node,
            connected_at=call.remote.signed_in_at,
            instance_id=offer.instance_id,
            capacity=offer.capacity,
            agents=offer.agents,
            workspaces=offer.workspaces,
            users=offer.users,
            can=offer.can,
            added_workspaces=old.added_workspaces if old else (),
            removed_workspaces=old.removed_workspaces if old else {},
        )
        if old and set(old.users) - set(offer.users):
            # Before the harness counts as online, when one of their prompts could start.
            await self.listener.users_dropped(tx, record)
        tx[HarnessStore].save(record.with_workspace_times(old, tx.now))
        _announce_move(tx, name, call.remote.id)
        tx.after_commit(partial(self._connections.attach, name, call.remote))

        tx.after_commit(partial(self._connections.note_jobs, name, offer.jobs))
        for session_id in old.deleted_sessions if old else ():
            tx.announce(told(name, methods.SESSION_CLOSE, SessionClose(session_id)))

        same_instance = old is not None and old.instance_id == offer.instance_id
        await self.listener.registered(tx, name, frozenset(offer.turns), same_instance)
        return Registered(record.epoch, _PATIENCE_MS if self._deployment.is_shared else None)

    def _watch(self, name: str, remote: Remote) -> None:
        """From before the commit, which may happen without our hearing of it."""

        def leave() -> None:
            self._watched.remove(remote)
            self._committer.submit_until_stored(partial(self._mark_offline, name, remote.id))

        if remote not in self._watched:
            self._watched.add(remote)
            remote.when_gone(leave)

    async def _mark_offline(self, name: str, connection: str, tx: Transaction) -> None:
        record = (await tx[HarnessStore].all()).get(name)
        if record and record.connection == connection:
            tx[HarnessStore].save(replace(record, connection=None))
            _announce_move(tx, name, None)
            await self.listener.went_offline(tx, name)


def _announce_move(tx: Transaction, name: str, connection: str | None) -> None:
    tx.announce(HarnessMoved(name, connection))
    news = "a harness registered" if connection else "a harness went offline"
    tx.after_commit(partial(logger.info, news, extra={"facts": {"harness": name}}))
