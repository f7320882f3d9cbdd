"""The SQL that reads for the digest."""

from collections.abc import Iterable
from typing import NamedTuple

from turnkeeper_server.db.sql import Sql, every, one, those_given
from turnkeeper_server.features.notifications.model.deliveries import DeliveryRecord
from turnkeeper_server.features.sessions.model import ActionRecord
from turnkeeper_server.features.sessions.store.action_queries import OF_A_LIVE_SESSION
from turnkeeper_server.features.tasks.model import Run, Task

_IS_READABLE = (
    "EXISTS (SELECT 1 FROM session_readers AS readers"
    " WHERE readers.session_id = actions.session_id AND name = ?)"
)
_IS_OWN_OR_SHARED = (
    "? IN (SELECT runs.owner UNION ALL"
    " SELECT name FROM task_grants WHERE task_grants.task_id = runs.task_id)"
)
_UNDELIVERED = "state != 'delivered' AND dismissed = 0 AND (state = 'failed' OR created_at <= ?)"


class Tally(NamedTuple):
    """Counts of the runs, or of the prompts, that ended."""

    ended: int
    succeeded: int
    waits: int
    landed: int = 0
    in_review: int = 0


class FailingHost(NamedTuple):
    """`lost` counts the webhooks that are no longer tried."""

    undelivered: int
    lost: int
    latest: DeliveryRecord


async def ended_runs(
    db: Sql, reader: str | None, since: int, limit: int
) -> tuple[list[Run], Tally]:
    """The newest that the reader can see, and a tally of them all."""
    conditions, params = those_given({_IS_OWN_OR_SHARED: reader})
    source = f"FROM runs WHERE ended_at >= ?{conditions}"
    newest = f"SELECT document {source} ORDER BY ended_at DESC, id DESC LIMIT ?"
    state = f"coalesce({_field('landing.state')}, '')"
    counts = (
        _count(f"{_field('result')} = 'done'"),
        f"CAST(coalesce(sum(CAST({_field('waits')} AS INTEGER)), 0) AS INTEGER)",
        _count(f"{state} = 'landed'"),
        _count(f"{_field('result')} = 'review' AND {state} != 'discarded'"),
    )
    tally = await _tally(db, counts, source, since, *params)
    return await every(db, Run, newest, since, *params, limit), tally


async def ended_prompts(
    db: Sql, reader: str | None, since: str, limit: int
) -> tuple[list[ActionRecord], Tally]:
    """Likewise, in the sessions that the reader can see."""
    conditions, params = those_given({_IS_READABLE: reader})
    source = f"FROM actions WHERE turn_ended_at >= ? AND {OF_A_LIVE_SESSION}{conditions}"
    newest = (
        f"SELECT document {source} ORDER BY turn_ended_at DESC, created_at DESC, id DESC LIMIT ?"
    )
    continued_by = _field("outcome.continuedBy")
    counts = (
        _count(f"{_field('outcome.state')} = 'completed'"),
        _count(f"{continued_by} IS NOT NULL"),
    )
    tally = await _tally(db, counts, source, since, *params)
    return await every(db, ActionRecord, newest, since, *params, limit), tally


async def _tally(db: Sql, counts: Iterable[str], source: str, *params: object) -> Tally:
    """`counts` give the fields of a tally that follow `ended`."""
    [row] = await db.rows(f"SELECT count(*), {', '.join(counts)} {source}", *params)
    return Tally(*row)


def _count(condition: str) -> str:
    return f"count(*) FILTER (WHERE {condition})"


def _field(path: str) -> str:
    return f"json_extract(CAST(document AS TEXT), '$.{path}')"


async def tasks_in_need(db: Sql, owner: str | None, limit: int) -> list[Task]:
    conditions, params = those_given({"owner = ?": owner})
    sql = (
        f"SELECT document FROM tasks WHERE needs_a_person = 1{conditions}"
        " ORDER BY updated_at DESC, id DESC LIMIT ?"
    )
    return await every(db, Task, sql, *params, limit)


async def skipped_since(db: Sql, owner: str | None, since: int, limit: int) -> list[Task]:
    conditions, params = those_given({"owner = ?": owner})
    sql = (
        f"SELECT document FROM tasks WHERE skipped_at >= ? AND archived = 0{conditions}"
        " ORDER BY skipped_at DESC, id DESC LIMIT ?"
    )
    return await every(db, Task, sql, since, *params, limit)


async def failing_hosts(db: Sql, owner: str | None, before: int, limit: int) -> list[FailingHost]:
    """Those that have yet to take a webhook that was made before this time, or given up."""
    conditions, params = those_given({"owner = ?": owner})
    rows = await db.rows(
        "SELECT count(*), count(*) FILTER (WHERE state = 'failed'), max(id) FROM deliveries"
        f" WHERE {_UNDELIVERED}{conditions} GROUP BY host ORDER BY max(id) DESC LIMIT ?",
        before,
        *params,
        limit,
    )
    by_id = "SELECT document FROM deliveries WHERE id = ?"
    return [
        FailingHost(undelivered, lost, latest)
        for undelivered, lost, latest_id in rows
        if (latest := await one(db, DeliveryRecord, by_id, latest_id))
    ]


async def undelivered_to(db: Sql, host: str, owner: str | None, before: int) -> list[str]:
    conditions, params = those_given({"host = ?": host, "owner = ?": owner})
    sql = f"SELECT id FROM deliveries WHERE {_UNDELIVERED}{conditions}"
    return [delivery_id for [delivery_id] in await db.rows(sql, before, *params)]
