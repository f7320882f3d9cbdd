"""Builds this feature's parts, and adds its methods to the router."""

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.notifications.calls.attention import AttentionList
from turnkeeper_server.features.notifications.calls.digest import DigestCalls
from turnkeeper_server.features.notifications.calls.webhooks import WebhookCalls
from turnkeeper_server.features.notifications.service.sender import WebhookSender
from turnkeeper_server.features.notifications.service.webhooks import WebhookService
from turnkeeper_server.features.notifications.store.deliveries import DeliveryStore
from turnkeeper_server.features.sessions.assembly import Sessions
from turnkeeper_server.features.tasks.assembly import Tasks

STORES = (DeliveryStore,)


class Notifications:
    def __init__(
        self,
        committer: Committer,
        router: Router,
        sessions: Sessions,
        tasks: Tasks,
        sender: WebhookSender,
        public_url: str | None,
    ) -> None:
        self.sender = sender
        webhooks = WebhookService(public_url)
        sessions.service.observers.append(webhooks.session_changed)
        tasks.runs.on_end.append(webhooks.run_ended)
        attention = AttentionList(committer, sessions.service, tasks)
        for calls in (
            attention,
            DigestCalls(committer, attention, tasks.zone),
            WebhookCalls(committer.database),
        ):
            calls.add_routes(router)
