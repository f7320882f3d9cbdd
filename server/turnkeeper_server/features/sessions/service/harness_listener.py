"""What a harness's coming and going means for its sessions."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import TurnCancel
from turnkeeper_server.db.sql import NEWEST
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.connections import told
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.service.withdrawal import withdraw_unserved
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore


class SessionsOnHarness:
    """The `HarnessListener` of sessions."""

    def __init__(self, service: SessionService) -> None:
        self._service = service

    async def users_dropped(self, tx: Transaction, record: HarnessRecord) -> None:
        await withdraw_unserved(self._service, tx, record)

    async def registered(
        self, tx: Transaction, name: str, turns: frozenset[str], same_instance: bool
    ) -> None:
        slots = await tx[SlotStore].of(name)
        stragglers: dict[str, str | None] = {}
        for action_id in sorted(turns - slots.turns_that_go_on(same_instance)):
            action = await tx[SessionStore].action(action_id)
            stragglers[action_id] = action.session_id if action else None
            tx.announce(told(name, methods.TURN_CANCEL, TurnCancel(action_id)))
        # First, so that a run that the restart cut off ends for that reason.
        self._service.harness_changed(tx, name, restarted=not same_instance)
        affected = slots.sessions()
        slots.set_stragglers(stragglers)
        reconnect = commands.Reconnect(same_instance, turns)
        await self._service.apply_to_all(tx, slots, affected, reconnect)

    async def went_offline(self, tx: Transaction, name: str) -> None:
        slots = await tx[SlotStore].of(name)
        await self._service.apply_to_all(tx, slots, slots.sessions(), commands.Tick())
        self._service.harness_changed(tx, name)

    def workspaces_changed(self, tx: Transaction, name: str) -> None:
        self._service.harness_changed(tx, name)

    async def has_sessions_in(self, tx: Transaction, name: str, workspace: str) -> bool:
        there = queries.SessionFilter(harness=name, workspace=workspace)
        return bool(await tx.database.read(queries.session_page, there, NEWEST, 1))
