"""Making a worktree, and making it again."""

import shutil

import pytest

from tests.support.project import Work, commit, files_in, paths, rev, write
from turnkeeper_protocol.jobs import RepositoryCheck, Worktree


@pytest.mark.heavy
async def test_a_base_is_a_target_only_if_it_is_a_local_branch(project):
    first = rev(project.top)
    for ref in ("heads/side", "tags/v1", "remotes/origin/main"):
        project.git("update-ref", f"refs/{ref}", first)
    commit(project.top, {"c.txt": "c\n"})
    for base, target in [("side", "side"), ("v1", None), ("origin/main", None), (first[:9], None)]:
        made = (await project.start(base=base)).worktree
        assert (made.base, made.target) == (first, target)


@pytest.mark.heavy
async def test_work_from_a_detached_head_lands_only_where_it_is_told_to(project):
    project.git("switch", "--detach")
    work = await project.start({"c.txt": "c\n"})
    assert "name the branch" in (await work.land()).refused.message
    assert (await work.land(into="main")).landed.commit == rev(project.top, "main")
    assert "c.txt" not in files_in(project.top)


async def test_a_folder_that_can_have_no_worktree_says_why(project):
    async def problem(base=None):
        return (
            await project.harness.check_repository(RepositoryCheck("project", None, base))
        ).problem

    assert await problem() is None
    assert "no branch or commit named '--all'" in await problem("--all")
    shutil.rmtree(project.top / ".git")
    assert "git repository" in await problem()
    project.git("init")
    assert "no commit yet" in await problem()
    assert "no commit yet" in (await Work(project, "turnkeeper/x").make()).output


async def test_a_failed_setup_is_run_again_in_the_same_worktree(new_project):
    project = new_project(setup='echo ran >> runs; cat "$TURNKEEPER_WORKSPACE/deps" || exit 7')
    work = Work(project, "turnkeeper/again")
    failed = await work.make()
    assert (failed.exit_code, "deps" in failed.output, failed.worktree.target) == (7, True, "main")
    write(project.top, {"deps": ""})
    again = await work.make()
    assert (again.exit_code, again.folder) == (0, failed.folder)
    assert files_in(work.folder)["runs"] == "ran\nran\n"


@pytest.mark.heavy
async def test_a_half_made_worktree_is_repaired(new_project):
    project = new_project({"a.txt": "a\n", "z.txt": "z\n", ".gitattributes": "z.txt filter=x\n"})
    project.git("config", "filter.x.required", "true")
    project.git("config", "filter.x.smudge", "false")
    work = Work(project, "turnkeeper/half")
    assert "filter" in (await work.make()).output
    project.git("config", "filter.x.required", "false")
    await work.make()
    assert files_in(work.folder) == files_in(project.top)


async def test_after_a_landing_it_is_made_afresh_at_the_same_path(project):
    project.git("branch", "turnkeeper")
    work = await project.start({"c.txt": "c\n"}, name="fix")
    folder, landed = work.folder, (await work.land()).landed
    await work.make("main")
    assert work.worktree == Worktree(branch="turnkeeper-fix", base=landed.commit, target="main")
    assert (work.folder, paths(await work.diff())) == (folder, [])


async def test_one_that_was_deleted_by_hand_lands_from_its_branch(project):
    work = await project.start({"c.txt": "c\n"})
    await work.commit()
    shutil.rmtree(work.folder)
    project.git("worktree", "prune")
    assert str(work.folder) in project.git("worktree", "list")
    assert paths(await work.diff()) == ["c.txt"]
    assert (await work.land()).landed
    assert project.git("worktree", "list").count("\n") == 1


@pytest.mark.heavy
async def test_a_worktree_of_the_released_version_lands_in_the_current_branch(project):
    work = Work(project, "turnkeeper/old")
    work.folder, work.worktree = project.scratch / "worktrees/old", Worktree(branch=work.branch)
    project.git("worktree", "add", "-b", work.branch, work.folder)
    write(work.folder, {"c.txt": "c\n"})
    commit(project.top, {"d.txt": "d\n"})
    result = await work.land()
    assert (result.landed.into, paths(result.total_changes)) == ("main", ["c.txt"])


@pytest.mark.parametrize("path", ["/etc", "{0}/worktrees", "{0}/worktrees/../../project"])
async def test_no_job_touches_a_folder_that_is_not_a_worktree(project, path):
    work = Work(project, "main")
    work.folder, work.worktree = path.format(project.scratch), Worktree(branch="main")
    assert "not one of this harness's worktrees" in (await work.discard()).refused.message


@pytest.mark.parametrize("agent_commits", [False, True])
async def test_included_files_are_copied_and_never_land(new_project, agent_commits):
    project = new_project({".worktreeinclude": ".env\nlocal/\n", ".gitignore": ".env\n"})
    write(project.top, {".env": "secret\n", "local/key": "secret\n", "other": "stays\n"})
    work = await project.start({".gitignore": "", "c.txt": "c\n"})
    assert set(files_in(work.folder)) - set(files_in(project.top)) == {"c.txt"}
    assert set(files_in(project.top)) - set(files_in(work.folder)) == {"other"}
    work.git("add", "-f", ".")
    if agent_commits:
        work.git("commit", "-m", "all of it")
    else:
        shutil.rmtree(project.harness.private.path / "worktrees/records")
    assert paths(await work.diff()) == [".gitignore", "c.txt"]
    result = await work.land("test -f .env -a -f local/key")
    assert (bool(result.landed), result.worktree_kept) == (True, False)
    assert "secret" not in project.git("log", "-p", "-m", "main")
