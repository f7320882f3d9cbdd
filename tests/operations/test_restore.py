"""A restore goes back in time, so by default nothing in it acts until someone has looked."""

import json
import signal
import sys
from itertools import count

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.local_server import LocalServer
from tests.support.wire import DONE, HarnessOnWire, TaskOnWire, refused

# Runs the command, and dies as it opens a file, renames one or connects for the nth time.
DYING = """
import itertools, os, sys
from turnkeeper_cli.main import main
import turnkeeper_server.app.server
steps, last = itertools.count(1), int(sys.argv.pop(1))
def step(event, args):
    is_ours = event in ("sqlite3.connect", "open", "os.rename") and "/copy/" in str(args)
    if is_ours and next(steps) == last:
        os.kill(os.getpid(), 9)
sys.addaudithook(step)
main()
"""


@pytest.fixture
async def copy(tmp_path, server):
    """A server to start once its folder has been restored."""
    copy = LocalServer(tmp_path / "copy")
    copy.clock.time, copy.tokens = server.clock.time, server.tokens
    yield copy
    await copy.stop()


async def back_up(machine, server):
    url = server.settings.get("database_url")
    database = ("--database", url) if url else ()
    assert (await machine.run("backup", "b.db", "--data", server.data, *database)).code == 0


async def restore(machine, copy, *options):
    restored = await machine.run("restore", "b.db", "--data", copy.data, *options)
    assert restored.code == 0, restored.err
    await copy.start()
    return restored


async def is_let_in(server, token):
    try:
        return bool(await server.connect(token))
    except InvalidStatus:
        return False


@pytest.mark.parametrize("target", ["sqlite", pytest.param("postgres", marks=pytest.mark.heavy)])
async def test_finished_work_does_not_run_again(request, server, session, machine, copy, target):
    running, _ = await session.prompts("sent, but not yet taken", "waiting")
    await server.admin.new_task("nightly", cron="@hourly")
    await server.admin.new_task("once", schedule="2027-01-01T00:30")
    in_a_run = await server.admin.new_task("running")
    await back_up(machine, server)
    options = ("--database", request.getfixturevalue("database")) if target == "postgres" else ()
    copy.settings |= {"database_url": options[1]} if options else {}
    said = (await restore(machine, copy, *options)).out
    assert all(words in said for words in ("1 queue and 2 tasks", "reinstate", "task resume"))

    await copy.admin.call("token.reinstate", all=True)
    harness = await copy.harness()  # The same process as before, which has long forgotten.
    copy.clock.advance(minutes=120)
    session = copy.admin.on(session)
    assert (await session.waits_for(), await session.state(running)) == ("paused", "interrupted")
    assert (await TaskOnWire(copy.admin, in_a_run.key).ending())["result"] == "interrupted"
    assert await harness.started() == []
    await session.call("queue.resume")
    assert (await harness.take())["prompt"] == "waiting"


async def test_a_run_that_ended_since_keeps_its_real_reports(server, harness, machine):
    task = await server.admin.new_task()
    await back_up(machine, server)
    await harness.play(DONE)
    folder = await task.folder()
    await server.stop()
    for file in server.data.glob("turnkeeper.db*"):
        file.unlink()
    server.settings |= {"database_url": None}
    await restore(machine, server)
    assert (await TaskOnWire(server.admin, task.key).ending())["result"] == "interrupted"
    assert json.loads((folder / "result.json").read_text())["result"] == "done"


async def test_tokens_are_suspended_until_they_are_reinstated(server, machine, copy):
    alice, bob = await server.token("alice"), await server.token("bob")
    code = (await (await server.connect(bob)).call("signin.create"))["code"]
    await back_up(machine, server)
    await restore(machine, copy)

    async def working():
        return [await is_let_in(copy, each) for each in (alice, bob, server.admin_token)]

    assert await working() == [False, False, False]
    with refused("unauthenticated"):
        await (await copy.connect(kind=HarnessOnWire)).call("signin.redeem", code=code)
    env = {"TURNKEEPER_URL": copy.url, "TURNKEEPER_TOKEN": copy.admin_token}
    assert "0, and 1 suspended" in (await machine.run("token", "list", **env)).out
    assert (await machine.run("token", "reinstate", "alice", **env)).out == "Reinstated alice.\n"
    await copy.admin.call("token.create", name="bob", role="user")
    assert await working() == [True, False, False]
    await copy.admin.call("token.revoke", name="bob")
    assert (await machine.run("token", "reinstate", "--all", "--json", **env)).json == {
        "names": ["admin"]
    }
    assert await working() == [True, False, True]


async def test_a_refused_restore_keeps_the_admin_token(server, machine):
    await back_up(machine, server)
    await server.stop()
    url = server.settings.get("database_url")
    database = ("--database", url) if url else ()
    assert (await machine.run("restore", "b.db", "--data", server.data, *database)).code == 1
    assert (server.data / "admin.token").read_text().strip() == server.admin_token


@pytest.mark.heavy
@pytest.mark.timeout(600)
async def test_a_restore_that_is_killed_at_any_step_arms_nothing(server, harness, machine, copy):
    await server.admin.new_task(cron="@hourly")
    await back_up(machine, server)
    for step in count(1):
        arguments = ("-c", DYING, str(step), "restore", "b.db", "--data", copy.data)
        process = await machine.start(*arguments, program=sys.executable)
        assert await process.exit_code() in (0, -signal.SIGKILL), process.output
        if (copy.data / "turnkeeper.db").exists():
            break
    assert step > 10
    await copy.start()
    assert (await copy.admin.call("task.get", key="task"))["task"]["paused"]
    assert not await is_let_in(copy, server.admin_token)
