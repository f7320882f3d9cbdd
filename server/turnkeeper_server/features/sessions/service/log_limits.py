"""Keeps an agent from filling the disk, or its owner's share of it, with its log."""

from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.log import omitted
from turnkeeper_protocol.wire import encode
from turnkeeper_server.engine.disk import disk_full
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.person_limits import PersonLimits
from turnkeeper_server.features.sessions.model import Turn
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.sessions import SessionStore


class LogLimits:
    def __init__(self, service: SessionService, shares: PersonLimits) -> None:
        self._service = service
        self._shares = shares

    async def admit(self, tx: Transaction, session_id: str, turn: Turn) -> bool:
        """Whether the turn may log more. On a full disk it must wait, unless it is to end."""
        if turn.is_log_closed:
            return False
        if tx.is_disk_full and not turn.cancelling:
            raise disk_full()
        if not (why := await self.why_no_room(tx, session_id)):
            return True
        session = tx[SessionStore].loaded(session_id).session
        deliver = commands.Deliver(turn.action_id, turn.attempt)
        session = await self._service.apply(tx, session, deliver)
        marker = encode(omitted("the rest of the turn", why))
        self._service.log_updates(tx, session_id, turn.action_id, [marker])
        await self._service.apply(tx, session, commands.CloseLog(turn.action_id, why))
        return False

    async def why_no_room(self, tx: Transaction, session_id: str) -> str | None:
        """What an agent says between turns counts towards the turn before."""
        record, limit = tx[SessionStore].loaded(session_id), self._shares.limits.turn_log_bytes
        if tx.is_disk_full:
            return "the server's disk is full"
        turn = record.session.turn
        has_started = not turn or turn.delivered
        if has_started and record.log_bytes - record.log_bytes_at_start >= limit:
            return f"its log reached the limit of {limit} bytes"
        try:
            await self._shares.require_bytes(tx, record.session.owner)
        except RpcError as error:
            return error.message
        return None
