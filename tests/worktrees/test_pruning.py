"""Pruning through a real server, and a real harness that dials it."""

import shutil
from pathlib import Path

import pytest

from tests.support.project import commit, write
from tests.support.repository import git
from tests.support.wire import eventually, refused
from turnkeeper_protocol.jobs import PruneJob

pytestmark = pytest.mark.heavy

IN_WORKTREE = {"workspace": "project", "isolation": "worktree"}


@pytest.fixture
async def served(server, project):
    async with project.serving(server):
        yield project


async def plan_of(server, *kinds):
    server.clock.advance(seconds=1)
    return await server.admin.call("prune.plan", olderThanMs=0, kinds=kinds)


async def apply(server, plan):
    reply = await server.admin.call("prune.apply", before=plan["before"], items=plan["items"])
    return [each.get("error") for each in reply["results"]]


def branches(project):
    return project.git("branch", "--format=%(refname:short)").split()


def prune_job(work):
    return PruneJob(job_id="prune", **work.place)


def an_edit(work):
    write(work.folder, {"a.txt": "edited"})


def a_new_file(work):
    write(work.folder, {"new.txt": "new"})


def a_file_that_is_only_staged(work):
    a_new_file(work)
    work.git("add", "new.txt")
    (work.folder / "new.txt").unlink()


def a_commit(work):
    commit(work.folder, {"new.txt": "new"})


def a_commit_and_its_revert(work):
    a_commit(work)
    commit(work.folder, {"new.txt": None})


def a_detached_commit(work):
    work.git("checkout", "-q", "--detach")
    a_commit_and_its_revert(work)


def a_repository_inside(work):
    git(work.folder, "init", "-q", "inner")


def a_commit_without_its_folder(work):
    a_commit(work)
    shutil.rmtree(work.folder)


@pytest.mark.parametrize(
    "leave",
    [
        *(an_edit, a_new_file, a_file_that_is_only_staged, a_commit, a_commit_and_its_revert),
        *(a_detached_commit, a_repository_inside, a_commit_without_its_folder),
    ],
)
async def test_a_worktree_that_holds_work_stays(project, leave):
    work = await project.start()
    leave(work)
    was_there = work.folder.exists()
    assert (await work.run(prune_job(work))).refused
    assert (work.folder.exists(), work.branch in branches(project)) == (was_there, True)


async def test_one_that_was_merged_or_removed_by_hand_goes(project):
    merged, removed = await project.start(), await project.start()
    a_commit(merged)
    project.git("merge", "-q", merged.branch)
    shutil.rmtree(removed.folder)
    project.git("update-ref", "-d", f"refs/heads/{removed.branch}")
    for work in (merged, removed):
        job = PruneJob(job_id=work.branch, **work.place)
        assert [(await work.run(job)).exit_code for _ in range(2)] == [0, 0]
    assert (branches(project), project.git("worktree", "list").count("\n")) == (["main"], 1)
    assert (merged.folder.exists(), project.leftovers()) == (False, [])


async def test_an_empty_worktree_goes_and_holds_up_nothing(server, admin, served):
    idle = await admin.new_task("idle", "sh true", **IN_WORKTREE)
    busy = await admin.new_task("busy", "write c.txt", **IN_WORKTREE)
    empty, unlanded = await idle.ending(), await busy.ending()
    plan = await plan_of(server, "worktree")
    assert [(each["kind"], each["id"]) for each in plan["items"]] == [
        ("worktree", empty["sessionId"])
    ]
    assert ["haven't landed" in each["reason"] for each in plan["kept"]] == [True]
    sizes = {each["kind"]: each["bytes"] for each in plan["disk"] if each.get("harness") == "real"}
    assert min(sizes["checkpoints"], sizes["worktrees"]) > plan["items"][0]["bytes"] > 0

    write(Path(empty["worktree"]), {"mine.txt": "since the plan"})
    assert "isn't committed" in (await apply(server, plan))[0]
    Path(empty["worktree"], "mine.txt").unlink()
    shutil.rmtree(run_folder := await idle.folder())
    assert await apply(server, await plan_of(server, "worktree")) == [None]
    assert branches(served) == ["main", unlanded["branch"]]
    assert not Path(empty["worktree"]).exists()
    with refused("invalid_state", "pruned"):
        await (await idle.session()).call("changes.discard")

    after = await admin.new_task("after", "sh true", after=["idle"], **IN_WORKTREE)
    assert (await after.ending())["result"] == "done"
    await (await after.session()).call("changes.discard")
    last = await admin.new_task("last", "sh true", after=["after"], **IN_WORKTREE)
    assert (await last.ending())["result"] == "done"
    assert not run_folder.exists()
    await idle.do("reply", prompt="sh touch d.txt\n\n---\n")
    assert (await idle.ending())["landing"]["state"] == "open"

    await (await idle.session()).call("changes.land")
    assert await apply(server, await plan_of(server, "session")) == [None] * 3
    assert branches(served) == ["main", unlanded["branch"]]
    served.git("merge", "-q", "--no-edit", unlanded["branch"])
    assert await apply(server, await plan_of(server, "worktree")) == [None]
    assert (branches(served), (await busy.ending())["landing"]["state"]) == (["main"], "empty")


async def test_a_deleted_sessions_worktree_goes_unless_it_holds_work(server, admin, served):
    another_servers = await served.start()
    sessions = [await admin.new_session(**IN_WORKTREE) for _ in range(2)]
    for session, prompt in zip(sessions, ("sh true", "write c.txt"), strict=True):
        await session.run(prompt)
    empty, full = [Path((await each.call("session.get"))["worktree"]) for each in sessions]
    await admin.call("session.deleteMany", agentSessionIds=[each.id for each in sessions])

    async def with_both():
        plan = await plan_of(server, "worktree")
        return plan["items"] and plan["kept"] and plan

    plan = await eventually(with_both)
    assert [[each["title"] for each in plan[name]] for name in ("items", "kept")] == [
        [str(empty)],
        [str(full)],
    ]
    unknown = plan["items"][0] | {"id": another_servers.ids["agent_session_id"]}
    plan["items"] += [*plan["kept"], unknown]
    assert [bool(error) for error in await apply(server, plan)] == [False, True, True]
    assert [each.exists() for each in (empty, full, another_servers.folder)] == [False, True, True]


async def test_files_in_a_scratch_folder_go_only_when_asked_for(server, admin, served):
    empty, full = await admin.new_session(), await admin.new_session()
    await empty.run("sh true")
    await full.run("write only.txt")
    plan = await plan_of(server, "session")
    assert ([each["id"] for each in plan["items"]], plan["kept"][0]["id"]) == ([empty.id], full.id)
    plan["items"] += plan["kept"]
    assert [bool(error) for error in await apply(server, plan)] == [False, True]
    file = served.scratch / full.id / "only.txt"
    assert file.exists()
    assert await apply(server, await plan_of(server, "session", "scratch")) == [None]
    await eventually(lambda: not file.exists())
