"""Where a server runs: alone on its database, or as one node of several."""

import secrets
from collections.abc import Callable
from typing import NoReturn

from anyio.abc import TaskGroup

from turnkeeper_server.db.database import Reads
from turnkeeper_server.db.sqlite import Sqlite
from turnkeeper_server.engine.clock import Clock
from turnkeeper_server.engine.commit_log import CommitLog, LocalCommitLog
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.errors import StartupError


def new_node_id() -> str:
    return secrets.token_hex(8)


class Deployment:
    """`awake_since` is how far back some node has always been running."""

    is_shared = False

    def __init__(self, commit_log: CommitLog, clock: Clock, node: str, awake_since: int) -> None:
        self.commit_log = commit_log
        self.clock = clock
        self.node = node
        self.awake_since = awake_since

    async def live_nodes(self, database: Reads) -> set[str]:
        raise NotImplementedError

    def keep_in_step(
        self,
        tasks: TaskGroup,
        committer: Committer,
        on_loss: Callable[[], object],
    ) -> None:
        """`on_loss` is called when another node has gone."""
        raise NotImplementedError


class SingleServer(Deployment):
    """A server on its own, on SQLite."""

    def __init__(self, sqlite: Sqlite, clock: Clock) -> None:
        super().__init__(LocalCommitLog(sqlite), clock, new_node_id(), clock.now())
        self._writer = sqlite.writer

    async def live_nodes(self, database: Reads) -> set[str]:
        return {self.node}

    def keep_in_step(
        self, tasks: TaskGroup, committer: Committer, on_loss: Callable[[], object]
    ) -> None:
        tasks.start_soon(self._end_with_writer)

    async def _end_with_writer(self) -> NoReturn:
        """We can't tell whether its last commit was stored. A new start reads what was."""
        await self._writer.ended.wait()
        raise StartupError(
            "the process that writes to the database has ended, so the server stops. "
            "All that it acknowledged is stored. Start it again."
        )
