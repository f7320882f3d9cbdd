"""`backup`, `restore` and `migrate`: the copy gives the same answers as the original."""

import asyncio
import signal
import stat
import sys

import pytest

from tests.console.showcase import showcase
from tests.support.local_server import LocalServer
from tests.support.wire import SessionOnWire, new_id, texts
from turnkeeper_server.db import schema
from turnkeeper_server.features.operations import transfer

LISTS = ("options.get", "token.list", "audit.list", "config.get", "session.list", "task.list")
OF_A_SESSION = ("session.get", "queue.get", "session.log", "session.messages", "action.list")
heavy = pytest.mark.heavy


async def everything(wire):
    seen = {
        each: await wire.call(each)
        for each in (*LISTS, "webhook.deliveries", "webhook.secret", "notify.list")
    }
    # Each data folder has an inbox of its own.
    digest = await wire.call("digest.get")
    seen["digest"] = digest | {
        "attention": [a for a in digest["attention"] if a["kind"] != "inbox"]
    }
    for each in seen["session.list"]["sessions"]:
        session = SessionOnWire(wire, each["agentSessionId"])
        seen[session.id] = [await session.call(method) for method in OF_A_SESSION]
    for each in seen["task.list"]["tasks"]:
        seen[each["key"]] = await wire.call("task.get", key=each["key"])
    return seen


@pytest.fixture
async def served(tmp_path):
    """Starts a server on a folder and a database, with the clock and the token of another."""
    servers = []

    async def serve(name, url=None, like=None):
        servers.append(server := LocalServer(tmp_path / name, database_url=url))
        if like:
            server.clock.time, server.admin_token = like.clock.time, like.admin_token
        await server.start()
        return server

    yield serve
    for each in servers:
        await each.stop()


async def busy_night(server, receiver):
    """Returns what the API says of it, and a prompt with its id."""
    session = (await showcase(server, receiver)).failed
    action_id = await session.prompt("a\0b 🙂", actionId=new_id())
    await server.restart()
    await server.admin.call("webhook.secret")
    url = f"ntfy://127.0.0.1:{receiver.port}/topic"
    await server.admin.call("notify.add", url=url, events=["finished"])
    return await everything(server.admin), (session, action_id)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("sqlite", "sqlite"),
        pytest.param("postgres", "sqlite", marks=heavy),
        pytest.param("postgres", "postgres", marks=heavy),
    ],
)
async def test_a_backup_made_while_serving_restores_equal(
    request, machine, served, receiver, tmp_path, source, target
):
    urls = [
        request.getfixturevalue("postgres").new_database() if each == "postgres" else None
        for each in (source, target)
    ]
    places = [
        ("--data", tmp_path / name, *(("--database", url) if url else ()))
        for name, url in zip("ab", urls, strict=True)
    ]
    original = await served("a", urls[0])
    before, (session, action_id) = await busy_night(original, receiver)
    assert (await machine.run("backup", "night.db", *places[0])).code == 0
    assert [each.name for each in machine.folder.iterdir()] == ["night.db"]
    assert stat.S_IMODE((machine.folder / "night.db").stat().st_mode) == 0o600
    restored = await machine.run("restore", "night.db", "--resume", *places[1])
    assert "6 prompts waiting, 2 running" in restored.out
    again = await machine.run("restore", "night.db", *places[1])
    assert (again.code, "exists already" in again.err or "isn't empty" in again.err) == (1, True)

    assert not (tmp_path / "b/admin.token").exists()
    (tmp_path / "b/admin.token").write_text(original.admin_token)
    copy = await served("b", urls[1], like=original)
    assert await everything(copy.admin) == before
    await copy.admin.on(session).prompt("a\0b 🙂", actionId=action_id)
    assert texts(await copy.admin.on(session).snapshot()) == ["Now push it", "a\0b 🙂"]


