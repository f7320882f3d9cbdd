"""One node's place among the others."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from anyio.abc import TaskGroup

from turnkeeper_server.db.database import Reads
from turnkeeper_server.db.postgres import Postgres
from turnkeeper_server.engine.clock import Clock
from turnkeeper_server.engine.cluster import queries
from turnkeeper_server.engine.cluster.commit_log import SharedCommitLog
from turnkeeper_server.engine.cluster.membership import Membership
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment, new_node_id


class Node(Deployment):
    """A server that shares its database with others."""

    is_shared = True

    def __init__(self, commit_log: SharedCommitLog, clock: Clock, membership: Membership) -> None:
        super().__init__(commit_log, clock, membership.node, clock.now() - membership.awake_for)
        self._membership = membership

    async def live_nodes(self, database: Reads) -> set[str]:
        return {self.node, *(node for node, *_ in await database.read(queries.nodes))}

    def keep_in_step(
        self,
        tasks: TaskGroup,
        committer: Committer,
        on_loss: Callable[[], object],
    ) -> None:
        tasks.start_soon(self._membership.keep_beating, on_loss)
        tasks.start_soon(self._membership.follow, committer)


@asynccontextmanager
async def joined(url: str, clock: Clock | None) -> AsyncIterator[Node]:
    """Without a clock, it goes by the database's."""
    node = new_node_id()
    async with Postgres.opened(url, node) as postgres:
        membership = Membership(postgres, node)
        await membership.join()
        try:
            commit_log = SharedCommitLog(postgres, await postgres.read(queries.head))
            yield Node(commit_log, clock or membership.clock, membership)
        finally:
            await membership.leave()
