"""Builds this feature's parts, and adds its methods to the router."""

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.changes.calls import ChangeCalls
from turnkeeper_server.features.changes.service.jobs import JobService
from turnkeeper_server.features.changes.store import JobStore
from turnkeeper_server.features.harnesses.assembly import Harnesses
from turnkeeper_server.features.sessions.assembly import Sessions

STORES = (JobStore,)


class Changes:
    def __init__(
        self, committer: Committer, router: Router, harnesses: Harnesses, sessions: Sessions
    ) -> None:
        self.jobs = JobService(committer, sessions.service, harnesses.connections)
        self.calls = ChangeCalls(committer, sessions.service, harnesses.requests)
        sessions.service.observers.add(self.jobs.session_changed)
        sessions.service.harness_observers.append(self.jobs.harness_changed)
        self.calls.add_routes(router)
