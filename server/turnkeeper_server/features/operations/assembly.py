"""Builds this feature's parts, and adds its methods to the router."""

from functools import partial

from turnkeeper_protocol import methods
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.access.assembly import Access
from turnkeeper_server.features.operations.admission import admit_change
from turnkeeper_server.features.operations.audit import AuditCalls, AuditStore
from turnkeeper_server.features.operations.metrics import SessionMetrics
from turnkeeper_server.features.operations.retention import Retention, RetentionOptions
from turnkeeper_server.features.operations.workspace_removal import remove_workspace
from turnkeeper_server.features.sessions.assembly import Sessions
from turnkeeper_server.features.sessions.rules.events import Settled, Started

STORES = (AuditStore,)


class Operations:
    def __init__(
        self,
        committer: Committer,
        router: Router,
        access: Access,
        sessions: Sessions,
        keep: RetentionOptions,
    ) -> None:
        self.metrics = SessionMetrics(committer)
        self.retention = Retention(committer, sessions.service, keep)
        sessions.service.observers.add(self.metrics.session_changed, Started, Settled)
        router.admit_change = partial(admit_change, access.person_limits)
        AuditCalls(committer.database).add_routes(router)
        router.changes(methods.WORKSPACE_REMOVE, remove_workspace)
