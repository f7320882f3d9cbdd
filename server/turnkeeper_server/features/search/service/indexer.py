"""Indexes the sessions that have changed, when the server is quiet or someone searches."""

from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.pacing import Lane
from turnkeeper_server.features.search import store
from turnkeeper_server.features.search.service.indexing import IndexingStep
from turnkeeper_server.features.sessions.service.log_follower import LogFollower
from turnkeeper_server.features.sessions.store.cache import SessionsChanged


class Indexer(LogFollower):
    """It hears of other nodes' changes too, so that a search on any node finds them."""

    def __init__(self, committer: Committer) -> None:
        super().__init__(committer, "indexing")
        committer.notices.on(SessionsChanged, self._note_changes_elsewhere)

    async def sessions_behind(self) -> list[str]:
        return await self._committer.database.read(store.sessions_behind)

    async def step(self, session_id: str, lane: Lane) -> bool:
        return await IndexingStep(self._committer.database, lane, session_id).take()

    def _note_changes_elsewhere(self, changed: SessionsChanged) -> None:
        for session_id in filter(changed.readers.get, changed.readers):
            self.note(session_id)
