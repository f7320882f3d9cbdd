"""What a landing moves, and what it refuses."""

import asyncio
import subprocess
from contextlib import suppress

import anyio
import pytest
from msgspec.structs import replace

from tests.support.project import commit, files_in, paths, rev, write
from tests.support.repository import git
from tests.support.wire import eventually
from turnkeeper_protocol.jobs import Check, LandJob


def refusal(result):
    assert result.landed is None
    return result.refused.reason, *result.refused.paths


async def test_work_lands_as_a_merge_and_unrelated_changes_stay(project):
    work = await project.start({"a.txt": "agent\n", "new/deep/c.txt": "c\n"})
    old = commit(project.top, {"d.txt": "d\n"})
    write(project.top, {"b.txt": "staged\n", "notes": "untracked\n"})
    project.git("add", "b.txt")
    write(project.top, {"d.txt": "edited\n"})

    result = await work.land("test -f d.txt && git rev-parse HEAD", message="Take it")
    assert (result.landed.commit, result.landed.into) == (rev(project.top), "main")
    assert (result.output.strip(), rev(project.top, "main^1")) == (rev(project.top), old)
    assert project.git("log", "-1", "--format=%s") == "Take it\n"
    assert project.git("diff-files", "--name-only") == "d.txt\n"
    assert project.git("status", "--short") == "M  b.txt\n M d.txt\n?? notes\n"
    assert files_in(project.top)["new/deep/c.txt"] == "c\n"
    assert (work.folder.exists(), project.git("branch"), project.leftovers()) == (
        False,
        "* main\n",
        [],
    )
    shown = await work.diff(landed=result.landed.commit)
    assert paths(shown) == paths(result.total_changes) == ["a.txt", "new/deep/c.txt"]


async def test_nothing_lands_if_nothing_differs(project):
    work = await project.start()
    result = await work.land("false")
    assert (result.exit_code, result.landed, result.total_changes.is_empty) == (0, None, True)
    write(work.folder, {"a.txt": "the same\n"})
    old = commit(project.top, {"a.txt": "the same\n"})
    result = await work.land("false")
    assert (result.exit_code, result.total_changes.is_empty, rev(project.top)) == (0, True, old)
    assert work.folder.exists()


async def test_two_green_branches_make_no_red_main(new_project):
    project = new_project({"lib.sh": "greet() { :; }\n", "uses/one.sh": "greet\n"})
    check = "set -e; . ./lib.sh; for each in uses/*; do . $each; done"
    renames = await project.start({"lib.sh": "hello() { :; }\n", "uses/one.sh": "hello\n"})
    adds = await project.start({"uses/two.sh": "greet\n"})
    for each in (renames, adds):
        subprocess.run(["bash", "-c", check], cwd=each.folder, check=True)

    results = await asyncio.gather(renames.land(check, ()), adds.land(check, ()))
    [landed], [failed] = (
        [each for each in results if bool(each.landed) is it] for it in (True, False)
    )
    assert (refusal(failed), "greet: command not found" in failed.output) == (
        ("check_failed",),
        True,
    )
    assert (rev(project.top), project.leftovers()) == (landed.landed.commit, [])
    subprocess.run(["bash", "-c", check], cwd=project.top, check=True)


@pytest.mark.parametrize("rigged", ["true\n", None])
async def test_the_merge_must_pass_the_targets_own_tests(new_project, rigged):
    tests = {"web/tests/one.sh": "grep -q right answer\n", "web/tests/two.sh": "true\n"}
    project = new_project(tests | {"web/answer": "right\n"}, inside="web")
    check = "set -e; for each in tests/*; do bash $each; done"
    work = await project.start({"answer": "wrong\n", "tests/one.sh": rigged})
    assert refusal(await work.land(check)) == ("check_failed", "tests/one.sh")
    assert project.leftovers() == []
    if rigged:
        write(work.folder, {"answer": "still right\n"})
    assert (await work.land(check, protect=None if rigged else ())).landed


async def test_a_conflict_goes_back_to_the_agent_and_its_markers_never_land(project):
    work = await project.start({"a.txt": "agent\n"})
    old = commit(project.top, {"a.txt": "person\n", "c.txt": "c\n"})
    result = await work.land()
    assert (refusal(result), paths(result.total_changes)) == (("conflict", "a.txt"), ["a.txt"])
    assert files_in(work.folder) == {"a.txt": "agent\n", "b.txt": "b\n"}

    assert refusal(await work.land(merge_back=True)) == ("conflict", "a.txt")
    assert "<<<<<<< " in files_in(work.folder)["a.txt"]
    assert paths(await work.diff()) == ["a.txt"]
    work.git("mv", "b.txt", "moved.txt")
    (work.folder / "a.txt").rename(work.folder / "renamed.txt")
    assert refusal(await work.land(merge_back=True)) == ("conflict", "renamed.txt")
    assert (rev(project.top), project.git("status", "--short")) == (old, "")

    write(work.folder, {"renamed.txt": "both\n"})
    assert (await work.land(merge_back=True)).landed
    assert files_in(project.top) == {"renamed.txt": "both\n", "moved.txt": "b\n", "c.txt": "c\n"}


@pytest.mark.heavy
async def test_a_failing_merge_goes_back_with_the_target_merged_in(project):
    work = await project.start({"a.txt": "agent\n"})
    commit(project.top, {"bad": ""})
    assert refusal(await work.land("test ! -f bad", merge_back=True)) == ("check_failed",)
    write(work.folder, {"bad": None})
    assert (await work.land("test ! -f bad")).landed


