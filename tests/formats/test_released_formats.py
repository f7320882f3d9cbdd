"""What a released version stored opens whole. `make.py` made each sample, with that version."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.formats.make import answers
from tests.support.jobs import LANDED, OFFER, job
from tests.support.local_server import LocalServer
from tests.support.wire import DONE, SessionOnWire, TaskOnWire
from turnkeeper_server.db import schema

SAMPLES = Path(__file__).parent
# Their times are compared instead.
RESPELLED = ("cron", "deadline", "defaultDeadline")


def keeps(new, old):
    """Whether it has all that the old answer had. A newer version may add fields."""
    if isinstance(old, dict):
        return all(
            key in new and (key in RESPELLED or keeps(new[key], value))
            for key, value in old.items()
        )
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


async def into_postgresql(file, version, url):
    """As that version would have laid it out, so that PostgreSQL runs the later migrations."""
    from turnkeeper_server.db import postgres
    from turnkeeper_server.db.postgres_sql import PostgresSql

    async with postgres.direct_connection(url) as connection:
        await postgres.migrate(connection, schema.bundled_migrations()[:version])
        with closing(sqlite3.connect(file)) as db:
            for table in schema.data_tables(version):
                rows = db.execute(f"SELECT * FROM {table}").fetchall()
                await PostgresSql(connection).write(f"INSERT INTO {table} {{rows}}", rows)


@pytest.mark.parametrize("store", ["sqlite", pytest.param("postgres", marks=pytest.mark.heavy)])
async def test_format_4(request, tmp_path, store):
    facts = json.loads((SAMPLES / "4.json").read_text())
    with closing(sqlite3.connect(file := tmp_path / "turnkeeper.db")) as db:
        db.executescript((SAMPLES / "4.sql").read_text())
    url = request.getfixturevalue("database") if store == "postgres" else None
    if url:
        await into_postgresql(file, 4, url)
    (tmp_path / "admin.token").write_text(facts["tokens"]["admin"])
    server = LocalServer(tmp_path, database_url=url)
    server.clock.time, server.tokens = facts["time"], facts["tokens"]
    await server.start()
    try:
        admin = server.admin
        now = await answers(admin)
        # Starting up has noted that the open run's harness is away.
        assert now["task.list"].pop("revision") >= facts["answers"]["task.list"].pop("revision")
        assert [key for key, old in facts["answers"].items() if not keeps(now[key], old)] == []
        assert await server.rows("SELECT * FROM holdings ORDER BY 1") == [
            ("admin", 0, 12, 72),
            ("alice", 1, 0, 0),
        ]
        [found] = (await admin.call("session.search", query="alice"))["results"]
        untitled = await admin.call(
            "session.update", agentSessionId=found["agentSessionId"], title=""
        )
        first_prompt, *_ = await SessionOnWire(admin, found["agentSessionId"]).messages()
        assert (untitled["title"], untitled["lastReply"]) == (first_prompt["text"], "Done.")
        assert len((await admin.call("session.search", query="goal blocked by"))["results"]) == 3
        totals = (await admin.call("digest.get"))["totals"]
        assert (totals["runs"], totals["runsDone"], totals["costUsd"]) == (7, 3, 5.25)
        usage = (await admin.call("usage.get", by="person"))["rows"]
        assert [(each["key"], each["costUsd"], each["turns"]) for each in usage] == [
            ("admin", 5, 8),
            ("alice", 0.25, 2),
        ]
        needs = (await admin.call("digest.get", since="2030-01-01"))["attention"]
        assert {each.get("key", each["kind"]) for each in needs} == {
            *("queue", "failed", "failed, then stopped", "skipped")
        }

        harness, alice = await server.harness(**OFFER), await server.sign_in("alice")
        assert (await job(harness, "check"))["workspacePath"] == "/trees/being checked"
        await job(harness, "commit")
        assert (await TaskOnWire(admin, "being checked").ending())["result"] == "done"
        assert len((await admin.call("session.list", landing="open"))["sessions"]) == 2
        listed = (await admin.call("task.list", workspace="repo"))["tasks"]
        assert [each["executions"][0]["landing"]["state"] for each in listed] == ["open"] * 2
        old = TaskOnWire(admin, "in a worktree")
        branch, landing = (
            (await old.ending())["branch"],
            await (await old.session()).begin("changes.land"),
        )
        assert (await job(harness, "land", landed=LANDED))["worktree"] == {"branch": branch}
        assert (await landing, (await old.ending())["landing"]["state"]) == (LANDED, "landed")

        [session] = (await alice.call("session.list"))["sessions"]
        await SessionOnWire(alice, session["agentSessionId"]).call("queue.resume")
        assert (await harness.complete())["prompt"] == "waits"
        server.clock.advance(minutes=100)
        await harness.play(DONE)
        assert (await harness.do_job())["command"] == "make test"
        assert (await TaskOnWire(admin, "nightly").ending())["result"] == "done"
    finally:
        await server.stop()


@pytest.mark.heavy
async def test_format_4_keeps_costs_that_no_turn_has(tmp_path):
    """The runs of one task have lost their sessions, and alice's agent has reported late."""
    facts = json.loads((SAMPLES / "4.json").read_text())
    with closing(sqlite3.connect(tmp_path / "turnkeeper.db")) as db:
        db.executescript((SAMPLES / "4.sql").read_text())
        db.executescript("""
            PRAGMA foreign_keys = ON;
            DELETE FROM sessions WHERE CAST(document AS TEXT) ->> '$.run.task_key' = 'mended';
            UPDATE sessions SET document =
                CAST(json_set(CAST(document AS TEXT), '$.reported_cost_usd', 0.75) AS BLOB)
            WHERE owner = 'alice';
        """)
    (tmp_path / "admin.token").write_text(facts["tokens"]["admin"])
    server = LocalServer(tmp_path)
    await server.start()
    try:
        rows = (await server.admin.call("usage.get", by="task"))["rows"]
    finally:
        await server.stop()
    used = {each.get("key"): (each.get("costUsd"), each["turns"]) for each in rows}
    assert (used["mended"], used[None]) == ((2, 2), (0.75, 2))


