"""Where a server runs: alone on its database, or as one node of several."""

import secrets
from collections.abc import Callable

from anyio.abc import TaskGroup

from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.clock import Clock
from turnkeeper_server.engine.commit_log import CommitLog
from turnkeeper_server.engine.committer import Committer


def new_node_id() -> str:
    return secrets.token_hex(8)


class Deployment:
    """A server on its own. `awake_since` is how far back some node has always been running."""

    is_shared = False

    def __init__(self, commit_log: CommitLog, clock: Clock, node: str, awake_since: int) -> None:
        self.commit_log = commit_log
        self.clock = clock
        self.node = node
        self.awake_since = awake_since

    async def live_nodes(self, database: Database) -> set[str]:
        return {self.node}

    def keep_in_step(
        self,
        tasks: TaskGroup,
        committer: Committer,
        on_loss: Callable[[], object],
    ) -> None:
        """`on_loss` is called when another node has gone."""
