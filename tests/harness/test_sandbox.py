"""The `basic` sandbox hides Turnkeeper's secrets, and leaves ordinary work alone."""

import json
import shutil
import signal
import sys

import pytest

from tests.support.confinement import BACKENDS, USERS, use_sandbox
from tests.support.processes import SCRIPTED_AGENT, TURNKEEPER, agent_toml, all_end
from tests.support.real_agents import tools_folder
from tests.support.repository import git, make_repository
from tests.support.wire import eventually, refused

pytestmark = pytest.mark.heavy
everywhere = pytest.mark.parametrize(
    ("backend", "user"), [(backend, user) for backend in BACKENDS for user in USERS]
)
either = pytest.mark.parametrize("backend", BACKENDS)
AGENT = "keep_awake = false\n" + agent_toml("agent", SCRIPTED_AGENT)


def project(machine, more=""):
    return f'{AGENT}[workspaces.project]\npath = "{machine.folder}"\n{more}'


async def sh(session, script):
    ending = await session.run(f"sh {script}")
    assert ending["state"] == "completed", ending
    return tuple(json.loads(ending["reply"]))


async def succeeds(session, script):
    code, output = await sh(session, script)
    assert code == 0, output
    return output


@everywhere
async def test_an_agent_can_neither_read_nor_change_the_data(machine, backend, user):
    use_sandbox(machine, backend, user)
    (elsewhere := machine.root / "db").mkdir()
    server = await machine.serve(AGENT, options=("--database", f"sqlite:///{elsewhere}/t.db"))
    await server.shows(f"sandbox +{backend}")
    session, data, pid = await machine.admin.new_session(), machine.data, server.process.pid
    assert (await succeeds(session, "id -u") == "0\n") == (user == "root")
    for attempt in [
        f"grep tk_ {data}/admin.token",
        f"grep -q SQLite {elsewhere}/t.db",
        f'test -n "$(head -c 9 {elsewhere}/t.db-wal)"',
        f"grep tk_ /proc/{pid}/root{data}/admin.token",
        f"grep -q SQLite /proc/{pid}/fd/*",
        f"ln {data}/admin.token mine",
        f"ln -s {data} link; grep tk_ link/admin.token",
        f"umount {data}; grep tk_ {data}/admin.token",
        f"unshare -Urm sh -c 'umount {data}; grep tk_ {data}/admin.token'",
        f"echo task > {data}/inbox/planted.md",
        f"echo 'sandbox = \"off\"' >> {data}/turnkeeper.toml",
        f"rm {data}/admin.token",
        f"truncate -s 0 {elsewhere}/t.db",
        f"mv {data} {data}-moved",
        f"mv {data.parent} {data.parent}-moved",
        f"env -u TURNKEEPER_AGENT {TURNKEEPER} token list",
        f"kill -0 {pid}",
        f"kill -0 {server.built_in_harness.pid}",
        "for disk in $(find /dev -maxdepth 1 -type b); do true < $disk && exit 0; done; exit 1",
    ]:
        code, output = await sh(session, attempt)
        assert (code != 0, machine.admin_token in output) == (True, False), attempt


@everywhere
async def test_ordinary_work_goes_on(machine, backend, user):
    use_sandbox(machine, backend, user)
    package = machine.folder / "package"
    package.mkdir()
    (package / "package.json").write_text('{"name": "own", "version": "1.0.0"}')
    make_repository(machine.folder)
    await machine.serve(project(machine, 'setup = "[[ -d package ]] && touch set-up"'))
    session = await machine.admin.new_session(workspace="project")
    await succeeds(session, "ls / ~ && mktemp && mkdir -p a/b && touch a/b/c && mv a/b/c a/")
    configured = await succeeds(session, "ssh -G example.test")
    assert ("connecttimeout 7" in configured) == (user != USERS[0])

    npm = f"PATH={tools_folder()}/node/bin:$PATH {shutil.which('npm')} --offline --no-audit"
    await succeeds(session, f"{npm} pack ./package && {npm} install --prefix . own-1.0.0.tgz")
    await succeeds(session, f"{sys.executable} -m venv .venv && .venv/bin/pip --version")

    commit = "git add -A && git -c user.name=A -c user.email=a@example.test commit -m work"
    check = "test -f set-up && git log -1 --format=%s | grep -x work"
    task = await machine.admin.new_task(
        content=f"sh {commit}", workspace="project", isolation="worktree", check=check
    )
    assert (await task.ending())["result"] == "done"


@either
async def test_checks_setup_and_filters_are_confined_too(machine, backend):
    use_sandbox(machine, backend)
    (machine.folder / ".gitattributes").write_text("h filter=reading")
    (machine.folder / "h").write_text("text")
    make_repository(machine.folder)
    read = f"cat {machine.data}/admin.token"
    git(machine.folder, "config", "filter.reading.smudge", f"{read}; echo filtered")
    await machine.serve(project(machine, f'setup = "{read} > s; :"'))
    task = await machine.admin.new_task(
        workspace="project",
        isolation="worktree",
        check=f"{read} > c; cat h s c; exit 1",
        maxGoalRounds=1,
    )
    error = (await task.ending())["error"]
    assert ("admin.token" in error, "tk_" in error, "filtered" in error) == (True, False, True)


