"""Usage in a transaction, and the SQL that sums it up."""

from collections.abc import Iterable
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec.structs import asdict

from turnkeeper_protocol.usage import Grouping, UsageRow
from turnkeeper_server.db.sql import Row, Sql, Writes, insert, those_given, value
from turnkeeper_server.engine.transaction import Key, Store, Transaction
from turnkeeper_server.features.usage.model import TurnUsage
from turnkeeper_server.features.usage.rules import Day, day_of

_COSTS: Key = ("costs", "")
_ADD_TO_ANY_ROW = (
    "ON CONFLICT (action_id) DO UPDATE SET"
    " used_at = CASE WHEN usage.turns = 0 THEN excluded.used_at ELSE usage.used_at END, "
    # An amount stays NULL only while it is unknown.
    + ", ".join(
        f"{name} = coalesce(usage.{name} + excluded.{name}, usage.{name}, excluded.{name})"
        for name in ("turns", "duration_ms", "cost_usd", "tokens")
    )
)
_SUMS = {
    "cost_usd": "sum(cost_usd)",
    "unknown_costs": "coalesce(sum(turns) FILTER (WHERE cost_usd IS NULL), 0)",
    "tokens": "sum(tokens)",
    "unknown_tokens": "coalesce(sum(turns) FILTER (WHERE tokens IS NULL), 0)",
    "turns": "coalesce(sum(turns), 0)",
    "duration_ms": "coalesce(sum(duration_ms), 0)",
}
_COLUMNS = ", ".join(_SUMS.values())
_IS_VISIBLE = (
    "? IN (SELECT person UNION ALL SELECT owner UNION ALL"
    " SELECT name FROM session_readers WHERE session_readers.session_id = usage.session_id)"
)


class UsageStore(Store):
    """Changes are added to the rows, so nothing is read in order to record one."""

    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self._added: list[TurnUsage] = []

    def add(self, usage: TurnUsage) -> None:
        self.edit()._added.append(usage)

    async def cost_on(self, day: Day) -> float:
        """Everyone's known costs on the present day."""
        self.tx.read_set.add(_COSTS)
        stored = await self.tx.database.read(total, Period(day.start, day.end, None))
        return round((stored.cost_usd or 0) + sum(each.cost_usd or 0 for each in self._added), 9)

    async def write(self, db: Writes) -> None:
        await insert(db, "usage", [*map(asdict, self._added)], _ADD_TO_ANY_ROW)

    def write_set(self) -> Iterable[Key]:
        return [_COSTS] if any(each.cost_usd for each in self._added) else ()


class Period(NamedTuple):
    """Which turns to count. Without a `person`, they are everyone's."""

    since: int
    until: int
    person: str | None


async def total(db: Sql, period: Period) -> UsageRow:
    source, params = _source(period)
    [sums] = await db.rows(f"SELECT {_COLUMNS} {source}", *params)
    return _row(None, sums)


async def by_day(db: Sql, period: Period, zone: ZoneInfo) -> list[UsageRow]:
    """A query for each day that had turns, since only we know where the zone's days begin."""
    rows = []
    while (first := await _first_in(db, period)) is not None:
        day = day_of(first, zone)
        rows.append(row := await total(db, period._replace(until=min(day.end, period.until))))
        row.key, period = day.date, period._replace(since=day.end)
    return rows


async def by_name(db: Sql, period: Period, column: Grouping, limit: int) -> list[UsageRow]:
    source, params = _source(period)
    order = "sum(cost_usd) DESC NULLS LAST, sum(tokens) DESC NULLS LAST, sum(turns) DESC"
    sql = (
        f"SELECT {column}, {_COLUMNS} {source} GROUP BY {column}"
        f" ORDER BY {order}, {column} NULLS LAST LIMIT ?"
    )
    return [_row(key, sums) for key, *sums in await db.rows(sql, *params, limit)]


async def spending(db: Sql, reader: str | None, since: int) -> tuple[float | None, int]:
    """The cost of the turns that the reader can see, and how many runs and prompts lack one.

    A turn of a deleted session stays visible to its author and to that session's owner.
    """
    conditions, params = those_given({_IS_VISIBLE: reader})
    [[usd, unknown]] = await db.rows(
        "SELECT sum(cost_usd), count(DISTINCT coalesce(run_id, action_id))"
        f" FILTER (WHERE cost_usd IS NULL AND turns > 0) FROM usage WHERE used_at >= ?{conditions}",
        since,
        *params,
    )
    return _rounded(usd), unknown


async def _first_in(db: Sql, period: Period) -> int | None:
    source, params = _source(period)
    first: int | None = await value(
        db, f"SELECT used_at {source} ORDER BY used_at LIMIT 1", *params
    )
    return first


def _source(period: Period) -> tuple[str, list[object]]:
    conditions, params = those_given({"person = ?": period.person})
    source = f"FROM usage WHERE used_at >= ? AND used_at < ?{conditions}"
    return source, [period.since, period.until, *params]


def _row(key: str | None, sums: Row) -> UsageRow:
    usd, *counts = sums
    # PostgreSQL gives a sum of integers as a decimal.
    named = zip([*_SUMS][1:], counts, strict=True)
    known = {name: int(count) for name, count in named if count is not None}
    return UsageRow(key=key, cost_usd=_rounded(usd), **known)


def _rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 9)
