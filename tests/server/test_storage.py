"""The stored format, and a database that is locked, shared or not ours."""

import os
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.support.local_server import LocalServer
from tests.support.wire import chunk, new_id, refused, texts
from turnkeeper_server.db import sqlite
from turnkeeper_server.engine.notices import NoticeBus
from turnkeeper_server.errors import StartupError
from turnkeeper_server.features.sessions.model import Session, SessionRecord
from turnkeeper_server.features.sessions.store.cache import SessionCache


async def test_everything_reads_the_same_after_a_restart(server, session, harness):
    await server.token("alice")
    await session.call("session.grant", name="alice", level="edit")
    await session.control("setModel", model="large")
    _, edited, moved = await session.prompts("done", "a\0b", "c")
    await session.control("compact")
    await session.call("queue.pause")
    await harness.complete("reply\0")
    await session.call("queue.edit", actionId=edited, prompt="🙂\0b")
    await session.call("queue.move", actionId=moved)
    reads = ("queue.get", "session.get", "session.log", "session.messages", "action.list")
    before = [await session.call(method) for method in reads]
    await server.restart()
    assert [await server.admin.on(session).call(method) for method in reads] == before


async def test_a_prompt_is_stored_once_and_gets_a_row_when_it_changes(server, session):
    await session.call("queue.pause")
    ids = []
    for text in ("plain", "edited", "removed", "last"):
        ids.append(await session.prompt(text))
        server.clock.advance(ms=1)
    assert await server.rows("SELECT id FROM actions") == []
    await session.call("queue.edit", actionId=ids[1], prompt="changed")
    await session.call("queue.remove", actionId=ids[2])
    assert sorted(await server.rows("SELECT id FROM actions")) == sorted([(ids[1],), (ids[2],)])

    await server.restart()
    session = server.admin.on(session)
    first = await session.call("action.list", limit=3)
    rest = await session.call("action.list", limit=3, cursor=first["nextCursor"])
    assert [each["actionId"] for each in first["actions"] + rest["actions"]] == ids[::-1]
    found = [await session.call("action.get", actionId=each) for each in ids]
    assert [each["prompt"] for each in found] == ["plain", "changed", "removed", "last"]


async def test_the_data_folder_is_private(server):
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in server.data.glob("*.*")} == {0o600}


@pytest.mark.sqlite_only
async def test_the_admin_token_stays_until_its_file_is_deleted(server):
    first = server.admin_token
    await server.restart()
    assert server.admin_token == first
    await server.admin.call("token.revoke", name="admin")
    (server.data / "admin.token").unlink()
    await server.restart()
    assert server.admin_token != first


@pytest.mark.sqlite_only
async def test_a_second_server_on_the_same_folder_or_database_is_refused(server, tmp_path):
    with pytest.raises(StartupError, match="another server"):
        await LocalServer(server.data).start()
    with pytest.raises(StartupError, match="another server"):
        await LocalServer(tmp_path / "other").start(
            database_url=f"sqlite:///{server.data}/turnkeeper.db"
        )
    await server.admin.call("hello")


async def test_a_data_folder_whose_name_is_not_utf_8_is_refused_unmade(tmp_path):
    with pytest.raises(StartupError, match="isn't UTF-8"):
        await LocalServer(tmp_path / os.fsdecode(b"caf\xe9")).start()
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        ("PRAGMA user_version = 999", "from a newer release"),
        ("PRAGMA application_id = 1", "not a Turnkeeper database"),
        (None, "not a database"),
    ],
)
@pytest.mark.sqlite_only
async def test_a_database_that_we_can_not_read_is_refused_untouched(
    server, session, spoil, message
):
    await server.stop()
    file = server.data / "turnkeeper.db"
    if spoil:
        with server.database() as db:
            db.execute(spoil)
    else:
        file.write_bytes(b"garbage" * 1000)
    before = file.read_bytes(), (server.data / "admin.token").read_bytes()
    with pytest.raises(StartupError, match=message):
        await server.start()
    assert (file.read_bytes(), (server.data / "admin.token").read_bytes()) == before


def test_each_migration_runs_once_and_is_all_or_nothing(tmp_path):
    file = tmp_path / "odd name?#.db"
    steps = ["CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"]
    sqlite.migrate(file, steps)
    with pytest.raises(StartupError, match="syntax"):
        sqlite.migrate(file, [*steps, "DELETE FROM notes; OOPS"])
    for _ in range(2):
        sqlite.migrate(file, [*steps, "ALTER TABLE notes ADD COLUMN seen DEFAULT 0"])
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT * FROM notes").fetchall() == [("kept", 0)]
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


