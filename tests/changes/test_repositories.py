"""Checkpoints and undo in real repositories, which they must leave as they are."""

import shutil

import pytest

from tests.support.checkpointing import listed, picture, sh

COMMITTED = "git init -qb main; echo 1 > a; git add -A; git commit -qm first"


async def there_and_back(work, script):
    """Undo and redo must each be exact, and must touch nothing of git's."""
    before = picture(work.folder)
    async with work.turn() as turn:
        sh(work.folder, script)
        after, everything = (
            picture(work.folder),
            picture(work.folder.parent / "work", with_git=True),
        )
    undo_id = await work.undone(turn.id)
    assert picture(work.folder) == before
    await work.undone(undo_id)
    assert picture(work.folder) == after
    assert picture(work.folder.parent / "work", with_git=True) == everything
    return listed(turn.changes)


@pytest.mark.parametrize(
    "state", ["echo 1 > a", "git init -q; echo 1 > a", f"{COMMITTED}; git checkout -q --detach"]
)
async def test_no_repository_no_commit_and_a_detached_head(work, folder, state):
    sh(folder, f"{state}; echo '*.log' > .gitignore; touch kept.log")
    assert await there_and_back(work, "echo 2 > a; touch b") == {"a": "modified", "b": "added"}


@pytest.mark.parametrize(
    ("script", "changed"),
    [
        ("echo 2 > a; git commit -qam second", {"a": "modified"}),
        ("git switch -q other", {"b": "added", "c": "deleted"}),
        ("git rebase -q other", {"b": "added"}),
        ("echo 2 > a; git stash -q", {}),
        ("echo junk > .git/config; echo 2 > d", {"d": "added"}),
    ],
)
async def test_only_files_count_when_an_agent_uses_git(work, folder, script, changed):
    sh(folder, f"{COMMITTED}; git switch -qc other; echo b > b; git add b; git commit -qm b")
    sh(folder, "git switch -q main; echo c > c; git add c; git commit -qm c")
    assert await there_and_back(work, script) == changed


async def test_a_subfolder_follows_the_rules_above_it(keeper, folder):
    sh(folder, f"mkdir site out; printf '/site/built\\nout\\n' > .gitignore; {COMMITTED}")
    sh(folder, "echo local >> .git/info/exclude; mkdir -p ~/.config/git")
    sh(folder, "echo '*.swp' > ~/.config/git/ignore")
    turn = await keeper.session(folder / "site").run("touch built local a.swp page ../outside")
    assert listed(turn.changes) == {"page": "added"}
    # A workspace that its repository ignores is a project of its own.
    assert listed((await keeper.session(folder / "out").run("touch a")).changes) == {"a": "added"}


async def test_a_tracked_file_counts_though_a_rule_matches_it(work, folder):
    sh(folder, "mkdir dist; touch dist/old dist/later; echo dist > .gitignore; git init -q")
    sh(folder, f"git add -f dist/old; {COMMITTED}")
    edit = "for each in old later new; do echo more >> dist/$each; done"
    assert [*listed((await work.run(edit)).changes)] == ["dist/old"]
    sh(folder, "git add -f dist/later")
    assert [*listed((await work.run(edit)).changes)] == ["dist/later", "dist/old"]


async def test_edits_in_submodules_and_nested_repositories_are_kept(work, folder):
    sh(folder.parent, f"mkdir library; cd library; echo '*.o' > .gitignore; {COMMITTED}")
    sh(folder, f"{COMMITTED}; git -c protocol.file.allow=always submodule add -q ../library module")
    sh(folder, "git clone -q ../library nested")
    changed = await there_and_back(work, "echo 2 > module/a; rm nested/a; touch module/b")
    assert changed == {"module/a": "modified", "module/b": "added", "nested/a": "deleted"}
    turn = await work.run("touch module/ignored.o; rm -rf nested/.git")
    assert (turn.changes.files, [each.path for each in turn.changes.skipped]) == (
        (),
        ["nested/.git"],
    )


async def test_line_ends_come_back_as_they_were(work, folder):
    sh(folder, r"echo '* text=auto eol=lf ident' > .gitattributes; printf '$Id$\r\nb\r\n' > dos")
    sh(folder, f"{COMMITTED}; git config core.autocrlf true")
    assert await there_and_back(work, r"sed -i 's/\r//' dos") == {"dos": "modified"}


@pytest.mark.heavy
async def test_a_file_in_lfs_comes_back_as_its_content(work, folder):
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    sh(folder, "git init -qb main; git lfs install --local; git lfs track '*.bin'")
    sh(folder, f"head -c 100000 /dev/urandom > model.bin; {COMMITTED}")
    assert "git-lfs" in sh(folder, "git show HEAD:model.bin")
    assert await there_and_back(work, "echo other > model.bin") == {"model.bin": "modified"}


async def test_nothing_that_a_configuration_names_is_run(work, folder):
    (trap := folder.parent / "trap").write_text(f"#!/bin/sh\ntouch {folder.parent}/sprung\n")
    trap.chmod(0o755)
    keys = "core.fsmonitor core.pager diff.external diff.x.textconv diff.x.command merge.x.driver"
    arm = f"""
        echo '* filter=x diff=x merge=x' > .gitattributes; echo '*.log' > .gitignore
        for key in {keys} filter.x.clean filter.x.smudge; do
            git config $key {trap}; git config --global $key {trap}
        done
        for hook in post-index-change reference-transaction post-checkout; do
            cp {trap} .git/hooks/$hook
        done
    """
    sh(folder, f"seq 20 > b; {COMMITTED}; git clone -q . nested; {arm} cd nested; {arm}")
    turn = await work.run("sed -i 1d b nested/b; touch a.log nested/a.log")
    sh(folder, "echo more >> b")
    await work.diff(turn.id)
    await work.undone(turn.id)
    assert not (folder.parent / "sprung").exists()
    sh(folder, "git status; test -e ../sprung")