@everywhere
async def test_a_dialling_harness_hides_its_token_and_the_local_servers(machine, backend, user):
    use_sandbox(machine, backend, user)
    await machine.serve()
    await machine.dial_in(AGENT)
    session = await machine.admin.new_session(harness="remote")
    _, seen = await sh(session, f"env; cat {machine.data}/admin.token /proc/[0-9]*/environ")
    assert ("HOME=" in seen, "tk_" in seen) == (True, False)


@either
async def test_the_url_of_postgresql_is_hidden(machine, database, backend):
    use_sandbox(machine, backend)
    options = ("--database", database, "--harness-name", "local")
    server = await machine.serve(AGENT, options=options, DATABASE_URL=database)
    session, pid = await machine.admin.new_session(), server.process.pid
    files = (
        f"/proc/{each}/{name}"
        for each in (pid, server.built_in_harness.pid)
        for name in ("cmdline", "environ")
    )
    _, seen = await sh(session, f"env; cat {' '.join(files)}")
    assert ("HOME=" in seen, "not-a-real-secret" in seen) == (True, False)


@either
async def test_a_socket_that_needs_no_password_is_hidden(machine, postgres, database, backend):
    use_sandbox(machine, backend)
    url = postgres.socket_url(database)
    await machine.serve(AGENT, options=("--database", url, "--harness-name", "local"))
    code, said = await sh(await machine.admin.new_session(), f"psql '{url}' -c 'SELECT 1'")
    assert (code, "connection to server on socket" in said) == (2, True)


@either
async def test_a_workspace_and_an_agent_in_the_data_folder_show_through(machine, backend):
    use_sandbox(machine, backend)
    (machine.data / "work").mkdir()
    (program := machine.data / "agent").write_text(f"#!/bin/sh\nexec {' '.join(SCRIPTED_AGENT)}")
    program.chmod(0o755)
    await machine.serve(agent_toml("own", ["./agent"]) + '[workspaces.w]\npath = "work"')
    session = await machine.admin.new_session(workspace="w")
    await succeeds(session, "touch made && ! cat ../admin.token")


@either
async def test_an_agent_has_its_grace_and_leaves_nothing_when_the_server_is_killed(
    machine, backend
):
    use_sandbox(machine, backend)
    server = await machine.serve(project(machine))
    session = await machine.admin.new_session(workspace="project")
    await session.prompt("sh trap 'sleep 0.3; touch saved' TERM; touch began; sleep 600 & wait")
    await eventually((machine.folder / "began").exists)
    processes = server.descendants()
    await server.end(signal.SIGKILL)
    await all_end(processes)
    assert (machine.folder / "saved").exists()


@pytest.mark.parametrize("user", USERS)
async def test_with_neither_only_the_demo_starts_until_the_sandbox_is_off(machine, user):
    use_sandbox(machine, "neither", user)
    server = await machine.serve(AGENT)
    await server.shows("no real agent or check can start")
    assert (await (await machine.admin.new_session(agentPreset="demo")).run("hi"))["reply"]
    session = await machine.admin.new_session()
    waiting = await session.prompt("hi")
    error = (await session.until_waiting_for("dispatchFailed"))["waiting"]["error"]
    assert all(each in error for each in ("uid map", "Install bubblewrap", 'sandbox = "off"'))
    task = await machine.admin.new_task(agentPreset="demo", check="true")
    assert "Install bubblewrap" in (await task.ending())["error"]
    doctor = await machine.run("doctor")
    assert (doctor.code, "Sandbox: none" in doctor.out) == (1, True)

    await server.end()
    await machine.serve(f'sandbox = "off"\n{AGENT}')
    assert (await machine.admin.on(session).ending(waiting))["state"] == "completed"


@pytest.mark.parametrize(
    ("general", "agent", "workspace", "confined"),
    [
        ("off", None, None, False),
        ("basic", "off", None, False),
        ("basic", None, "off", False),
        ("off", "basic", None, True),
        ("off", "off", "basic", True),
        ("off", "basic", "off", True),
    ],
)
async def test_the_level_is_set_for_all_an_agent_or_a_workspace(
    machine, general, agent, workspace, confined
):
    general, agent, workspace = (
        f'sandbox = "{each}"\n' if each else "" for each in (general, agent, workspace)
    )
    await machine.serve(
        f'{general}{AGENT}{agent}[workspaces.w]\npath = "{machine.folder}"\n{workspace}'
    )
    session = await machine.admin.new_session(workspace="w")
    code, _ = await sh(session, f"read -r token < {machine.data}/admin.token")
    assert (code != 0) == confined


async def test_a_session_or_a_task_can_only_tighten_it(machine):
    await machine.serve(f'sandbox = "off"\n{AGENT}')
    read = f"read -r token < {machine.data}/admin.token"
    session = await machine.admin.new_session()
    await succeeds(session, read)
    await session.call("session.update", sandbox="basic")
    assert (await sh(session, read))[0] != 0
    with refused("invalid_params", "sandbox"):
        await session.call("session.update", sandbox="off")
    added = await machine.run("task", "add", "--sandbox", "basic", "--check", f"! {read}", "Go")
    assert added.code == 0
    assert (await machine.run("task", "logs", "--follow", "go")).code == 0


@either
async def test_a_file_that_the_person_replaces_in_their_home_is_read_in_the_next_turn(
    machine, backend
):
    use_sandbox(machine, backend)
    await machine.serve(AGENT)
    session = await machine.admin.new_session()
    await succeeds(session, "true")
    (machine.home / ".gitconfig").write_text("[alias]\nst = status\n")
    assert await succeeds(session, "git config alias.st") == "status\n"
