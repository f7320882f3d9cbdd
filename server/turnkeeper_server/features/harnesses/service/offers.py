"""Which harnesses someone may start work on, and which one a new session is bound to."""

from typing import NamedTuple

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.harness import Ability, WorkspaceOffer
from turnkeeper_protocol.questions import SANDBOX_LEVELS, Confinement, Permissions, is_looser
from turnkeeper_protocol.sessions import SessionCreate
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.store import HarnessStore

_LACKING: dict[Ability, str] = {
    "check": "runs no checks",
    "worktree": "makes no worktrees",
    "changes": "keeps no checkpoints",
    "protect": "can't protect a check",
    "land": "can't land a worktree's work",
    "mcp": "takes no MCP servers from a session",
    "prune": "can't say what its folders hold",
}


class Binding(NamedTuple):
    """Where a session is to work, and with which agent."""

    harness: HarnessRecord
    agent_preset: str
    workspace: WorkspaceOffer | None

    @property
    def default_permissions(self) -> Permissions:
        return (self.workspace.permissions if self.workspace else None) or "ask"

    def sandbox_for(self, wanted: Confinement | None) -> Confinement | None:
        """The stricter of what is wanted and the workspace's own."""
        levels = (wanted, self.workspace.sandbox if self.workspace else None)
        return max(filter(None, levels), key=SANDBOX_LEVELS.index, default=None)


async def harnesses_open_to(
    tx: Transaction, caller: Identity, *, for_tasks: bool = False
) -> list[HarnessRecord]:
    """Offline ones too: work for them waits. For tasks, a workspace's `bots` count too."""
    open_ones, may_be_listed = [], for_tasks and caller.role == "bot"
    for name, record in sorted((await tx[HarnessStore].all()).items()):
        identity = await tx[IdentityStore].get(name)
        if not identity or identity.revoked_at is not None:
            continue
        if _admits(record, identity, caller):
            open_ones.append(record)
        elif may_be_listed and (narrowed := record.as_offered_to_bot(caller.name)).all_workspaces:
            open_ones.append(narrowed)
    return open_ones


async def needs_listing(tx: Transaction, caller: Identity, record: HarnessRecord) -> bool:
    """Whether this is a bot that may work on the harness only where a workspace lists it."""
    harness = await tx[IdentityStore].get(record.name)
    return caller.role == "bot" and not (harness and _admits(record, harness, caller))


def _admits(record: HarnessRecord, harness: Identity, caller: Identity) -> bool:
    if caller.role == "admin":
        return True
    # The built-in harness's agents run as the server's own user, whose files they can change.
    return not harness.built_in and bool({"*", caller.name, caller.grantee} & {*record.users})


async def still_serves(tx: Transaction, record: HarnessRecord, owner: str) -> bool:
    """Whether the harness takes work for this person, as itself or through one of their bots."""
    if "*" in record.users or owner in record.users:
        return True
    person = await tx[IdentityStore].get(owner)
    bots = [await tx[IdentityStore].get(name) for name in record.users]
    return bool(person and person.role == "admin") or any(b and b.acts_for == owner for b in bots)


