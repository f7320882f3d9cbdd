"""Landing through a real server, a real harness and an agent."""

import os
import signal
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import pytest

from tests.support.processes import SCRIPTED_AGENT, agent_toml
from tests.support.project import commit, files_in, rev, write
from tests.support.repository import git, make_repository
from tests.support.wire import eventually, new_id, refused

IN_WORKTREE = {"workspace": "project", "isolation": "worktree"}


@pytest.fixture
async def serve(server):
    """Lets a project's harness dial the server."""

    async def start(project, **env):
        return await stack.enter_async_context(project.serving(server, **env))

    async with AsyncExitStack() as stack:
        yield start


def listed(changes):
    return [each["path"] for each in changes["files"]]


async def test_a_run_is_committed_landed_and_taken_up_again(admin, serve, project):
    await serve(project)
    task = await admin.new_task(content="write c.txt", check="test -f c.txt", **IN_WORKTREE)
    run, session = await task.ending(), await task.session()
    assert (run["result"], run["landing"]["state"]) == ("done", "open")
    assert project.git("show", f"{run['branch']}:c.txt") == "by the agent"

    landed = await session.call("changes.land")
    assert landed == {"commit": rev(project.top), "into": "main"}
    assert listed(await session.call("changes.get")) == ["c.txt"]
    assert not Path(run["worktree"]).exists()

    commit(project.top, {"theirs.txt": "t\n"})
    await task.do("reply", prompt="sh cp theirs.txt d.txt\n\n---\n")
    again = await task.ending()
    assert (again["result"], again["worktree"]) == ("done", run["worktree"])
    assert listed(again["changes"]) == listed(await session.call("changes.get")) == ["d.txt"]
    await session.call("changes.land")
    assert files_in(project.top)["d.txt"] == "t\n"


async def test_a_conflict_goes_back_to_the_agent_and_then_lands_by_itself(
    admin, serve, new_project
):
    project = new_project({"a.txt": "a\n", "tests/a.sh": "test -f b.txt\n", "b.txt": ""})
    await serve(project, MEND="sh sed -i '/^[<=>]/d' a.txt")
    gate = project.marks / "gate"
    content = f"sh echo agent > a.txt; touch {gate}; while test -f {gate}; do sleep 0.02; done"
    task = await admin.new_task(
        content=content, check="bash tests/a.sh", land="auto", **IN_WORKTREE
    )
    await eventually(gate.exists)
    # The person's change to a test is none of the agent's doing, though it is merged in.
    theirs = {"a.txt": "person\n", "b.txt": None, "tests/a.sh": "test ! -f b.txt\n"}
    old = commit(project.top, theirs)
    gate.unlink()
    run = await task.ending()
    assert (run["result"], run["rounds"], run["landing"]["commit"]) == ("done", 2, rev(project.top))
    assert (files_in(project.top)["a.txt"], rev(project.top, "main^")) == ("agent\nperson\n", old)


@pytest.mark.heavy
async def test_a_run_whose_landing_is_in_the_persons_way_stays_open(admin, serve, project):
    await serve(project)
    write(project.top, {"a.txt": "uncommitted\n"})
    task = await admin.new_task(content="write a.txt", check="true", land="auto", **IN_WORKTREE)
    run, session = await task.ending(), await task.session()
    assert (run["result"], run["landing"]["state"]) == ("done", "open")
    assert "in the way" in run["landing"]["reason"]
    with refused("invalid_state", paths=["a.txt"]):
        await session.call("changes.land")
    discarded = await session.call("changes.discard")
    assert project.git("show", f"{discarded['commit']}:a.txt") == "by the agent"
    assert listed(await session.call("changes.get")) == ["a.txt"]


@pytest.mark.heavy
@pytest.mark.parametrize("harness_is", ["built in", "dialling"])
async def test_a_landing_outlasts_a_kill_of_its_harness(machine, harness_is):
    make_repository(top := machine.folder)
    machine.env["PATH"] += os.pathsep + os.defpath
    config = agent_toml("scripted", SCRIPTED_AGENT)
    if harness_is == "built in":
        start = partial(machine.serve, config)
        host = await start()
        await machine.admin.call("workspace.add", path=str(top))
    else:
        await machine.serve()
        start = partial(machine.dial_in, f'{config}[workspaces.project]\npath = "{top}"\n')
        host = await start()
    once = machine.root / "bin/once"
    check = f"if [[ $PWD == */landings/* ]] && mkdir {once}; then sleep 600; fi"
    task = await machine.admin.new_task(content="write c.txt", check=check, **IN_WORKTREE)
    await task.ending()
    session, call_id = await task.session(), new_id()
    await session.begin("changes.land", call_id)
    await eventually(once.exists)
    await host.end(signal.SIGKILL)
    await start()
    repeated = (await machine.connect(machine.admin_token)).on(session)
    assert (await repeated.call("changes.land", call_id))["commit"] == rev(top)
    assert files_in(top) == {"c.txt": "by the agent"}
    assert git(top, "worktree", "list").count("\n") == 1
