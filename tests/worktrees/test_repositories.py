"""Repositories as they are found in the wild."""

import os
import shutil

import pytest

from tests.support.project import commit, files_in, paths, rev, write
from tests.support.repository import git, make_repository


async def test_a_subfolder_shows_and_lands_changes_outside_it(new_project):
    files = {"apps/web/a.txt": "a\n", "apps/moved.txt": "moved\n", "top.txt": "t\n"}
    project = new_project(files, inside="apps/web")
    changes = {"a.txt": "agent\n", "../../top.txt": "agent\n", "../moved.txt": None}
    work = await project.start(changes | {"here.txt": "moved\n"})
    shown = await work.diff()
    assert paths(shown) == ["../../top.txt", "a.txt", "here.txt"]
    assert "rename from ../moved.txt\nrename to here.txt" in shown.patch
    assert (await work.diff(path="../../top.txt")).patch.count("+++ b/../../top.txt") == 1
    write(project.top, {"top.txt": "person\n"})
    assert (await work.land()).refused.paths == ("../../top.txt",)
    project.git("restore", ".")
    assert paths((await work.land("test -f here.txt")).total_changes) == paths(shown)
    assert files_in(project.top)["top.txt"] == "agent\n"
    project.git("fsck", "--strict")


async def test_odd_names_modes_links_and_line_ends_land_exactly(new_project):
    project = new_project(
        {"file": "f\n", "folder/x": "x\n", "gone/deep/x": "x\n", "crlf.txt": "1\n"}
    )
    names = ["-rf", "a\nb", ":(top)*", 'q"\\ ', "夜", os.fsdecode(b"caf\xe9")]
    work = await project.start(dict.fromkeys(names, "odd\n") | {"file": None})
    for each in ("folder", "gone"):
        shutil.rmtree(work.folder / each)
    write(work.folder, {"file/x": "now a folder\n", "folder": "now a file\n", "run": "#!\n"})
    write(work.folder, {".gitattributes": "*.txt text eol=crlf\n", "crlf.txt": "1\r\n2\r\n"})
    (work.folder / "run").chmod(0o755)
    (work.folder / "link").symlink_to("nowhere")
    expected = files_in(work.folder)

    assert "caf\\xe9" in paths((await work.land("test -x run")).total_changes)
    assert (files_in(project.top), project.git("status", "--short")) == (expected, "")
    assert (project.top / "crlf.txt").read_bytes() == b"1\r\n2\r\n"
    assert project.git("cat-file", "-s", "main:crlf.txt") == "4\n"
    assert os.access(project.top / "run", os.X_OK)
    assert ((project.top / "link").is_symlink(), (project.top / "gone").exists()) == (True, False)


async def test_no_hook_or_helper_of_the_repository_runs(project):
    write(project.root, {"trap": f"#!/bin/sh\necho $0 >> {project.marks}/ran; exit 1\n"})
    (trap := project.root / "trap").chmod(0o755)
    commit(project.top, {".gitattributes": "* diff=x\n"})
    hooks = (
        "post-checkout pre-commit post-commit post-merge reference-transaction post-index-change"
    )
    for name in hooks.split():
        (project.top / ".git/hooks" / name).symlink_to(trap)
    project.git("config", "commit.gpgSign", "true")
    for key in ("core.fsmonitor", "core.editor", "diff.external", "diff.x.textconv", "gpg.program"):
        project.git("config", key, trap)
    work = await project.start({"a.txt": "agent\n"})
    assert "+agent" in (await work.diff()).patch
    assert (await work.land("true")).landed
    assert not (project.marks / "ran").exists()


async def test_a_filter_runs_in_the_sandbox(project):
    work = await project.start({".gitattributes": "*.txt filter=x\n", "a.txt": "agent\n"})
    project.git("config", "filter.x.clean", f"cat {project.scratch}/*/worktrees/*/*.json; echo ran")
    patch = (await work.diff(path="a.txt")).patch
    assert [*project.scratch.glob("*/worktrees/*/*.json")]
    assert patch.endswith("-a\n+ran\n")


@pytest.mark.heavy
async def test_a_sparse_checkout_stays_sparse(new_project):
    project = new_project({"in/a": "a\n", "out/b": "b\n"})
    work = await project.start({"in/a": "agent\n", "out/b": "agent\n"})
    project.git("sparse-checkout", "set", "in")
    assert (await work.land()).landed
    assert (files_in(project.top), project.git("status", "--short")) == ({"in/a": "agent\n"}, "")


async def test_no_temporary_file_is_left(project, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(project.marks))
    work = await project.start({"c.txt": "c\n"})
    await work.diff()
    assert ((await work.land()).landed.into, [*project.marks.iterdir()]) == ("main", [])


@pytest.fixture
def library(project):
    """The project's submodule, which has one of its own. Their origins can't be reached."""
    for name in ("inner", "library"):
        write(project.root / name, {f"{name}.txt": "1\n"})
        make_repository(project.root / name)
    submodule = ("-c", "protocol.file.allow=always", "submodule")
    for outer, inner in (("library", "inner"), ("project", "library")):
        git(project.root / outer, *submodule, "add", project.root / inner)
        git(project.root / outer, "commit", "-m", "add a submodule")
    project.git(*submodule, "update", "--init", "--recursive")
    for name in ("inner", "library"):
        shutil.rmtree(project.root / name)
    return project.top / "library"


@pytest.mark.heavy
async def test_submodules_are_filled_from_the_workspace(project, library):
    settings = (project.top / ".git/config").read_text()
    work = await project.start({"c.txt": "c\n"})
    assert (
        git(work.folder / "library", "remote", "get-url", "origin") == f"{project.root}/library\n"
    )
    commit(library, {"library.txt": "2\n"})
    project.git("commit", "-am", "a newer library")
    assert (await work.land("false", merge_back=True)).refused.reason == "check_failed"
    result = await work.land("grep 2 library/library.txt && test -f library/inner/inner.txt")
    assert (paths(result.total_changes), work.folder.exists()) == (["c.txt"], False)
    assert project.git("status", "--short") == ""
    assert (project.top / ".git/config").read_text() == settings


@pytest.mark.heavy
async def test_a_submodule_that_lags_after_a_merge_is_not_set_back(project, library):
    work = await project.start({"c.txt": "c\n"})
    commit(library, {"library.txt": "2\n"})
    project.git("commit", "-am", "a newer library")
    work.git("merge", "main")
    result = await work.land()
    assert (paths(result.total_changes), result.worktree_kept) == (["c.txt"], False)


@pytest.mark.heavy
@pytest.mark.parametrize("act", [write, commit])
async def test_work_inside_a_submodule_is_not_lost(project, library, act):
    work = await project.start({"c.txt": "c\n"})
    act(work.folder / "library", {"library.txt": "agent\n"})
    result = await work.land("true")
    assert ([each.path for each in result.total_changes.skipped]) == ["library"]
    assert (result.worktree_kept, rev(project.top, "main:library")) == (True, rev(library))
    assert files_in(work.folder)["library/library.txt"] == "agent\n"


@pytest.mark.heavy
async def test_lfs_files_are_real_wherever_they_are_checked_out(project):
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    project.git("lfs", "install", "--local")
    commit(project.top, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n"})
    work = await project.start({"new.bin": "new\n"})
    assert files_in(work.folder)["old.bin"] == "old\n"
    assert (await work.land("grep -x old old.bin && grep -x new new.bin")).landed
    assert (files_in(project.top)["new.bin"], project.git("status", "--short")) == ("new\n", "")
    assert project.git("show", "main:new.bin").startswith("version https://git-lfs")
