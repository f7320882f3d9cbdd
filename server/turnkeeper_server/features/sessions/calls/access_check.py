"""Admits a call to the session that it names."""

from turnkeeper_protocol.methods import Needs
from turnkeeper_protocol.wire import SessionParams
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.model import SessionRecord
from turnkeeper_server.features.sessions.rules import access
from turnkeeper_server.features.sessions.store.cache import SessionCache
from turnkeeper_server.features.sessions.store.sessions import SessionStore


class SessionAccess:
    """The router's `AccessCheck` for the levels view, edit and owner."""

    def __init__(self, committer: Committer) -> None:
        self._committer = committer
        self._cache = committer.caches[SessionCache]

    async def for_read(self, caller: Identity, params: SessionParams, needs: Needs) -> object:
        """A cached session waits for no commit in progress."""
        session_id = params.agent_session_id
        record = self._cache.get(session_id) or await self._committer.read(
            lambda tx: tx[SessionStore].get(session_id)
        )
        return admitted(caller, session_id, record, needs)

    async def for_change(
        self, tx: Transaction, caller: Identity, params: SessionParams, needs: Needs
    ) -> object:
        session_id = params.agent_session_id
        return admitted(caller, session_id, await tx[SessionStore].get(session_id), needs)


def record_of(call: Call) -> SessionRecord:
    """The session that the params name, as it was when access to it was checked."""
    record: SessionRecord = call.subject
    return record


def admitted(
    caller: Identity, session_id: str, record: SessionRecord | None, needs: Needs
) -> SessionRecord:
    if record is None:
        raise access.unseen(session_id)
    access.require_level(caller, record.session, needs)
    return record
