"""A session and the harness that it is bound to."""

from uuid import uuid4

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.questions import NOT_KNOWN_TO_ASK
from turnkeeper_protocol.sessions import SessionCreate
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.service.offers import Binding, still_serves
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import Session


def new_session(binding: Binding, owner: str, wanted: SessionCreate, now: int) -> Session:
    added = binding.workspace if binding.workspace not in binding.harness.workspaces else None
    return Session(
        # Random from the first digit, unlike a UUIDv7, so that a short prefix names it.
        id=str(uuid4()),
        owner=owner,
        harness=binding.harness.name,
        agent_preset=binding.agent_preset,
        workspace=wanted.workspace,
        workspace_path=added.path if added else None,
        title=wanted.title or None,
        permissions=wanted.permissions or binding.default_permissions,
        may_act_unasked=None
        if binding.harness.agent(binding.agent_preset).asks
        else NOT_KNOWN_TO_ASK,
        sandbox=wanted.sandbox,
        on_failure=wanted.on_failure,
        created_at=now,
        updated_at=now,
    )


async def require_served(tx: Transaction, caller: Identity, session: Session) -> None:
    if caller.role == "admin":
        return
    record = (await tx[HarnessStore].all())[session.harness]
    if not await still_serves(tx, record, session.owner):
        message = f"the harness {record.name!r} no longer lists {session.owner!r} among its `users`"
        raise refusal(Reason.FORBIDDEN, message)
