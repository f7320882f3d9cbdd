"""Receipts, by which a call that is sent again is known and happens only once."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import astuple

from turnkeeper_protocol.wire import as_uuid
from turnkeeper_server.db.database import Database
from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.db.sql import Sql, Writes
from turnkeeper_server.engine.transaction import Store, Transaction

_RECEIPTS_A_SWEEP = 1000
RECEIPT_LIFETIME_MS = 30 * 24 * 3600 * 1000

_REPEATED = "a call that was taken for a new one has a receipt"
_NOWHERE = None, None
_INSERT = (
    "INSERT INTO receipts (id, caller, fingerprint, result, expires_at, log_id, log_seq)"
    " {rows} ON CONFLICT DO NOTHING"
)


class Receipt(Struct, frozen=True):
    """Proof that a call was done. An action's doesn't expire while its session exists."""

    caller: str
    fingerprint: bytes
    result: bytes
    expires_at: int | None


_OF_NO_CALL = Receipt("", b"", b"", None)


def repeated() -> Conflict:
    return Conflict(_REPEATED)


def is_repeat(conflict: Conflict) -> bool:
    return conflict.args == (_REPEATED,)


class ReceiptStore(Store):
    """Few calls are repeats, and a repeat's receipt can't be inserted, so it seldom looks first."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        # Calls that count as new until `look_up`.
        self.unchecked_ids: list[str] = []
        self._found: dict[bytes, Receipt] = {}
        self._added: dict[str, Receipt] = {}
        self._places: dict[str, tuple[str, int]] = {}

    def get(self, receipt_id: str) -> Receipt | None:
        found = self._found.get(_key(receipt_id)) if self._found else None
        return found or self._added.get(receipt_id)

    def add(self, receipt_id: str, receipt: Receipt) -> None:
        self.edit()._added[receipt_id] = receipt

    def point_to(self, receipt_id: str, log_id: str, seq: int) -> None:
        """Note the log entry that has this id, which then needs no index of its own.

        If no call has the id, it still gets a receipt, so that none can take it later.
        """
        self._added.setdefault(receipt_id, _OF_NO_CALL)
        self._places[receipt_id] = log_id, seq

    async def look_up(self) -> bool:
        """Return whether it found one that the jobs so far couldn't see."""
        ids, self.unchecked_ids = self.unchecked_ids, []
        found = await self.tx.database.read(_stored, ids) if ids else {}
        self._found |= found
        return bool(found)

    async def write(self, db: Writes) -> None:
        rows = [
            (_key(id), *astuple(receipt), *self._places.get(id, _NOWHERE))
            for id, receipt in self._added.items()
        ]
        await db.write(_INSERT, rows, or_conflict=_REPEATED)


def keys_of(ids: Iterable[str]) -> list[bytes]:
    """The ids as the table has them. What isn't a UUID has no receipt, and is left out."""
    return [_key(each) for each in ids if as_uuid(each)]


def _key(uuid: str) -> bytes:
    return bytes.fromhex(uuid.replace("-", ""))


async def _stored(db: Sql, ids: list[str]) -> dict[bytes, Receipt]:
    sql = "SELECT id, caller, fingerprint, result, expires_at FROM receipts WHERE id IN ?"
    return {key: Receipt(*rest) for key, *rest in await db.rows(sql, keys_of(ids))}


async def let_expire(db: Writes, ids: list[str], now: int) -> None:
    """For those whose log entries are going."""
    sql = "UPDATE receipts SET expires_at = ?, log_id = NULL, log_seq = NULL WHERE id IN ?"
    await db.run(sql, now + RECEIPT_LIFETIME_MS, keys_of(ids))


async def sweep_receipts(database: Database, now: int) -> None:
    """A few at a time, so that commits get in between."""
    while keys := await database.read(_expired, now):
        await database.write(_delete_expired, keys, now)


async def _expired(db: Sql, now: int) -> list[bytes]:
    sql = "SELECT id FROM receipts WHERE expires_at < ? LIMIT ?"
    return [key for [key] in await db.rows(sql, now, _RECEIPTS_A_SWEEP)]


async def _delete_expired(db: Writes, keys: list[bytes], now: int) -> None:
    await db.run("DELETE FROM receipts WHERE id IN ? AND expires_at < ?", keys, now)