@heavy
async def test_a_migrated_installation_compares_equal(machine, served, receiver, database):
    original = await served("a")
    before, _ = await busy_night(original, receiver)
    migrate = ("migrate", "--data", original.data, "--to", database)
    assert "another server" in (await machine.run(*migrate)).err
    await original.stop()
    assert (await machine.run(*migrate)).code == 0
    assert "was moved to PostgreSQL" in (await machine.run("serve", "--data", original.data)).err
    assert await everything((await served("a", database, like=original)).admin) == before


async def test_a_backup_is_of_one_moment(server, session, served, tmp_path):
    async def churn():
        while not is_over:
            await session.call("queue.remove", actionId=await session.prompt("x"))

    await session.call("queue.pause")
    source = server.settings.get("database_url") or server.data / "turnkeeper.db"
    is_over = False
    churning = asyncio.create_task(churn())
    for name in "abc":
        await session.until(lambda now: now["revision"] > 20)
        (tmp_path / name).mkdir()
        await asyncio.to_thread(
            asyncio.run, transfer.copy(source, tmp_path / name / "turnkeeper.db")
        )
        copy = (await served(name)).admin.on(session)
        assert (await copy.snapshot())["revision"] == len(await copy.log())
    is_over = True
    await churning


async def test_what_is_no_backup_is_refused_and_leaves_nothing(machine):
    for content in (b"", b"garbage" * 1000):
        (machine.folder / "junk").write_bytes(content)
        assert (await machine.run("restore", "junk", "--data", machine.data)).code == 1
        assert not (machine.data / "turnkeeper.db").exists()
    assert (
        "no Turnkeeper database" in (await machine.run("backup", "b", "--data", machine.data)).err
    )


@heavy
async def test_a_file_that_can_not_be_written_is_not_blamed_on_postgresql(
    machine, served, database
):
    await served("a", database)
    failed = await machine.run("backup", "absent/b.db", "--database", database)
    assert (failed.code, "absent" in failed.err, "PostgreSQL" in failed.err) == (1, True, False)


async def test_a_port_out_of_range_is_refused_in_words(machine):
    failed = await machine.run("backup", "b.db", "--database", "postgresql://u@127.0.0.1:99999/d")
    assert "a port is at most 65535" in failed.err


@heavy
async def test_a_value_that_postgresql_refuses_stops_a_migration(machine, served, database):
    await (original := await served("a")).stop()
    with original.database() as db:
        db.execute("UPDATE identities SET version = 'damaged'")
    failed = await machine.run("migrate", "--data", original.data, "--to", database)
    assert failed.err.startswith("error: nothing was copied")
    assert (original.data / "turnkeeper.db").exists()


@pytest.mark.sqlite_only
async def test_every_table_is_copied_but_those_made_from_logs_and_those_of_running_nodes(server):
    with server.database() as db:
        tables = {
            name for [name] in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }
    left_out = {
        each for each in tables - set(schema.data_tables()) if not each.startswith("search_")
    }
    assert left_out == {"folds", "nodes", "feed", "feed_head"}


async def test_the_next_backup_clears_what_a_killed_one_left(machine, served, tmp_path):
    await served("source")
    (backups := tmp_path / "backups").mkdir()
    begins = (
        "import sys, time, pathlib; from turnkeeper_server.db.drafts import draft_folder\n"
        "with draft_folder(pathlib.Path(sys.argv[1])) as folder:\n"
        "    (folder / 'copy').touch(); print('copying', flush=True); time.sleep(600)"
    )
    other = await machine.start("-c", begins, backups, program=sys.executable)
    await other.shows("copying")
    backup = ("backup", "--data", tmp_path / "source")
    assert (await machine.run(*backup, backups / "a.db")).code == 0
    assert len(list(backups.glob("*/copy"))) == 1
    await other.end(signal.SIGKILL)
    assert (await machine.run(*backup, backups / "b.db")).code == 0
    assert sorted(each.name for each in backups.iterdir()) == ["a.db", "b.db"]