@pytest.mark.sqlite_only
async def test_nothing_is_said_of_a_change_that_was_not_stored(server, admin, session, harness):
    await session.call("session.subscribe")
    action_id = new_id()
    with server.database() as db:
        db.execute("BEGIN IMMEDIATE")
        with refused("unavailable", retryable=True):
            await session.prompt("one", actionId=action_id)
        assert (await session.snapshot())["revision"] == 0
    assert (len(admin.snapshots), await harness.started()) == (1, [])
    await session.prompt("one", actionId=action_id)
    assert await harness.started() == [action_id]


@pytest.mark.sqlite_only
async def test_a_write_over_a_changed_row_is_decided_again(server, session):
    await session.prompts("running", "one")
    with server.database() as db:
        db.execute(
            "UPDATE sessions SET version = version + 1, document = "
            "CAST(json_set(CAST(document AS TEXT), '$.title', 'from elsewhere') AS BLOB)"
        )
    await session.prompt("two")
    assert (await session.call("session.get"))["title"] == "from elsewhere"
    assert texts(await session.snapshot()) == ["one", "two"]


@pytest.mark.sqlite_only
async def test_a_harness_whose_epoch_has_passed_is_fenced(server, session, harness):
    action_id = await session.prompt("one")
    await harness.take()
    with server.database() as db:
        db.execute(
            "UPDATE harnesses SET epoch = 2, version = version + 1, document = "
            "CAST(json_set(CAST(document AS TEXT), '$.epoch', 2, '$.connection', 'other') AS BLOB)"
        )
    with refused("invalid_state"):
        await harness.finish(action_id)


@pytest.mark.sqlite_only
async def test_streaming_does_not_rewrite_the_session(server, session, harness):
    action_id = await session.prompt("one")
    await harness.take()
    # Lists show a reply's start.
    await harness.call("turn.update", actionId=action_id, seq=1, updates=[chunk("a" * 200)])
    with server.database() as db:
        before = db.execute("SELECT * FROM sessions").fetchall()
        await harness.call("turn.update", actionId=action_id, seq=2, updates=[chunk("a")])
        assert db.execute("SELECT * FROM sessions").fetchall() == before


@pytest.mark.sqlite_only
async def test_a_fault_in_one_call_spares_its_neighbours_and_stays_private(server, session, caplog):
    with server.database() as db:
        db.execute(
            "CREATE TRIGGER trap BEFORE INSERT ON log WHEN instr(new.document, 'cursed') "
            "BEGIN SELECT RAISE(ABORT, 'internal detail'); END"
        )
    prompts = ("running", "before", "cursed", "after")
    *_, cursed, after = [
        await session.begin("session.control", type="prompt", prompt=p) for p in prompts
    ]
    with refused("internal_error"):
        await cursed
    await after
    assert texts(await session.snapshot()) == ["before", "after"]
    assert "internal detail" in caplog.text
    assert "internal detail" not in "".join(session.wire.frames)
    caplog.clear()


def test_the_cache_drops_the_least_recently_used():
    cache = SessionCache(NoticeBus(), capacity=10_000)
    facts = {"owner": "", "harness": "", "agent_preset": "", "created_at": 0, "updated_at": 0}
    for name in "abc":
        cache.put(
            SessionRecord(Session(id=name, permissions="ask", on_failure="pause", **facts), 1)
        )
        cache.get("a")
    assert [bool(cache.get(name)) for name in "abc"] == [True, False, True]


@pytest.mark.sqlite_only
async def test_the_admin_token_fits_whichever_database_is_served(server, tmp_path):
    await server.restart(database_url=f"sqlite:///{tmp_path}/other.db")
    await server.restart()
    assert (await server.admin.call("hello"))["principal"]["name"] == "admin"


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StartupError, match=r"needs 3\.33"):
        sqlite.migrate(tmp_path / "turnkeeper.db", [])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("together", [False, True])
async def test_a_prompts_latest_text_and_attachments_are_read_back(server, session, together):
    await session.call("queue.pause")
    first, second = ([{"uri": name, "name": name}] for name in "ab")
    kept, replaced, cleared = ids = [new_id() for _ in range(3)]
    calls = [
        *(
            ("session.control", {"type": "prompt", "actionId": each, "attachments": first})
            for each in ids
        ),
        ("queue.edit", {"actionId": replaced, "attachments": second}),
        ("queue.edit", {"actionId": cleared, "attachments": []}),
        *(("queue.edit", {"actionId": each}) for each in (kept, replaced, cleared)),
    ]
    for number, (method, params) in enumerate(calls):
        reply = await session.begin(method, prompt=f"text {number}", **params)
        if not together:
            await reply
    before = await session.snapshot()
    await server.restart()
    entries = (await server.admin.on(session).snapshot())["entries"]
    assert entries == before["entries"]
    assert [each.get("attachments") for each in entries] == [first, second, None]
