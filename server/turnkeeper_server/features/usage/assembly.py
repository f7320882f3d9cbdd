"""Has every turn's usage recorded, and adds this feature's method to the router."""

from zoneinfo import ZoneInfo

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.assembly import Sessions
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules.events import Counted, Event, Settled, Spent
from turnkeeper_server.features.usage.calls import UsageCalls
from turnkeeper_server.features.usage.rules import usage_in
from turnkeeper_server.features.usage.store import UsageStore

STORES = (UsageStore,)


def assemble(committer: Committer, router: Router, sessions: Sessions, zone: ZoneInfo) -> None:
    sessions.service.observers.add(_record, Spent, Counted, Settled)
    UsageCalls(committer.database, zone).add_routes(router)


def _record(tx: Transaction, before: Session, after: Session | None, happened: list[Event]) -> None:
    for usage in usage_in(before, after, happened, tx.now):
        tx[UsageStore].add(usage)
