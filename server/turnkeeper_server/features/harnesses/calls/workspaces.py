"""What can be worked on: the list of options, and folders added to the built-in harness."""

import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path

import anyio
from msgspec import UNSET
from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.harness import (
    HarnessInfo,
    Options,
    PresetChoice,
    WorkspaceAdd,
    WorkspaceChoice,
    WorkspaceOffer,
)
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.wire import NoParams, timestamp
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.offers import agent_on, harnesses_open_to
from turnkeeper_server.features.harnesses.service.registration import Registration
from turnkeeper_server.features.harnesses.store import HarnessStore

_LOOKUP_TIMEOUT_S = 2
_TERMS = ("bots", "check", "isolation", "sandbox")


class WorkspaceCalls:
    def __init__(
        self, committer: Committer, registration: Registration, built_in_harness: str | None
    ) -> None:
        self._registration = registration
        self._built_in_harness = built_in_harness
        self._committer = committer

    def add_routes(self, router: Router) -> None:
        router.reads(methods.OPTIONS_GET, self._options)
        router.changes(methods.WORKSPACE_ADD, self._add, prepare=_look_up_folder)

    async def _options(self, call: Call, _: NoParams) -> Options:
        records = await self._committer.read(
            lambda tx: harnesses_open_to(tx, call.caller, for_tasks=True)
        )
        harnesses = [
            HarnessInfo(
                each.name,
                each.online,
                each.capacity,
                each.agents,
                (*each.all_workspaces.values(),),
                each.can,
                tuple(name for name in each.all_workspaces if each.added_folder(name)),
            )
            for each in records
        ]
        # The first harness to offer an id speaks for it.
        workspaces = {w.workspace_id: w for each in reversed(records) for w in _workspaces(each)}
        presets = {p.id: p for each in reversed(records) for p in _presets(each)}
        return Options(harnesses, list(workspaces.values()), list(presets.values()))

    async def _add(self, tx: Transaction, call: Call, params: WorkspaceAdd) -> WorkspaceOffer:
        record = (await tx[HarnessStore].all()).get(self._built_in_harness or "")
        if record is None:
            raise refusal(Reason.NOT_FOUND, "this node has no built-in harness")
        folder: Path | RpcError = call.prepared
        if isinstance(folder, RpcError):
            raise folder
        known = record.all_workspaces
        same = [each for each in known.values() if each.path == str(folder)]
        existing = next((each for each in same if params.id in (None, each.id)), None)
        terms = {name: value for name in _TERMS if (value := getattr(params, name)) is not UNSET}
        terms |= {"permissions": params.permissions} if params.permissions else {}
        if existing and replace(existing, **terms) == existing:
            return existing
        if existing in record.workspaces:
            message = f"this workspace comes from turnkeeper.toml: set its {', '.join(terms)} there"
            raise refusal(Reason.ID_CONFLICT, message)
        if not existing and params.id in known:
            raise refusal(Reason.ID_CONFLICT, f"the workspace {params.id!r} is another folder")

        name = existing.id if existing else await self._id_for(tx, record, folder, params.id)
        added = replace(existing or WorkspaceOffer(name, str(folder)), **terms)
        workspaces = (*(each for each in record.added_workspaces if each.id != name), added)
        check_limit("the built-in harness", len(workspaces), LIMITS.workspaces, "workspaces")
        removed = {id: path for id, path in record.removed_workspaces.items() if id != name}
        changed = replace(record, added_workspaces=workspaces, removed_workspaces=removed)
        tx[HarnessStore].save(changed.with_workspace_times(record, tx.now))
        self._registration.listener.workspaces_changed(tx, record.name)
        return added

    async def _id_for(
        self, tx: Transaction, record: HarnessRecord, folder: Path, wanted: str | None
    ) -> str:
        """A removed workspace's id waits for its folder, or its sessions would seem to move."""
        known, removed = record.all_workspaces, record.removed_workspaces
        if wanted is None:
            former = (id for id, path in removed.items() if path == str(folder) and id not in known)
            return next(former, None) or _unused_id(folder, {*known, *removed})
        moves = removed.get(wanted, str(folder)) != str(folder)
        if moves and await self._registration.listener.has_sessions_in(tx, record.name, wanted):
            message = f"sessions in {removed[wanted]} still have the workspace {wanted!r}"
            raise refusal(Reason.ID_CONFLICT, f"{message}. Delete them, or choose another id")
        return wanted


def _workspaces(record: HarnessRecord) -> Iterator[WorkspaceChoice]:
    for name, offer in record.all_workspaces.items():
        created, updated = map(timestamp, record.workspace_times[name])
        yield WorkspaceChoice(name, offer.path or "", name, created, updated)


def _presets(record: HarnessRecord) -> Iterator[PresetChoice]:
    default = agent_on(record, None)
    for agent in record.agents:
        yield PresetChoice(agent.id, agent.id == default, agent.name or agent.id, "trusted")


async def _look_up_folder(_: Call, params: WorkspaceAdd) -> Path | RpcError:
    """It returns a refusal, since a repeat of the call must succeed even if the folder has gone."""
    if not Path(path := params.path).is_absolute():
        return refusal(Reason.INVALID_PARAMS, f"`path` must be absolute, unlike {path!r}")
    try:
        # A dead network mount mustn't hang the caller.
        with anyio.fail_after(_LOOKUP_TIMEOUT_S):
            return await anyio.to_thread.run_sync(_resolve, Path(path), abandon_on_cancel=True)
    except OSError as error:
        why = error.strerror or "it doesn't answer"
        return refusal(Reason.NOT_FOUND, f"can't use the folder {path!r}: {why}")


def _resolve(path: Path) -> Path:
    next(path.iterdir(), None)
    return path.resolve()


def _unused_id(folder: Path, taken: set[str]) -> str:
    stem = re.sub(r"[^\w.-]+", "-", folder.name).strip("-")[:100] or "root"
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(each for each in candidates if each not in taken)
