"""Asks harnesses about their folders."""

from typing import TypeVar

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import InFolder
from turnkeeper_protocol.tidying import DiskMeasured, FolderState
from turnkeeper_protocol.wire import NoParams, SessionParams
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.changes.views import place_of
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.offers import (
    require_ability,
    require_online,
    unknown,
)
from turnkeeper_server.features.harnesses.service.requests import HarnessRequests
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import Session

P = TypeVar("P")
R = TypeVar("R")

# Walking through many worktrees, each with its dependencies installed, takes minutes.
_PATIENCE_MS = 10 * 60_000


def require_pruning(harness: HarnessRecord) -> None:
    require_ability(harness, "prune")
    require_online(harness)


class HarnessDisks:
    def __init__(self, committer: Committer, requests: HarnessRequests) -> None:
        self._committer = committer
        self._requests = requests

    async def harnesses(self, only: str | None = None) -> list[HarnessRecord]:
        known = await self._committer.read(lambda tx: tx[HarnessStore].all())
        if only is not None and only not in known:
            raise unknown("harness", only, set(known))
        return [known[name] for name in sorted(known) if only in (None, name)]

    async def measure(self, harness: HarnessRecord) -> DiskMeasured:
        return await self._ask(harness, methods.DISK_MEASURE, NoParams(), "measure its disk")

    async def inspect(self, session: Session) -> FolderState:
        """A folder that can't be looked at may hold anything."""
        [harness] = await self.harnesses(session.harness)
        place = InFolder(**place_of(session, harness))
        try:
            return await self._ask(harness, methods.FOLDER_INSPECT, place, "look at its folder")
        except RpcError as error:
            return FolderState(0, error.message)

    async def remove_left_worktree(self, name: str, session_id: str) -> JobResult:
        [harness] = await self.harnesses(name)
        deleted = SessionParams(session_id)
        return await self._ask(harness, methods.WORKTREE_REMOVE, deleted, "remove the worktree")

    async def _ask(
        self, harness: HarnessRecord, method: methods.Method[P, R], params: P, to: str
    ) -> R:
        require_pruning(harness)
        return await self._requests.ask(harness.name, method, params, to, _PATIENCE_MS)
