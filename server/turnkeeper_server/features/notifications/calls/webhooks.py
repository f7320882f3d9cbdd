"""The `webhook.*` calls."""

from functools import partial

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.webhooks import Delivery, DeliveryList, DeliveryPage, Secret, SecretChoice
from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.api import paging
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.secrets import SecretStore
from turnkeeper_server.features.notifications.model.deliveries import GLOBAL, DeliveryRecord
from turnkeeper_server.features.notifications.store import deliveries


class WebhookCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_routes(self, router: Router) -> None:
        router.changes(methods.WEBHOOK_SECRET, partial(_secret, rotate=False))
        router.changes(methods.WEBHOOK_ROTATE, partial(_secret, rotate=True))
        router.reads(methods.WEBHOOK_DELIVERIES, self._deliveries)

    async def _deliveries(self, call: Call, params: DeliveryList) -> DeliveryPage:
        after = paging.position_of(params.cursor)
        page = await self._database.read(
            deliveries.delivery_page, call.caller.reader, params.state, after, params.limit
        )
        cursor = paging.next_cursor([(each.created_at, each.id) for each in page], params.limit)
        return DeliveryPage([_delivery(each) for each in page], cursor)


async def _secret(tx: Transaction, call: Call, params: SecretChoice, *, rotate: bool) -> Secret:
    caller = call.caller
    if params.scope == "global" and caller.role != "admin":
        raise refusal(Reason.FORBIDDEN, "the global webhook's secret is for admins")
    if caller.acts_for:
        # With it, a bot could forge word that its own work had passed.
        raise refusal(Reason.FORBIDDEN, f"the secret is for {caller.acts_for!r} in person")
    owner = GLOBAL if params.scope == "global" else caller.name
    secrets = tx[SecretStore]
    return Secret(secrets.rotate(owner) if rotate else await secrets.get(owner))


def _delivery(delivery: DeliveryRecord) -> Delivery:
    return Delivery(
        id=delivery.id,
        type=delivery.type,
        text=delivery.text,
        url=delivery.url,
        state=delivery.state,
        attempts=delivery.attempts,
        created_at=timestamp(delivery.created_at),
        next_attempt_at=timestamp(delivery.next_attempt_at) if delivery.next_attempt_at else None,
        error=delivery.error,
    )