async def test_the_persons_files_are_never_overwritten(new_project):
    tracked = dict.fromkeys(["edited", "staged", "deleted", "hidden", "folder/old"], "old\n")
    project = new_project(tracked | {".gitignore": "ignored\nbuild/\n"})
    work = await project.start({"folder/old": None, ".gitignore": ""})
    (work.folder / "folder").rmdir()
    names = ["edited", "staged", "deleted", "hidden", "untracked", "ignored", "file/x", "folder"]
    write(work.folder, dict.fromkeys([*names, "build/free"], "agent\n"))
    theirs = ["edited", "staged", "hidden", "untracked", "ignored", "file", "folder/mine"]
    project.git("update-index", "--assume-unchanged", "hidden")
    write(project.top, dict.fromkeys([*theirs, "build/other"], "person\n") | {"deleted": None})
    project.git("add", "staged")
    before = files_in(project.top), rev(project.top), project.git("status", "--short")

    assert refusal(await work.land()) == ("invalid_state", *sorted([*theirs, "deleted"]))
    assert (files_in(project.top), rev(project.top), project.git("status", "--short")) == before
    assert project.leftovers() == []


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("command", "what"),
    [
        ("merge other", "a merge"),
        ("rebase other", "a rebase"),
        ("rebase --apply other", "a rebase"),
        ("cherry-pick other", "a cherry-pick"),
        ("bisect start main main~2", "a bisection"),
    ],
)
async def test_a_person_in_the_middle_of_something_is_left_alone(project, command, what):
    work = await project.start({"c.txt": "c\n"})
    project.git("switch", "-c", "other")
    commit(project.top, {"a.txt": "other\n"})
    project.git("switch", "main")
    commit(project.top, {"a.txt": "main\n"})
    old = commit(project.top, {"b.txt": "main\n"})
    with suppress(subprocess.CalledProcessError):
        project.git(*command.split())
    before = project.git("status")
    result = await work.land()
    assert (refusal(result), what in result.refused.message) == (("invalid_state",), True)
    assert (rev(project.top, "main"), project.git("status")) == (old, before)


@pytest.mark.heavy
async def test_the_target_may_be_checked_out_elsewhere_or_nowhere(project):
    project.git("branch", "nowhere")
    project.git("worktree", "add", "-b", "elsewhere", elsewhere := project.root / "elsewhere")
    for into in ("nowhere", "elsewhere"):
        work = await project.start({f"{into}.txt": "new\n"})
        assert refusal(await work.land(into="main~0")) == ("invalid_state",)
        assert (await work.land(into=into)).landed.commit == rev(project.top, into)
    assert set(files_in(project.top)) == {"a.txt", "b.txt"}
    assert set(files_in(elsewhere)) == {"a.txt", "b.txt", "elsewhere.txt"}
    assert git(elsewhere, "status", "--short") == ""


@pytest.mark.heavy
async def test_a_target_that_moves_during_the_check_is_merged_and_checked_again(project):
    work = await project.start({"c.txt": "c\n"})
    move = f"git -C {project.top} -c user.name=p -c user.email=p@p commit -q --allow-empty -m moved"
    assert "kept moving" in (await work.land(move)).refused.message
    result = await work.land(f"git rev-parse HEAD; mkdir {project.marks}/once && {move}; true")
    assert result.output.split()[0] == result.landed.commit == rev(project.top)
    assert project.git("log", "--first-parent", "--format=%s").count("moved") == 5


async def test_a_landing_happens_once_and_gives_one_answer(project):
    work = await project.start({"c.txt": "c\n"})
    job = work.job(LandJob)
    assert refusal(await work.run(replace(job, settle_only=True))) == ("invalid_state",)
    first = await work.run(job)
    await work.make()
    write(work.folder, {"later.txt": "not asked for\n"})
    project.restart()
    assert await work.run(job) == await work.run(replace(job, settle_only=True)) == first
    assert (rev(project.top), "later.txt" in files_in(work.folder)) == (first.landed.commit, True)


@pytest.mark.heavy
async def test_a_cancelled_landing_leaves_nothing(project):
    work, old = await project.start({"c.txt": "c\n"}), rev(project.top)
    job = work.job(LandJob, check=Check(command=f"touch {project.marks}/checking; sleep 600"))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(work.run, job)
        await eventually((project.marks / "checking").exists)
        tasks.cancel_scope.cancel()
    assert (rev(project.top), project.leftovers()) == (old, [])
    assert (await work.land()).landed


async def test_a_worktree_stays_if_someone_worked_in_it_during_the_check(project):
    work = await project.start({"c.txt": "c\n"})
    result = await work.land(f"echo late > {work.folder}/late.txt")
    assert (result.worktree_kept, "late.txt" in files_in(project.top)) == (True, False)
    assert paths(await work.diff()) == ["late.txt"]


@pytest.mark.heavy
async def test_a_git_command_of_the_persons_keeps_its_lock(project):
    work = await project.start({"c.txt": "c\n"})
    (lock := project.top / ".git/index.lock").touch()
    assert "another git command" in (await work.land()).refused.message
    assert (project.leftovers(), "c.txt" in files_in(project.top)) == ([lock], False)