async def bind(
    tx: Transaction, caller: Identity, wanted: SessionCreate, *, for_task: bool = False
) -> Binding:
    may_be_listed = for_task and wanted.workspace is not None
    harnesses = everywhere = await harnesses_open_to(tx, caller, for_tasks=may_be_listed)
    if wanted.harness is not None:
        harnesses = [each for each in harnesses if each.name == wanted.harness]
    if not harnesses:
        raise _no_harness(caller, wanted)

    if wanted.workspace is not None:
        known = {name for each in harnesses for name in each.all_workspaces}
        harnesses = [each for each in harnesses if wanted.workspace in each.all_workspaces]
        if not harnesses:
            if caller.role == "bot" and not await harnesses_open_to(tx, caller):
                raise _no_harness(caller, wanted)
            raise unknown("workspace", wanted.workspace, known)

    bindings = [
        Binding(each, agent, each.all_workspaces.get(wanted.workspace or ""))
        for each in harnesses
        if (agent := agent_on(each, wanted.agent_preset))
    ]
    if not bindings:
        if wanted.agent_preset:
            _refuse_if_elsewhere(wanted.agent_preset, harnesses, everywhere)
        known = {agent.id for each in harnesses for agent in each.agents}
        raise unknown("agent", wanted.agent_preset, known)
    if len(bindings) > 1:
        names = [each.harness.name for each in bindings]
        message = f"several harnesses fit: {', '.join(names)}. Choose one with `harness`"
        raise refusal(Reason.AMBIGUOUS, message, harnesses=names)
    harness, agent_id = bindings[0].harness, bindings[0].agent_preset
    # The harness's own setting may also be more than it can give.
    if harness.agent(agent_id).sandbox == "workspace":
        require_sandbox(harness, agent_id, "workspace")
    if level := bindings[0].sandbox_for(wanted.sandbox):
        require_sandbox(harness, agent_id, level)
    return bindings[0]


def require_online(record: HarnessRecord) -> None:
    if not record.online:
        raise refusal(Reason.INVALID_STATE, f"the harness {record.name!r} is offline")


def require_ability(record: HarnessRecord, ability: Ability, field: str | None = None) -> None:
    """`field` is the one that asks for the ability, unless the whole call does."""
    if ability not in record.can:
        why = f"the harness {record.name!r} {_LACKING[ability]}"
        if field:
            raise refusal(Reason.INVALID_PARAMS, f"`{field}` can't apply, since {why}")
        raise refusal(Reason.INVALID_STATE, why)


def require_sandbox(record: HarnessRecord, agent_id: str, level: Confinement) -> None:
    """A harness that doesn't know the field would ignore it."""
    agent, why = record.agent(agent_id), f"`sandbox` can't apply, since the harness {record.name!r}"
    if agent.sandbox is None:
        raise refusal(Reason.INVALID_PARAMS, f"{why} has none for {agent_id}")
    if is_looser(agent.max_sandbox, level):
        raise refusal(
            Reason.INVALID_PARAMS,
            f"{why} can't give {agent_id} the level `{level}`. Install bubblewrap there and "
            f"restart the harness, or ask for `{agent.max_sandbox}`",
        )


def agent_on(record: HarnessRecord, wanted: str | None) -> str | None:
    for agent in record.agents:
        if agent.id == wanted or (wanted is None and not agent.only_when_named):
            return agent.id
    return None


def _refuse_if_elsewhere(
    agent: str, searched: list[HarnessRecord], everywhere: list[HarnessRecord]
) -> None:
    if names := [each.name for each in everywhere if agent_on(each, agent)]:
        here = ", ".join(each.name for each in searched)
        message = f"the agent {agent!r} is on the harness {', '.join(names)}, and not on {here}"
        raise refusal(Reason.NOT_FOUND, message, unknown="agent", harnesses=names)


def _no_harness(caller: Identity, wanted: SessionCreate) -> RpcError:
    named = f" named {wanted.harness!r}" if wanted.harness else ""
    if caller.role == "admin":
        return refusal(Reason.NOT_FOUND, f"no harness{named} has registered")
    message = f"no harness{named} lists {caller.grantee!r} among its `users`"
    if caller.role == "bot":
        message += ". Without that, a bot may only run tasks in a workspace whose `bots` list it"
    return refusal(Reason.FORBIDDEN, message)


def unknown(what: str, name: str | None, known: set[str]) -> RpcError:
    problem = f"there is no default {what}" if name is None else f"there is no {what} {name!r}"
    offered = ", ".join(sorted(known)) or "none"
    return refusal(Reason.NOT_FOUND, f"{problem}; on offer: {offered}", unknown=what)
