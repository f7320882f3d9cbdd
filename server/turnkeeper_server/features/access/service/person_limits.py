"""Refuses a person more sessions, tasks or stored bytes than their share."""

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.limits import Limits
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.holdings import HoldingStore


class PersonLimits:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits

    async def require_bytes(self, tx: Transaction, owner: str) -> None:
        limit = self.limits.person_stored_bytes
        if (await tx[HoldingStore].of(owner)).stored_bytes >= limit:
            raise _reached(owner, limit, "stored bytes", "some sessions")

    async def require_session(self, tx: Transaction, owner: str) -> None:
        if (await tx[HoldingStore].of(owner)).sessions >= self.limits.person_sessions:
            raise _reached(owner, self.limits.person_sessions, "sessions", "some")

    async def require_task(self, tx: Transaction, owner: str) -> None:
        if (await tx[HoldingStore].of(owner)).tasks >= self.limits.person_tasks:
            raise _reached(owner, self.limits.person_tasks, "tasks", "some")


def _reached(owner: str, limit: int, unit: str, to_delete: str) -> RpcError:
    message = f"{owner!r} has their limit of {limit} {unit}, and must delete {to_delete}"
    return refusal(Reason.TOO_LARGE, message, limit=limit)
