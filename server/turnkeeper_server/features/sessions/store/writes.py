"""The SQL that writes."""

from msgspec.structs import astuple, replace

from turnkeeper_protocol.wire import encode
from turnkeeper_server.db.sql import Sql, write_all
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.tasks.store import writes as task_writes
from turnkeeper_server.store.changes import RECEIPT_LIFETIME_MS, Changes, Conflict, Repeated

_RECEIPTS_A_SWEEP = 1000


async def commit(db: Sql, changes: Changes) -> None:
    """Parents go before the rows that refer to them, and deletions last."""
    await _write_receipts(db, changes)
    await _write_identities(db, changes)
    await _write_harnesses(db, changes)
    await _write_sessions(db, changes)
    await _write_slots(db, changes)
    await _write_actions(db, changes)
    await db.write("INSERT INTO log {rows}", [*map(astuple, changes.log)])
    await db.write("INSERT INTO files {rows}", [*map(astuple, changes.files)])
    await db.write("INSERT INTO audit {rows}", [*map(astuple, changes.audit)])
    await task_writes.commit(db, changes.tasks, changes.now)
    for session_id in changes.deleted:
        await db.run(
            "UPDATE receipts SET expires_at = ? "
            "WHERE id IN (SELECT id FROM actions WHERE session_id = ?)",
            changes.now + RECEIPT_LIFETIME_MS,
            session_id,
        )
        await db.run("DELETE FROM sessions WHERE id = ?", session_id)


async def sweep_receipts(db: Sql, now: int) -> bool:
    """Delete some expired receipts, and say whether there may be more."""
    sql = "DELETE FROM receipts WHERE id IN (SELECT id FROM receipts WHERE expires_at < ? LIMIT ?)"
    return await db.run(sql, now, _RECEIPTS_A_SWEEP) == _RECEIPTS_A_SWEEP


async def suspend_tokens(db: Sql) -> None:
    await db.run("UPDATE tokens SET suspended = 1")


async def _write_receipts(db: Sql, changes: Changes) -> None:
    receipts = [*map(astuple, changes.receipts.values())]
    if await db.write("INSERT INTO receipts {rows} ON CONFLICT DO NOTHING", receipts) < len(
        receipts
    ):
        raise Repeated


async def _write_identities(db: Sql, changes: Changes) -> None:
    identities = changes.identities.values()
    await write_all(
        db,
        "INSERT INTO identities {rows} ON CONFLICT (name) DO UPDATE SET version = excluded.version,"
        " generation = excluded.generation, acts_for = excluded.acts_for,"
        " document = excluded.document WHERE identities.version = excluded.version - 1",
        [
            (each.name, each.version, each.generation, each.acts_for, encode(each))
            for each in identities
        ],
    )
    tokens = [(digest, each.name, each.generation, 0) for digest, each in changes.tokens.items()]
    await db.write("INSERT INTO tokens {rows}", tokens)
    for digest in changes.discarded_tokens:
        await db.run("DELETE FROM tokens WHERE digest = ?", digest)
    if changes.reinstated:
        await db.run("UPDATE tokens SET suspended = 0 WHERE name IN ?", [*changes.reinstated])
    for each in identities:
        await db.run(
            "DELETE FROM tokens WHERE name = ? AND generation < ?", each.name, each.generation
        )


async def _write_harnesses(db: Sql, changes: Changes) -> None:
    await write_all(
        db,
        "INSERT INTO harnesses {rows} ON CONFLICT (name) DO UPDATE SET version = excluded.version,"
        " epoch = excluded.epoch, document = excluded.document"
        " WHERE harnesses.version = excluded.version - 1",
        [
            (each.name, each.version, each.epoch, encode(each))
            for each in changes.harnesses.values()
        ],
    )
    for name, epoch in changes.epochs.items():
        current = "SELECT 1 FROM harnesses WHERE name = ? AND epoch = ?"
        if name not in changes.harnesses and not await db.rows(current, name, epoch):
            raise Conflict(f"the harness {name} has registered again")


async def _write_sessions(db: Sql, changes: Changes) -> None:
    records = changes.sessions.values()
    await db.write(
        "INSERT INTO sessions {rows}",
        [
            (each.session.id, 1, *_fixed_columns(each.session), *_changing_columns(each.session))
            for each in records
            if each.version == 1
        ],
    )
    await write_all(
        db,
        "UPDATE sessions SET version = new.column2, wait_reason = new.column3,"
        " in_line_since = new.column4, wake_at = new.column5,"
        " needs_a_person = new.column6, document = new.column7"
        " FROM ({rows}) AS new WHERE id = new.column1 AND version = new.column2 - 1",
        [
            (each.session.id, each.version, *_changing_columns(each.session))
            for each in records
            if each.version > 1
        ],
        shape="?, ?::INTEGER, ?, ?::INTEGER, ?::INTEGER, ?::INTEGER, ?::BLOB",
    )
    if changes.regranted:
        await db.run("DELETE FROM session_readers WHERE session_id IN ?", [*changes.regranted])
        sessions = (changes.sessions[session_id].session for session_id in changes.regranted)
        readers = [(name, each.created_at, each.id) for each in sessions for name in each.readers]
        await db.write("INSERT INTO session_readers {rows}", readers)
    await db.write(
        "INSERT INTO config_options {rows}"
        " ON CONFLICT (session_id) DO UPDATE SET document = excluded.document",
        [(key, encode(each)) for key, each in changes.config_options.items()],
    )


def _fixed_columns(session: Session) -> tuple[object, ...]:
    return (
        session.owner,
        session.harness,
        session.agent_preset,
        session.workspace,
        session.run is not None,
        session.created_at,
    )


def _changing_columns(session: Session) -> tuple[object, ...]:
    reason = session.waiting and session.waiting.reason
    document = encode(replace(session, entries={}))
    return reason, session.in_line_since, session.wake_at, session.needs_a_person, document


async def _write_slots(db: Sql, changes: Changes) -> None:
    await write_all(
        db,
        "DELETE FROM slots WHERE (pool, action_id) IN (SELECT * FROM ({rows}) AS released)",
        [(pool, slot.action_id) for pool, slot in changes.released_slots],
    )
    await db.write(
        "INSERT INTO slots {rows}",
        [
            (pool, slot.number, slot.action_id, slot.session_id, slot.straggler)
            for pool, slot in changes.claimed_slots
        ],
    )


async def _write_actions(db: Sql, changes: Changes) -> None:
    await db.write(
        "INSERT INTO actions {rows} ON CONFLICT (id) DO UPDATE"
        " SET turn_ended_at = excluded.turn_ended_at, document = excluded.document",
        [
            (each.action_id, each.session_id, each.created_at, each.turn_ended_at, encode(each))
            for each in changes.actions.values()
        ],
    )
    await db.write(
        "INSERT INTO contents {rows} "
        "ON CONFLICT (action_id) DO UPDATE SET document = excluded.document",
        [(action_id, encode(content)) for action_id, content in changes.contents.items()],
    )
    answers = [(*key, encode(answer)) for key, answer in changes.answers.items()]
    await db.write("INSERT INTO answers {rows}", answers)
