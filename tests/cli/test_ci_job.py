"""`examples/ci-job.sh` with a bot's token, on the built-in harness with real git."""

from pathlib import Path

import pytest

from tests.support.processes import TURNKEEPER

pytestmark = pytest.mark.heavy

SCRIPT = Path(__file__).parents[2] / "examples/ci-job.sh"
CONFIG = """
default_agent = "demo"
[workspaces.site]
path = "{}"
bots = ["ci"]
check = "test -f wanted.txt"
isolation = "worktree"
permissions = "allow"
"""


async def test_the_job_prints_the_diff_and_exits_by_the_result(machine):
    machine.install("git", "bash", "sh")
    (machine.root / "bin/turnkeeper").symlink_to(TURNKEEPER)
    await machine.run("demo", ".")
    await machine.serve(CONFIG.format(machine.folder))
    env = {"TURNKEEPER_URL": machine.url, "TURNKEEPER_TOKEN": await machine.token("ci", "bot")}
    machine.program = machine.root / "bin/sh"

    async def job(key, task, **more):
        return await machine.run(SCRIPT, "site", key, stdin=task, patience=120, **env, **more)

    done = await job("good", b"write wanted.txt hello")
    assert (done.code, "+hello" in done.out) == (0, True), done
    assert not (machine.folder / "wanted.txt").exists()
    failed = await job("bad", b"---\nmaxGoalRounds: 1\n---\nwrite other.txt oops")
    assert (failed.code, "+oops" in failed.out) == (5, True), failed
    slow = await job("slow", b"sleep 600", TASK_TIMEOUT="1s")
    assert (slow.code, "the time is up" in slow.err) == (5, True), slow
    assert (await machine.admin.call("task.get", key="slow"))["task"]["status"] == "stopped"

    machine.program = TURNKEEPER
    await machine.token("bob")
    assert (
        "bob can read good"
        in (await machine.run("task", "share", "good", "bob", "view", **env)).out
    )
    bob = env | {"TURNKEEPER_TOKEN": machine.tokens["bob"]}
    assert "+hello" in (await machine.run("task", "diff", "good", **bob)).out
    advice = (await machine.run("task", "show", "good", **bob)).err
    assert advice == "  See the work:   turnkeeper task diff good\n"
