"""`usage.get`."""

from zoneinfo import ZoneInfo

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.usage import UsageGet, UsageReport
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.moments import moment_of
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.features.usage import store
from turnkeeper_server.features.usage.store import Period

_ROWS = 1000
_NEVER = 2**62


class UsageCalls:
    def __init__(self, database: Database, zone: ZoneInfo) -> None:
        self._database = database
        self._zone = zone

    def add_routes(self, router: Router) -> None:
        router.reads(methods.USAGE_GET, self._get)

    async def _get(self, call: Call, params: UsageGet) -> UsageReport:
        since = 0 if params.since is None else moment_of("since", params.since, self._zone)
        until = _NEVER if params.until is None else moment_of("until", params.until, self._zone)
        if until < since:
            raise refusal(Reason.INVALID_PARAMS, "`until` is before `since`")
        period = Period(since, until, call.caller.reader)
        return await self._database.read_snapshot(self._report, period, params)

    async def _report(self, db: Sql, period: Period, params: UsageGet) -> UsageReport:
        total, zone = await store.total(db, period), self._zone
        if params.by == "day":
            return UsageReport(total, await store.by_day(db, period, zone), zone.key)
        rows = await store.by_name(db, period, params.by, _ROWS + 1)
        return UsageReport(total, rows[:_ROWS], zone.key, truncated=len(rows) > _ROWS)
