"""Builds this feature's parts, and adds its method to the router."""

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.search.calls import SearchCalls
from turnkeeper_server.features.search.service.indexer import Indexer
from turnkeeper_server.features.sessions.assembly import Sessions


class Search:
    def __init__(self, committer: Committer, router: Router, sessions: Sessions) -> None:
        self.indexer = Indexer(committer)
        sessions.service.on_saved = self.indexer.note
        SearchCalls(committer.database, self.indexer).add_routes(router)
