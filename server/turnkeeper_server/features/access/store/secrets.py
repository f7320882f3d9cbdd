"""The secrets with which the server signs webhooks and tickets, one for each owner."""

import base64
import secrets
from collections.abc import Iterable

from turnkeeper_server.db.sql import Sql, Writes, insert, value
from turnkeeper_server.engine.transaction import Key, Store, Transaction

_OVERLAP_MS = 24 * 3600 * 1000


class SecretStore(Store):
    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._changed: dict[str, str] = {}

    async def get(self, owner: str) -> str:
        """It is made when it is first needed."""
        self.tx.read_set.add(("secret", owner))
        secret = self._changed.get(owner) or await self.tx.database.read(_stored, owner)
        return secret or self.rotate(owner)

    def rotate(self, owner: str) -> str:
        self.edit()._changed[owner] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        return self._changed[owner]

    async def write(self, db: Writes) -> None:
        until = self.tx.now + _OVERLAP_MS
        await insert(
            db,
            "webhook_secrets",
            [
                {"owner": owner, "secret": secret, "previous_until": until}
                for owner, secret in self._changed.items()
            ],
            "ON CONFLICT (owner) DO UPDATE SET secret = excluded.secret,"
            " previous = webhook_secrets.secret, previous_until = excluded.previous_until",
        )

    def write_set(self) -> Iterable[Key]:
        return [("secret", owner) for owner in self._changed]


async def signing_secrets(db: Sql, owner: str, now: int) -> list[str]:
    """The present one, and for a while the one that it has replaced."""
    sql = (
        "SELECT secret, CASE WHEN previous_until > ? THEN previous END"
        " FROM webhook_secrets WHERE owner = ?"
    )
    return [each for row in await db.rows(sql, now, owner) for each in row if each]


async def _stored(db: Sql, owner: str) -> str | None:
    sql = "SELECT secret FROM webhook_secrets WHERE owner = ?"
    stored: str | None = await value(db, sql, owner)
    return stored
