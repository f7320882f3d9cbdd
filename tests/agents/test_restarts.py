"""A run in a worktree outlasts a kill of the whole server, with each real agent."""

import shutil
import signal

import pytest

from tests.support.processes import all_end
from tests.support.repository import git, make_repository
from tests.support.wire import TaskOnWire, eventually
from turnkeeper_harness.agents.traits import WELL_KNOWN

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]

_COMMIT = "echo work > made && git add made && git -c user.name=a -c user.email=a@b commit -m own"


@pytest.mark.parametrize("has_stored_session", [True, False], ids=["resumed", "afresh"])
async def test_a_run_goes_on_after_a_kill(agent, machine, config, model, has_stored_session):
    make_repository(machine.folder)
    (machine.root / "bin/git").symlink_to(shutil.which("git"))
    settings = {*machine.home.rglob("*")}
    await machine.serve(config)
    task = await machine.admin.new_task(
        content="Grow plums. «HANG»",
        workspace="project",
        isolation="worktree",
        permissions="allow",
        maxAttempts=2,
    )
    await eventually(lambda: any(each.tools for each in model.requests), patience=90)
    tree = machine.server.descendants()
    await machine.server.end(signal.SIGKILL)
    await all_end(tree)

    [state] = (machine.folder / ".git/worktrees").iterdir()
    (state / "index.lock").touch()
    if not has_stored_session:
        [spec] = (each for each in WELL_KNOWN if each.id == agent)
        for file in {*(machine.home / spec.state[0].path).rglob("*")} - settings:
            if file.name.startswith("rollout-"):
                file.write_text("")  # Codex makes the file a moment before it writes to it.
            elif file.is_file():
                file.unlink()
    model.orders_in = lambda words: [f"RUN {_COMMIT}"] * ("GOAL: complete" in words)
    model.after_tool = "Committed.\nGOAL: complete"
    await machine.serve()
    task = TaskOnWire(machine.admin, task.key)

    async def has_ended():
        return (await task.get())["status"] != "running"

    await eventually(has_ended, patience=120)
    run = await task.ending()
    assert run["result"] == "done", run
    assert git(machine.folder, "log", "--format=%s", run["branch"]).split() == ["own", "first"]
    assert "Grow plums." in next(each for each in reversed(model.requests) if each.tools).text
