import plistlib
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.wire import DONE, eventually
from turnkeeper_cli.hosting.service_managers import Launchd, Systemd


async def test_an_evening_and_a_morning_with_the_demo_agent(machine):
    await machine.serve()
    added = await machine.run(
        "task", "add", "-a", "demo", "--check", "test -d .", "Tidy", "the", "imports"
    )
    assert "Added tidy-the-imports" in added.out
    assert all(words in added.out for words in ("workspace project", "test -d ."))
    assert all(words in added.err for words in ("wait for you", "--permissions allow --worktree"))
    log = await machine.run("task", "logs", "--follow", "tidy-the-imports")
    assert (log.code, "task> Tidy the imports" in log.out, "done (1 round" in log.err) == (
        0,
        True,
        True,
    )
    await machine.admin.new_task("stuck", "blocked no key", agentPreset="demo")
    assert (await machine.run("task", "logs", "-f", "stuck")).code == 5

    page = (await machine.run("digest")).out
    assert page.startswith("2 runs: 1 done, 1 failed.\n")
    assert page.index("Needs you") < page.index("turnkeeper task show stuck") < page.index("Tasks")
    assert "cost unknown" in page
    assert "GOAL: blocked no key" in (await machine.run("task", "show", "stuck")).out


@pytest.fixture
def cli(machine, server, harness):
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    return machine.run


async def test_add_takes_a_file_stdin_or_text(cli, machine, admin):
    add = ("task", "add", "--scratch", "--json")
    (machine.folder / "夜.md").write_text("---\ncron: @daily\npriority: 2\n---\nFrom a file.")
    from_file = (await cli(*add, "夜.md", "--set", "priority=9", "--timeout", "2h")).json
    assert {
        "key": "夜",
        "cron": "@daily",
        "priority": 9,
        "timeoutMs": 7_200_000,
    }.items() <= from_file.items()
    await admin.new_task("from-stdin", cron="@daily")
    piped = (await cli(*add, "--at", "2099-01-01T08:00", stdin=b"From stdin.\n", TZ="EST5")).json
    assert (piped["key"], piped["body"], piped["nextRunAt"]) == (
        "from-stdin-2",
        "From stdin.",
        "2099-01-01T13:00:00.000Z",
    )
    for arguments, code, cause in [
        (["夜.md", "b.md"], 2, "one file"),
        (["typo.md"], 2, "can't read"),
        (["jobs/sweep.yaml"], 2, "can't read"),
        (["jobs/sweep"], 2, "can't read"),
        (["my task.md"], 2, "can't read"),
        (["jobs/my sweep.yaml"], 2, "can't read"),
        (["données/tâche"], 2, "can't read"),
        (["<!-- cron: @daily -->"], 1, "below any fields"),
        (["./my job.json"], 2, "can't read"),
        (["x", "--set", "schedule=0 9 * * *"], 1, "`cron`"),
        (["x", "--cron", "2099-01-01T08:00"], 1, "`schedule`"),
        (["x", "--set", "timeoutMs=0"], 2, "`timeoutMs` must be at least 1"),
        (["夜.md"], 1, "--key"),
        (["x", "--cron", "no"], 1, "five"),
    ]:
        refused = await cli(*add, *arguments)
        assert (refused.code, cause in refused.err) == (code, True)


async def test_a_sentence_that_names_a_file_is_a_prompt(cli, machine):
    (machine.folder / "notes.md").touch()
    for text in ("Fix the typo in README.md", "Shorten notes.md", "/review", "修复登录/注册"):
        added = await cli("task", "add", "--scratch", "--json", "--cron", "@daily", text)
        assert added.json["body"] == text


async def test_task_actions_and_config(cli, admin, harness):
    task = await admin.new_task(cron="@daily")
    assert "paused" in (await cli("task", "stop", "task")).out
    await cli("task", "resume", "task")
    assert (await cli("task", "rerun", "task")).out == "Started task.\n"
    await harness.play(DONE)
    assert (await cli("task", "list")).out == "task\tdone\t2027-01-02 00:00\tDo it.\n"
    partly = await cli("task", "archive", "task", "nope")
    assert (partly.code, partly.out, "'nope'" in partly.err) == (1, "Archived task.\n", True)
    await cli("task", "restore", "task")
    assert "archivedAt" not in await task.get()
    await cli("task", "delete", "--yes", "task")
    assert (await admin.call("task.list", archived=True))["tasks"] == []

    config = (
        await cli("config", "--json", "max-concurrent=4", "autoArchive=true", "webhook=")
    ).json
    assert (config["maxConcurrent"], config["autoArchive"]) == (4, True)
    assert (await cli("config", "priority=11")).code == 2


AWKWARD = ["/bin/sh", '/my "data"/100%/$HOME\\']


def test_the_launchd_definition():
    job = plistlib.loads(Launchd().definition(AWKWARD, {"PATH": "/a b"}, 35))
    assert (job["ProcessType"], job["ExitTimeOut"]) == ("Interactive", 35)
    assert (job["ProgramArguments"], job["EnvironmentVariables"], job["RunAtLoad"]) == (
        AWKWARD,
        {"PATH": "/a b"},
        True,
    )


@pytest.mark.heavy
def test_systemd_reads_the_unit_as_it_was_meant(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    (unit := tmp_path / "probe.service").write_bytes(
        Systemd().definition(AWKWARD, {"PATH": "/a b:/5%"}, 35)
    )
    verify = ["systemd-analyze", "verify", "--man=no", str(unit)]
    done = subprocess.run(
        verify,
        env={"SYSTEMD_LOG_LEVEL": "debug", "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert "Environment: PATH=/a b:/5%\n" in done.stdout
    assert r'Command Line: /bin/sh "/my \"data\"/100%/\$HOME\\"' in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="for systemd")
async def test_the_service_is_installed_with_the_users_path(machine):
    """A stand-in for systemctl records its calls, and the test starts what the unit says."""
    refused = await machine.run("service", "install")
    unit = machine.home / ".config/systemd/user/turnkeeper.service"
    assert (refused.code, "tmux" in refused.err, unit.exists()) == (1, True, False)

    calls = machine.root / "calls"
    (systemctl := machine.root / "bin/systemctl").write_text(f'#!/bin/sh\necho "$2" >> {calls}\n')
    systemctl.chmod(0o755)
    install = await machine.start(
        "service", "install", "--data", machine.data, "--port", "0", API_KEY="secret"
    )
    await eventually(lambda: calls.exists() and "restart" in calls.read_text())
    text = unit.read_text()
    assert (f'"PATH={machine.env["PATH"]}"' in text, "secret" in text) == (True, False)
    program, *arguments = shlex.split(text.partition("ExecStart=:")[2].splitlines()[0])
    await machine.start(*arguments, program=program)
    assert (await install.exit_code(), "listening on ws://" in install.output) == (0, True)

    assert (await machine.run("service", "status", "--json")).json == {
        "installed": True,
        "running": True,
    }
    await machine.run("service", "uninstall")
    assert ("disable" in calls.read_text(), (await machine.run("service", "status")).code) == (
        True,
        3,
    )
