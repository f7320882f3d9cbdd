"""Asks a harness whether a workspace can have a worktree, before work that needs one is taken."""

from contextlib import suppress

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.jobs import RepositoryCheck
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.job_queue import Work
from turnkeeper_server.features.harnesses.service.offers import Binding
from turnkeeper_server.features.harnesses.service.requests import HarnessRequests

_PATIENCE_MS = 5000


class Repositories:
    def __init__(self, committer: Committer, requests: HarnessRequests) -> None:
        self._committer = committer
        self._requests = requests

    async def refusal_for(self, find: Work[tuple[Binding, str | None] | None]) -> RpcError | None:
        """`find` gives the workspace and the base, if a worktree is wanted.

        Only the harness's own word gives a refusal. It is returned for the call's handler to
        raise, since a repeat of the call must succeed whatever has become of the folder.
        """
        with suppress(RpcError):
            if found := await self._committer.read(find):
                return await self._ask(*found)
        return None

    async def _ask(self, binding: Binding, base: str | None) -> RpcError | None:
        harness, workspace = binding.harness, binding.workspace
        if not (workspace and harness.online and "land" in harness.can):
            return None
        question = RepositoryCheck(workspace.id, harness.added_folder(workspace.id), base)
        answer = await self._requests.ask(
            harness.name, methods.REPOSITORY_CHECK, question, "look at the folder", _PATIENCE_MS
        )
        message = f"`isolation` worktree can't apply to {workspace.id!r}: {answer.problem}"
        return refusal(Reason.INVALID_PARAMS, message) if answer.problem else None