@pytest.mark.heavy
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
async def test_format_4_keeps_an_edited_prompt_and_its_files(request, tmp_path, store):
    """Alice's waiting prompt gets a file, and two edits that don't repeat it."""
    facts = json.loads((SAMPLES / "4.json").read_text())
    files = [{"uri": "file:///plan.md", "name": "plan.md"}]
    with closing(sqlite3.connect(file := tmp_path / "turnkeeper.db")) as db, db:
        db.executescript((SAMPLES / "4.sql").read_text())
        [(session_id, seq, action_id, queued)] = db.execute(
            "SELECT session_id, seq, action_id, document FROM log WHERE instr(document, ?)",
            [b'"waits"'],
        )
        queued = json.loads(queued)
        db.execute(
            "UPDATE log SET document = ? WHERE session_id = ? AND seq = ?",
            [json.dumps(queued | {"attachments": files}).encode(), session_id, seq],
        )
        [[last]] = db.execute("SELECT max(seq) FROM log WHERE session_id = ?", [session_id])
        for version, text in enumerate(["first edit", "second \0 edit"], start=1):
            edit = {key: queued[key] for key in ("createdAt", "requestId", "actorUserId")}
            edit |= {"kind": "edit", "seq": last + version, "prompt": text, "version": version}
            db.execute(
                "INSERT INTO log VALUES (?, ?, 'edit', ?, NULL, ?)",
                [session_id, last + version, action_id, json.dumps(edit).encode()],
            )
    url = request.getfixturevalue("database") if store == "postgres" else None
    if url:
        await into_postgresql(file, 4, url)
    (tmp_path / "admin.token").write_text(facts["tokens"]["admin"])
    server = LocalServer(tmp_path, database_url=url)
    await server.start()
    try:
        [entry] = (await SessionOnWire(server.admin, session_id).snapshot())["entries"]
    finally:
        await server.stop()
    assert (entry["prompt"], entry["attachments"]) == ("second \0 edit", files)
