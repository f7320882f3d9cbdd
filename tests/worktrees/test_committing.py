"""Whatever an agent does with git, its branch ends up as the whole result."""

import subprocess
import time
from contextlib import suppress

import pytest

from tests.support.project import commit, files_in, paths, rev, write
from tests.support.repository import git, make_repository
from turnkeeper_harness.worktrees import removal, snapshot
from turnkeeper_protocol.jobs import DiscardJob, PublishJob


def tries(work, *command):
    with suppress(subprocess.CalledProcessError):
        work.git(*command)


def assert_is_clean_on_its_branch(work):
    assert work.git("status") == f"On branch {work.branch}\nnothing to commit, working tree clean\n"


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
async def test_a_diff_shows_what_would_land_and_touches_nothing(project, mark):
    work = await project.start({"b.txt": None, "untracked": "new\n", ".gitignore": "*.log\n"})
    commit(work.folder, {"committed": "c\n"})
    work.git("update-index", mark, "a.txt")
    write(work.folder, {"a.txt": "hidden\n", "x.log": "ignored\n"})
    index = project.top / ".git/worktrees" / work.folder.name / "index"
    before = index.read_bytes(), rev(work.folder)
    index.with_suffix(".lock").touch()

    shown = await work.diff()
    assert paths(shown) == [".gitignore", "a.txt", "b.txt", "committed", "untracked"]
    assert paths(await work.diff(path="a.txt")) == ["a.txt"]
    assert (index.read_bytes(), rev(work.folder)) == before
    assert shown == await work.diff(landed=(await work.land()).landed.commit)


async def test_commits_are_in_the_persons_name_if_git_knows_it(project):
    project.git("config", "user.useConfigOnly", "true")
    work = await project.start({"c.txt": "c\n"})
    first = (await work.commit()).commit
    assert (await work.commit()).commit == first == rev(project.top, work.branch)
    project.git("config", "user.name", "Ada")
    project.git("config", "user.email", "ada@example.com")
    write(work.folder, {"c.txt": "more\n"})
    await work.commit()
    assert work.git("log", "-2", "--format=%an %s") == "Ada the work\nTurnkeeper the work\n"
    assert_is_clean_on_its_branch(work)


@pytest.mark.parametrize(
    "command",
    [
        "switch -c feature",
        "switch --detach main",
        "rebase main",
        "merge --no-commit main",
        pytest.param("switch -c feature main", marks=pytest.mark.heavy),
        pytest.param("checkout --orphan fresh", marks=pytest.mark.heavy),
        pytest.param("reset --soft HEAD~", marks=pytest.mark.heavy),
        pytest.param("commit --amend -m amended", marks=pytest.mark.heavy),
    ],
)
async def test_an_agents_own_git_commands_lose_no_work(project, command):
    work = await project.start()
    commit(work.folder, {"first.txt": "1\n"})
    commit(project.top, {"theirs.txt": "t\n"})
    work.git(*command.split())
    write(work.folder, {"second.txt": "2\n"})
    assert paths(await work.diff()) == ["first.txt", "second.txt"]
    assert paths((await work.commit()).total_changes) == ["first.txt", "second.txt"]
    assert_is_clean_on_its_branch(work)
    assert (await work.land()).landed
    assert len(files_in(project.top)) == 5


@pytest.mark.parametrize(
    "command",
    [
        "rebase main",
        *(
            pytest.param(each, marks=pytest.mark.heavy)
            for each in ("rebase --apply main", "merge main", "cherry-pick main~ main")
        ),
    ],
)
async def test_an_unfinished_conflict_is_kept_and_does_not_land(project, command):
    work = await project.start()
    commit(work.folder, {"a.txt": "agent\n"})
    commit(work.folder, {"later.txt": "not yet applied\n"})
    commit(project.top, {"a.txt": "person\n"})
    commit(project.top, {"b.txt": "person\n"})
    tries(work, *command.split())
    write(work.folder, {"loose.txt": "uncommitted\n"})
    assert paths((await work.commit()).total_changes) == ["a.txt", "later.txt", "loose.txt"]
    assert_is_clean_on_its_branch(work)
    assert (await work.land()).refused.paths == ("a.txt",)


@pytest.mark.heavy
async def test_a_worktree_whose_git_file_is_gone_is_still_committed(project):
    work = await project.start({"c.txt": "c\n", ".git": None})
    assert paths((await work.land()).total_changes) == ["c.txt"]


@pytest.mark.heavy
async def test_what_can_not_be_committed_keeps_the_worktree(project):
    work = await project.start({"c.txt": "c\n", "nested/x": "x\n", "added/y": "y\n"})
    with (work.folder / "huge").open("wb") as file:
        file.truncate(snapshot.LARGEST_FILE + 1)
    make_repository(work.folder / "nested")
    make_repository(work.folder / "added")
    work.git("add", "added")
    result = await work.land()
    skipped = [each.path for each in result.total_changes.skipped]
    assert (skipped, result.worktree_kept) == (["added", "huge", "nested"], True)
    assert project.git("ls-files").split() == ["a.txt", "b.txt", "c.txt"]

    said = (await work.discard()).discarded.set_aside
    [aside] = project.scratch.glob("discarded/*")
    assert (str(aside) == said, (aside / "huge").exists(), work.folder.exists()) == (
        True,
        True,
        False,
    )


async def test_discarded_work_can_be_restored_for_30_days(project, monkeypatch):
    work = await project.start({"c.txt": "c\n"}, name="fix")
    result = await work.run(job := work.job(DiscardJob))
    assert (work.folder.exists(), project.git("branch")) == (False, "* main\n")
    project.restart()
    assert await work.run(job) == result
    assert paths(await work.diff(discarded=result.discarded.commit)) == ["c.txt"]
    await project.start()
    project.git("gc", "--prune=now")
    subprocess.run(result.discarded.restore, shell=True, cwd=project.top, check=True)
    assert project.git("show", "turnkeeper/fix:c.txt") == "c\n"

    later = time.time() + removal.KEPT_S + 60
    monkeypatch.setattr(time, "time", lambda: later)
    await project.start()
    assert project.git("for-each-ref", "refs/turnkeeper") == ""


async def test_publish_gets_its_texts_as_variables_and_runs_once(new_project):
    names = " ".join(f'"$TURNKEEPER_{each}"' for each in ("BRANCH", "TARGET", "TITLE", "REPORT"))
    command = (
        f'printf "%s\\0" {names} >> ../said; git push -q ../remote "$TURNKEEPER_BRANCH"; echo pr'
    )
    project = new_project(publish=command)
    work = await project.start({"c.txt": "c\n"})
    git(work.folder.parent, "init", "--bare", "remote")
    job = work.job(PublishJob, title="$(touch x) \0'", report="夜\x01" * 100_000)
    result = await work.run(job)
    project.restart()
    assert await work.run(job) == result
    assert (result.output, result.commit) == (
        "pr\n",
        rev(work.folder.parent / "remote", work.branch),
    )
    *short, report, _ = (work.folder.parent / "said").read_text().split("\0")
    assert (short, report[:2], report[-1]) == ([work.branch, "main", "$(touch x) '"], "夜\x01", "…")
    assert project.harness.offer.workspaces[0].can_publish


async def test_publish_needs_a_command(project):
    work = await project.start({"c.txt": "c\n"})
    result = await work.run(work.job(PublishJob, report=""))
    assert "no `publish` command" in result.refused.message
    assert not project.harness.offer.workspaces[0].can_publish
