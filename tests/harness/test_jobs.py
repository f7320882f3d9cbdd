"""Tasks on the real harness: checks, worktrees, and keeping the machine awake."""

import os
from pathlib import Path

import pytest

from tests.support.processes import all_end, confined_process, harness_processes, is_running
from tests.support.repository import git, make_repository
from tests.support.wire import eventually, refused
from turnkeeper_harness import keep_awake
from turnkeeper_harness.config import WorkspaceConfig


async def pid_in(file):
    return confined_process(await eventually(lambda: file.exists() and file.read_text()))


@pytest.fixture
def site(tmp_path):
    """A workspace that is part of a repository."""
    (folder := tmp_path.resolve() / "repository/site").mkdir(parents=True)
    (folder / "tracked.txt").write_text("committed")
    make_repository(folder.parent)
    # With this, git warns on stderr at every command.
    git(folder, "config", "core.fsyncObjectFiles", "true")
    return folder


async def test_a_check_runs_where_the_agent_worked(with_agent, admin, recording):
    await with_agent()
    passing = await admin.new_task("passing", "write proof.txt", check="test -f proof.txt")
    assert (await passing.ending())["result"] == "done"
    noisy = "yes | head -c 1000000; echo the cause >&2; exit 7"
    failing = await admin.new_task("failing", check=noisy, maxGoalRounds=2)
    await failing.ending()
    assert "status 7" in recording.prompts[-1]
    assert "y\nthe cause" in recording.prompts[-1]
    assert len(recording.prompts[-1]) < 20_000


async def test_an_ending_kills_a_running_check(with_agent, admin, tmp_path):
    await with_agent()
    task = await admin.new_task(check=f"sleep 600 & echo $! > {tmp_path}/pid; wait")
    sleeper = await pid_in(tmp_path / "pid")
    await task.do("stop")
    await all_end([sleeper])
    await task.do("update", check="true")
    await task.do("rerun")
    assert (await task.ending())["result"] == "done"


async def test_a_stop_during_the_launch_leaves_no_agent(with_agent, admin, recording):
    await with_agent("hangs")
    task = await admin.new_task()
    await eventually(lambda: recording.of("initialize"))
    processes = harness_processes()
    await task.do("stop")
    await all_end(processes)
    assert ((await task.ending())["result"], recording.prompts) == ("stopped", [])


async def test_a_worktree_is_set_up_and_its_changes_are_never_thrown_away(with_agent, admin, site):
    await with_agent(
        workspaces={"site": WorkspaceConfig(str(site), setup="cp tracked.txt set-up.txt")}
    )
    fields = {"workspace": "site", "isolation": "worktree", "check": "test -f set-up.txt"}
    tasks = [
        await admin.new_task(key, "write new.txt", **fields) for key in ("-x; $(a) ..", "夜.lock")
    ]
    runs = [await task.ending() for task in tasks]
    for task, run in zip(tasks, runs, strict=True):
        await (await task.session()).call("session.delete")
        await task.do("delete")
        assert run["result"] == "done"
        assert git(run["worktree"], "branch", "--show-current").strip() == run["branch"]
    await eventually(lambda: not harness_processes())
    assert all(Path(run["worktree"], "new.txt").read_text() == "by the agent" for run in runs)
    assert (runs[0]["worktree"] != runs[1]["worktree"], git(site, "status", "--short")) == (
        True,
        "",
    )


async def test_a_worktree_that_can_not_be_made_or_set_up_fails_the_run(
    with_agent, admin, site, tmp_path, recording
):
    (plain := tmp_path / "plain").mkdir()
    workspaces = {
        "plain": WorkspaceConfig(str(plain)),
        "site": WorkspaceConfig(str(site), setup="echo no deps; false"),
    }
    await with_agent(workspaces=workspaces)
    with refused("invalid_params", "git repository"):
        await admin.new_task(workspace="plain", isolation="worktree")
    run = await (await admin.new_task(workspace="site", isolation="worktree")).ending()
    assert (run["result"], "no deps" in run["error"]) == ("failed", True)
    assert recording.prompts == []


async def test_the_machine_is_kept_awake_while_a_turn_runs(with_agent, tmp_path, monkeypatch):
    """Stand-ins play a system that allows only the weaker kind of inhibitor."""
    (programs := tmp_path / "bin").mkdir()
    (inhibitor := programs / "systemd-inhibit").write_text(
        f'#!/bin/sh\ncase "$*" in *sleep*) exit 1;; esac\necho $$ > {tmp_path}/pid\nexec /bin/cat\n'
    )
    inhibitor.chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(keep_awake, "_LINGER_S", 0)
    session = await with_agent(keep_awake=True)
    await session.prompt("hold")
    holder = await pid_in(tmp_path / "pid")
    assert is_running(holder)
    await session.control("stop")
    await all_end([holder])


@pytest.mark.parametrize(
    ("check", "result"),
    [
        ("test -f missing.txt &> log", "failed"),
        ("echo 'ready=1' > activate; source ./activate && [[ $ready == 1 ]]", "done"),
    ],
)
async def test_a_check_runs_in_bash(with_agent, admin, check, result):
    await with_agent()
    assert (await (await admin.new_task(check=check, maxGoalRounds=1)).ending())["result"] == result


@pytest.mark.parametrize("check", ["no-such-tool --all", "touch plain; ./plain"])
async def test_a_check_that_can_not_be_run_ends_the_run_and_names_the_path(
    with_agent, admin, check
):
    await with_agent()
    run = await (await admin.new_task(check=check)).ending()
    assert (run["result"], run["rounds"]) == ("failed", 3)
    assert run["error"].startswith(f"the check `{check}` can't be run")
    assert f"PATH is {os.environ['PATH'][:1000]}" in run["error"]
