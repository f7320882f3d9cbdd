"""The audit trail. An entry is stored in the same commit as the change that it records."""

from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict
from uuid_utils import uuid7

from turnkeeper_protocol import actions, methods
from turnkeeper_protocol.audit import AuditEntry, AuditList, AuditPage
from turnkeeper_protocol.wire import encode, timestamp
from turnkeeper_server.api import paging
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.db.sql import Position, Sql, Writes, insert, newest_first, those_given
from turnkeeper_server.engine.transaction import Store, Transaction

# The day's work, which each session's own log has, and calls that store nothing.
_ROUTINE = (
    *("queue.", "turn.", "agent.", "attachment.", "action."),
    *("harness.check", "session.prepare"),
)
_APPROVALS = (actions.RespondToPermission, actions.RespondElicitation, actions.SetConfigOption)
_SUBJECTS = ("agentSessionId", "key", "name")
# Any other value is hidden, unless it is a number, a truth value or null.
_SHOWN = {
    *("name", "actsFor", "role", "level", "users", "scope", "permissions", "sandbox", "onFailure"),
    *("type", "requestId", "answer", "action", "configId", "value"),
    *("harness", "agentPreset", "workspace", "path", "queueDir", "isolation", "keys"),
    *("id", "agentSessionIds", "items", "before"),
    *("cron", "schedule", "timezone", "deadline", "defaultDeadline", "missed"),
    *("actionId", "executionId", "base", "into", "land", "protect", "after", "onInterrupt"),
}


class AuditRow(Struct, frozen=True):
    """`document` is the entry as it goes on the wire."""

    id: str
    created_at: int
    name: str
    method: str
    subject: str | None
    document: bytes


class AuditStore(Store):
    def __init__(self, tx: Transaction) -> None:
        super().__init__(tx)
        self.rows: list[AuditRow] = []

    async def write(self, db: Writes) -> None:
        await insert(db, "audit", [*map(asdict, self.rows)])


def record(tx: Transaction, name: str, method: str, params: object, result: object = None) -> None:
    is_action = isinstance(params, actions.Action)
    if method.startswith(_ROUTINE) or (is_action and not isinstance(params, _APPROVALS)):
        return
    given = msgspec.to_builtins(params)
    subjects = (given.pop(field) for field in _SUBJECTS if field in given)
    entry = AuditEntry(
        id=str(uuid7()),
        created_at=timestamp(tx.now),
        name=name,
        method=method,
        subject=next(subjects, getattr(result, "agent_session_id", None)),
        params={
            field: value if field in _SHOWN or isinstance(value, int | float | None) else "…"
            for field, value in given.items()
        },
    )
    row = AuditRow(entry.id, tx.now, name, method, entry.subject, encode(entry))
    tx[AuditStore].edit().rows.append(row)


class AuditCalls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_routes(self, router: Router) -> None:
        router.on_change = record
        router.reads(methods.AUDIT_LIST, self._list)

    async def _list(self, _: Call, params: AuditList) -> AuditPage:
        rows = await self._database.read(_page, params, paging.position_of(params.cursor))
        entries: list[Any] = [Raw(row.document) for row in rows]
        cursor = paging.next_cursor([(row.created_at, row.id) for row in rows], params.limit)
        return AuditPage(entries, cursor)


async def _page(db: Sql, only: AuditList, after: Position) -> list[AuditRow]:
    wanted = {"name = ?": only.name, "method = ?": only.method, "subject = ?": only.subject}
    conditions, params = those_given(wanted)
    sql = f"SELECT {', '.join(AuditRow.__struct_fields__)} FROM audit {newest_first(conditions)}"
    return [AuditRow(*row) for row in await db.rows(sql, *after, *params, only.limit)]
