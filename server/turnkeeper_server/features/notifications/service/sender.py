"""Delivers stored webhooks, signed as Standard Webhooks describes, until they arrive."""

import base64
import hmac
import ssl
from collections.abc import Set
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import anyio
import httpx

from turnkeeper_protocol import RELEASE
from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.engine.outbox import Outbox
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.secrets import signing_secrets
from turnkeeper_server.features.notifications.model.deliveries import (
    FOR_EVER,
    TRIED_FOR_MS,
    Answer,
    DeliveryRecord,
)
from turnkeeper_server.features.notifications.service.address_guard import AddressGuard, parse_url
from turnkeeper_server.features.notifications.store import deliveries
from turnkeeper_server.features.notifications.store.deliveries import (
    DeliveriesChanged,
    DeliveryStore,
)

_ATTEMPT_TIMEOUT_S = 15
_CONNECT_TIMEOUT_S = 5
_LEASE_MS = 20_000


class WebhookSender(Outbox[DeliveryRecord]):
    """Each host is a lane, so a slow one holds up only its own deliveries."""

    def __init__(self, committer: Committer, guard: AddressGuard, *, is_shared: bool) -> None:
        super().__init__(committer)
        self._is_shared = is_shared
        self._guard = guard
        self._tls: ssl.SSLContext | None = None
        counter = committer.metrics.counter
        self._failed_attempts = counter("failed_delivery_attempts", "Webhook attempts that failed")
        self._given_up = counter("failed_deliveries", "Webhooks that were given up")
        for kind in (DeliveriesChanged, NoticesMissed):
            committer.notices.on(kind, lambda _: self.wake())

    async def next_order(
        self, busy_lanes: Set[str], now: int
    ) -> tuple[str, DeliveryRecord] | int | None:
        delivery = await self._database.read(deliveries.next_delivery, busy_lanes, now)
        due = delivery.next_attempt_at if delivery else None
        if delivery and due is not None and due <= now:
            try:
                if self._is_shared:
                    until = now + _LEASE_MS
                    await self._database.write(deliveries.lease_delivery, delivery, now, until)
            except Conflict:
                return now
            return delivery.host, delivery
        # The node that holds a lease may die.
        lease_end = await self._database.read(deliveries.first_lease_end, now)
        return min(filter(None, (due, lease_end)), default=None)

    async def carry_out(self, order: DeliveryRecord) -> None:
        read, now = self._database.read, self._clock.now()
        if standing := await read(deliveries.standing_answer, order, now):
            answer = Answer(standing.error, standing.quiet_until, was_sent=False)
        else:
            answer = await self._attempt(order, await read(signing_secrets, order.owner, now))

        async def save(tx: Transaction) -> None:
            tx[DeliveryStore].save(tried := order.after_attempt(answer, tx.now))
            tx.after_commit(lambda: self._count(tried))

        await self.record(save)

    def _count(self, tried: DeliveryRecord) -> None:
        self._failed_attempts.inc(tried.error is not None)
        self._given_up.inc(tried.state == "failed")

    async def _attempt(self, delivery: DeliveryRecord, secrets: list[str]) -> Answer:
        try:
            with anyio.fail_after(_ATTEMPT_TIMEOUT_S):
                url = parse_url(delivery.url)
                headers = _headers(delivery, secrets, self._clock.now() // 1000)
                addresses = await self._guard.addresses_of(url)
                if self._tls is None:
                    self._tls = await anyio.to_thread.run_sync(httpx.create_ssl_context)
                response = await _post(url, addresses, headers, delivery.body, self._tls)
        except TimeoutError:
            return Answer("no answer in time")
        except (RpcError, OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
            return Answer((str(error) or type(error).__name__)[:300])
        return _answer_in(response, self._clock.now())


def _answer_in(response: httpx.Response, now: int) -> Answer:
    if response.is_success:
        return Answer(None)
    if response.status_code == HTTPStatus.GONE:
        return Answer("HTTP 410: nothing more is sent there until this is dismissed", FOR_EVER)
    why = ": redirects aren't followed" if 300 <= response.status_code < 400 else ""
    wait_ms = _wait_in(response.headers.get("retry-after", "").strip(), now)
    quiet_until = now + min(wait_ms, TRIED_FOR_MS) if wait_ms > 0 else 0
    return Answer(f"HTTP {response.status_code}{why}", quiet_until)


def _wait_in(retry_after: str, now: int) -> int:
    """It is a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        return int(float(retry_after) * 1000)
    with suppress(ValueError, OverflowError):
        return int(parsedate_to_datetime(retry_after).timestamp() * 1000) - now
    return 0


def _headers(delivery: DeliveryRecord, secrets: list[str], seconds: int) -> dict[str, str]:
    keys = (base64.b64decode(each.removeprefix("whsec_")) for each in secrets)
    signed = f"{delivery.id}.{seconds}.{delivery.body}".encode()
    signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
    return {
        "content-type": "application/json; charset=utf-8",
        "user-agent": f"turnkeeper/{RELEASE}",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": " ".join(f"v1,{each}" for each in signatures),
    }


async def _post(
    url: httpx.URL, addresses: list[str], headers: dict[str, str], body: str, tls: ssl.SSLContext
) -> httpx.Response:
    """To the first address that takes a connection. The answer's body is never read."""
    timeout = httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S)
    # No proxy from the environment: it would resolve the name again, past the guard.
    async with httpx.AsyncClient(verify=tls, trust_env=False, timeout=timeout) as client:
        for address in addresses:
            try:
                async with client.stream(
                    "POST",
                    url.copy_with(host=address),
                    content=body,
                    headers=headers | {"host": url.netloc.decode()},
                    extensions={"sni_hostname": url.raw_host.decode()},
                ) as response:
                    return response
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if address == addresses[-1]:
                    raise
    raise OSError(f"{url.host} has no address")
