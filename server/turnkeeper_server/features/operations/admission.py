"""Refuses the changes that need room, when the disk or a person's share is full."""

from typing import Any

from turnkeeper_protocol import actions, methods
from turnkeeper_protocol.methods import Method, Needs
from turnkeeper_server.api.call import Call
from turnkeeper_server.engine.disk import disk_full
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.person_limits import PersonLimits
from turnkeeper_server.features.sessions.model import SessionRecord

# What it takes to get in, to end work, to take access away, and to make room.
_ALWAYS_ADMITTED: set[Method[Any, Any]] = {
    *(methods.SIGNIN_CREATE, methods.SIGNIN_REDEEM, methods.TOKEN_REVOKE, methods.TOKEN_DISCARD),
    *(methods.QUEUE_PAUSE, methods.QUEUE_REMOVE, methods.QUEUE_CLEAR, methods.ACTION_SEEN),
    *(methods.SESSION_GRANT, methods.SESSION_DELETE, methods.CHANGES_LAND, methods.CHANGES_DISCARD),
    *(methods.TASK_STOP, methods.TASK_PAUSE, methods.TASK_GRANT, methods.TASK_DELETE),
    *(methods.SESSION_DELETE_MANY, methods.PRUNE_APPLY),
}


async def admit_change(
    shares: PersonLimits, tx: Transaction, call: Call, method: Method[Any, Any], params: object
) -> None:
    """A harness's calls pass, since a refusal would leave its turn hanging. They have own rules."""
    if method in _ALWAYS_ADMITTED or type(params) is actions.Stop or method.needs is Needs.HARNESS:
        return
    if tx.is_disk_full:
        raise disk_full()
    if isinstance(call.subject, SessionRecord):
        await shares.require_bytes(tx, call.subject.session.owner)
    elif method.needs is not Needs.ADMIN:
        await shares.require_bytes(tx, call.caller.grantee)
        if method is methods.TASK_CREATE:
            await shares.require_task(tx, call.caller.grantee)
