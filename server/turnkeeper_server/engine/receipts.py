"""Receipts, by which a call that is sent again is known and happens only once."""

from msgspec import Struct
from msgspec.structs import astuple

from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.engine.transaction import Store, Transaction

_RECEIPTS_A_SWEEP = 1000
RECEIPT_LIFETIME_MS = 30 * 24 * 3600 * 1000


class Receipt(Struct, frozen=True):
    """Proof that a call was done. An action's doesn't expire while its session exists."""

    id: str
    caller: str
    fingerprint: bytes
    result: bytes
    expires_at: int | None


class Repeated(Conflict):
    """A call that was taken for a new one has a receipt."""


class ReceiptStore(Store):
    """Few calls are repeats, and a repeat's receipt can't be inserted, so it seldom looks first."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        # Calls that count as new until `look_up`.
        self.unchecked_ids: list[str] = []
        self._found: dict[str, Receipt] = {}
        self._added: dict[str, Receipt] = {}

    def get(self, receipt_id: str) -> Receipt | None:
        return self._added.get(receipt_id) or self._found.get(receipt_id)

    def add(self, receipt: Receipt) -> None:
        self.edit()._added[receipt.id] = receipt

    async def look_up(self) -> bool:
        """Return whether it found one that the jobs so far couldn't see."""
        ids, self.unchecked_ids = self.unchecked_ids, []
        found = await self.tx.database.read(_stored, ids) if ids else []
        self._found.update((receipt.id, receipt) for receipt in found)
        return bool(found)

    async def write(self, db: Sql) -> None:
        rows = [*map(astuple, self._added.values())]
        sql = f"INSERT INTO receipts ({_COLUMNS}) {{rows}} ON CONFLICT DO NOTHING"
        if await db.write(sql, rows) < len(rows):
            raise Repeated


_COLUMNS = ", ".join(Receipt.__struct_fields__)


async def _stored(db: Sql, ids: list[str]) -> list[Receipt]:
    rows = await db.rows(f"SELECT {_COLUMNS} FROM receipts WHERE id IN ?", ids)
    return [Receipt(*row) for row in rows]


async def sweep_receipts(db: Sql, now: int) -> bool:
    """Delete some expired receipts, and say whether there may be more."""
    sql = "DELETE FROM receipts WHERE id IN (SELECT id FROM receipts WHERE expires_at < ? LIMIT ?)"
    return await db.run(sql, now, _RECEIPTS_A_SWEEP) == _RECEIPTS_A_SWEEP
