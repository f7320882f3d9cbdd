"""Webhook deliveries: their SQL, and their part of a transaction."""

from collections.abc import Collection

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import (
    Position,
    Sql,
    Writes,
    every,
    insert,
    newest_first,
    one,
    those_given,
    value,
)
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Store, Transaction
from turnkeeper_server.features.notifications.model.deliveries import DeliveryRecord

_DELIVERIES_KEPT_MS = 30 * 24 * 3600 * 1000


class DeliveriesChanged(Notice, frozen=True):
    """A webhook was stored or tried, so each node's sender should look again."""


class DeliveryStore(Store):
    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._changed: dict[str, DeliveryRecord] = {}
        self._dismissed: list[str] = []

    def save(self, delivery: DeliveryRecord) -> None:
        self.edit()._changed[delivery.id] = delivery
        self.tx.announce(DeliveriesChanged())

    def dismiss(self, ids: list[str]) -> None:
        self.edit()._dismissed += ids

    async def write(self, db: Writes) -> None:
        # A node that stalled in mid-attempt mustn't undo another's delivery.
        await insert(
            db,
            "deliveries",
            [*map(_row, self._changed.values())],
            "ON CONFLICT (id) DO UPDATE SET state = excluded.state,"
            " next_attempt_at = excluded.next_attempt_at, document = excluded.document,"
            " leased_until = NULL WHERE deliveries.state = 'pending'",
        )
        if self._dismissed:
            await db.run("UPDATE deliveries SET dismissed = 1 WHERE id IN ?", self._dismissed)


def _row(delivery: DeliveryRecord) -> dict[str, object]:
    columns = ("id", "owner", "host", "created_at", "state", "next_attempt_at")
    return {name: getattr(delivery, name) for name in columns} | {"document": encode(delivery)}


async def standing_answer(db: Sql, delivery: DeliveryRecord, now: int) -> DeliveryRecord | None:
    """Another to the same address, whose answer was to stop, or to wait until after now."""
    sql = (
        "SELECT document FROM deliveries WHERE state != 'delivered' AND dismissed = 0"
        " AND host = ? AND owner = ? AND json_extract(CAST(document AS TEXT), '$.url') = ?"
        " AND CAST(json_extract(CAST(document AS TEXT), '$.quiet_until') AS INTEGER) > ? LIMIT 1"
    )
    return await one(db, DeliveryRecord, sql, delivery.host, delivery.owner, delivery.url, now)


async def next_delivery(db: Sql, busy_hosts: Collection[str], now: int) -> DeliveryRecord | None:
    sql = (
        "SELECT document FROM deliveries WHERE next_attempt_at IS NOT NULL AND NOT (host IN ?)"
        " AND host NOT IN (SELECT host FROM deliveries WHERE leased_until > ?)"
        " ORDER BY next_attempt_at, id LIMIT 1"
    )
    return await one(db, DeliveryRecord, sql, [*busy_hosts], now)


async def first_lease_end(db: Sql, now: int) -> int | None:
    sql = "SELECT min(leased_until) FROM deliveries WHERE leased_until > ?"
    when: int | None = await value(db, sql, now)
    return when


async def delivery_page(
    db: Sql, owner: str | None, state: str | None, after: Position, limit: int
) -> list[DeliveryRecord]:
    conditions, params = those_given({"owner = ?": owner, "state = ?": state})
    sql = f"SELECT document FROM deliveries {newest_first(conditions)}"
    return await every(db, DeliveryRecord, sql, *after, *params, limit)


async def lease_delivery(db: Writes, delivery: DeliveryRecord, now: int, until: int) -> None:
    sql = (
        "UPDATE deliveries SET leased_until = ?"
        " WHERE id = ? AND next_attempt_at = ? AND coalesce(leased_until, 0) <= ?"
    )
    taken = "another node has this attempt, or has made it"
    await db.run(sql, until, delivery.id, delivery.next_attempt_at, now, or_conflict=taken)


async def sweep_deliveries(db: Writes, now: int) -> None:
    """One that was never delivered stays until someone has dismissed it."""
    sql = (
        "DELETE FROM deliveries WHERE created_at < ?"
        " AND (state = 'delivered' OR (state = 'failed' AND dismissed = 1))"
    )
    await db.run(sql, now - _DELIVERIES_KEPT_MS)
