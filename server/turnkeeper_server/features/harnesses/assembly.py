"""Builds this feature's parts, and adds its methods to the router."""

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.features.harnesses.calls.checks import CheckCalls
from turnkeeper_server.features.harnesses.calls.workspaces import WorkspaceCalls
from turnkeeper_server.features.harnesses.service.connections import HarnessConnections
from turnkeeper_server.features.harnesses.service.registration import Registration
from turnkeeper_server.features.harnesses.service.repositories import Repositories
from turnkeeper_server.features.harnesses.service.requests import HarnessRequests
from turnkeeper_server.features.harnesses.store import HarnessStore

STORES = (HarnessStore,)


class Harnesses:
    def __init__(
        self, committer: Committer, router: Router, deployment: Deployment, built_in: str | None
    ) -> None:
        self.connections = HarnessConnections(committer.notices)
        self.registration = Registration(committer, self.connections, deployment)
        self.requests = HarnessRequests(committer, self.connections)
        self.repositories = Repositories(committer, self.requests)
        for calls in (
            self.registration,
            WorkspaceCalls(committer, self.registration, built_in),
            CheckCalls(self.requests),
        ):
            calls.add_routes(router)
