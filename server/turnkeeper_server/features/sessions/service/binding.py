"""A session and the harness that it is bound to."""

import re
from uuid import uuid4

from turnkeeper_protocol.changes import Isolation
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.questions import NOT_KNOWN_TO_ASK
from turnkeeper_protocol.sessions import SessionCreate
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.offers import Binding, needs_listing, still_serves
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import Session

BRANCH_PREFIX = "turnkeeper/"


def new_session(binding: Binding, owner: str, wanted: SessionCreate, now: int) -> Session:
    return Session(
        # Random from the first digit, unlike a UUIDv7, so that a short prefix names it.
        id=str(uuid4()),
        owner=owner,
        harness=binding.harness.name,
        agent_preset=binding.agent_preset,
        workspace=wanted.workspace,
        workspace_path=binding.harness.added_folder(wanted.workspace),
        title=wanted.title or None,
        permissions=wanted.permissions or binding.default_permissions,
        may_act_unasked=None
        if binding.harness.agent(binding.agent_preset).asks
        else NOT_KNOWN_TO_ASK,
        sandbox=binding.sandbox_for(wanted.sandbox),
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


async def why_run_is_unserved(tx: Transaction, session: Session) -> str | None:
    """Why the harness no longer takes the work of this session's run, if it doesn't."""
    record = (await tx[HarnessStore].all())[session.harness]
    if bot := session.run and session.run.listed_bot:
        needs_it = await needs_listing(tx, await known_identity(tx, bot), record)
        return why_unlisted(record, bot, session.workspace) if needs_it else None
    if await still_serves(tx, record, session.owner):
        return None
    return f"its harness no longer lists {session.owner!r} among its `users`"


def why_unlisted(record: HarnessRecord, bot: str | None, workspace: str | None) -> str | None:
    """Why work that needed this bot's place on the list can't go on, if it can't."""
    if bot is None or record.lists_bot(bot, workspace):
        return None
    return f"its workspace no longer lists {bot!r} among its `bots`"


def require_worktree_terms(isolation: Isolation, workspace: str | None, base: str | None) -> None:
    if isolation == "worktree" and workspace is None:
        raise refusal(Reason.INVALID_PARAMS, "`isolation` worktree needs a `workspace`")
    if base and isolation != "worktree":
        raise refusal(Reason.INVALID_PARAMS, "`base` needs `isolation` worktree")


def branch_words(text: str) -> str:
    """Safe in the name of a folder and of a git branch, whatever the text holds."""
    return "-".join(re.findall(r"[^\W_]+", text))[:40].strip("-")
