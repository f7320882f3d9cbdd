"""Builds this feature's parts, and adds its methods to the router."""

from typing import NamedTuple

from anyio.abc import TaskGroup

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.features.access.assembly import Access
from turnkeeper_server.features.notifications.calls.attention import AttentionList
from turnkeeper_server.features.notifications.calls.digest import DigestCalls
from turnkeeper_server.features.notifications.calls.notify import NotifyCalls
from turnkeeper_server.features.notifications.calls.webhooks import WebhookCalls
from turnkeeper_server.features.notifications.service import notifier
from turnkeeper_server.features.notifications.service.address_guard import AddressGuard
from turnkeeper_server.features.notifications.service.messenger import Messenger
from turnkeeper_server.features.notifications.service.notify_sender import NotifySender
from turnkeeper_server.features.notifications.service.sender import WebhookSender
from turnkeeper_server.features.notifications.service.webhooks import WebhookService
from turnkeeper_server.features.notifications.store.deliveries import DeliveryStore
from turnkeeper_server.features.notifications.store.targets import TargetStore
from turnkeeper_server.features.sessions.assembly import Sessions
from turnkeeper_server.features.sessions.rules.events import Asked, Drained, Settled
from turnkeeper_server.features.tasks.assembly import Tasks

STORES = (DeliveryStore, TargetStore)


class NotificationOptions(NamedTuple):
    """What notifications need from the layers above."""

    guard: AddressGuard
    public_url: str | None
    deployment: Deployment


class Notifications:
    def __init__(
        self,
        committer: Committer,
        router: Router,
        access: Access,
        sessions: Sessions,
        tasks: Tasks,
        options: NotificationOptions,
    ) -> None:
        guard, public_url, deployment = options
        webhooks, messenger = WebhookService(public_url), Messenger(guard, public_url)
        attention = AttentionList(committer, sessions.service, tasks)
        digest = DigestCalls(committer, attention, tasks.zone)
        self._senders = (
            WebhookSender(committer, guard, is_shared=deployment.is_shared),
            NotifySender(committer, messenger, digest.as_message, deployment),
        )

        sessions.service.observers.add(webhooks.session_changed, Asked, Settled, Drained)
        sessions.service.observers.add(notifier.session_changed)
        sessions.service.harness_observers.append(notifier.harness_changed)
        sessions.service.limit_observers.append(notifier.limit_changed)
        tasks.fanout.observers.append(notifier.task_changed)
        tasks.runs.on_end += [webhooks.run_ended, notifier.run_ended]
        access.tokens.on_revoke.append(notifier.remove_targets_of)
        for calls in (
            attention,
            digest,
            WebhookCalls(committer.database),
            NotifyCalls(committer, messenger, tasks.zone),
        ):
            calls.add_routes(router)

    def start(self, background: TaskGroup) -> None:
        for sender in self._senders:
            background.start_soon(sender.run)
