"""Undo takes back one turn, and nothing else."""

import asyncio

import pytest

from tests.support.checkpointing import listed, picture, sh


async def test_later_edits_stay_in_the_same_file_too(work, folder):
    sh(folder, "seq 30 > a")
    first = await work.run("sed -i 's/^2$/first/' a; mkdir -p new/deep; touch new/deep/b")
    await work.run("sed -i 's/^15$/second/' a")
    sh(folder, "sed -i 's/^29$/person/' a; chmod 600 a; touch new/theirs")
    before = picture(folder)
    undo_id, result = await work.undo(first.id)
    assert listed(result.changes) == {"a": "modified", "new/deep/b": "deleted"}
    assert (listed(result.total_changes), result.total_changes.additions) == ({"a": "modified"}, 1)
    assert sh(folder, "grep -v '[0-9]' a; stat -c %a a; ls new") == "second\nperson\n600\ntheirs\n"
    await work.undone(undo_id)
    assert picture(folder) == before


async def test_bytes_modes_links_and_directories_come_back_exactly(work, folder):
    sh(folder, "mkdir -m 700 closed; mkdir empty was-directory; echo key > closed/key")
    sh(folder, "chmod 600 closed/key; touch was-file was-directory/a run; ln -s /nowhere link")
    before = picture(folder)
    turn = await work.run(
        "rm -r closed empty was-* link; mkdir was-file; touch was-file/b link; chmod +x run\n"
        "ln -s .. was-directory"
    )
    after = picture(folder)
    undo_id = await work.undone(turn.id)
    assert picture(folder) == before
    await work.undone(undo_id)
    assert picture(folder) == after


@pytest.mark.parametrize(
    ("script", "later", "path"),
    [
        ("echo agent > d/a", "echo person > d/a", "d/a"),
        ("echo agent > d/a", "rm d/a", "d/a"),
        ("echo agent > d/a", "truncate -s 17M d/a", "d/a"),
        ("echo agent > b", "echo person >> b", "b"),
        ("rm d/a", "echo a > .gitignore; echo ignored > d/a", "d/a"),
        ("rm d/a", "rmdir d; ln -s .. d", "d/a"),
        ("rm d/a; mkdir d/a", "touch d/a/theirs", "d/a"),
        (r"printf '\0%s' 1 > d/a", r"printf '\n\n\n\n2' >> d/a", "d/a"),
    ],
)
async def test_a_conflict_changes_nothing(work, folder, script, later, path):
    sh(folder, "mkdir d; echo first > d/a")
    turn = await work.run(f"touch 0 z; {script}")
    sh(folder, later)
    before = picture(folder)
    _, result = await work.undo(turn.id)
    assert (result.refused.reason, result.refused.paths) == ("conflict", (path,))
    assert picture(folder) == before


async def test_ignored_and_large_files_are_never_harmed(work, folder):
    sh(
        folder,
        r"printf '.env\ncache\n*.o\n' > .gitignore; mkdir cache; echo 1 | tee .env cache/a grown",
    )
    turn = await work.run(": > .gitignore; truncate -s 17M grown large")
    assert listed(turn.changes) == {".gitignore": "modified"}
    await work.undone(turn.id)
    built = await work.run("mkdir src; touch src/a.c src/a.o")
    await work.undone(built.id)
    assert {*picture(folder)} == {
        *(".gitignore", ".env", "cache", "cache/a", "grown", "large", "src", "src/a.o")
    }
    assert (folder / "grown").stat().st_size == 17 * 2**20


@pytest.mark.parametrize("place", [".", "..", "inner"])
@pytest.mark.parametrize("is_same_process", [True, False])
async def test_it_is_refused_while_a_turn_runs_there(
    new_keeper, work, folder, place, is_same_process
):
    turn = await work.run("mkdir inner; touch a")
    keeper = work.keeper if is_same_process else new_keeper()
    async with keeper.session(folder / place).turn():
        _, result = await work.undo(turn.id)
    assert (result.refused.reason, (folder / "a").exists()) == ("invalid_state", True)
    await work.undone(turn.id)


async def test_a_turn_waits_for_an_undo(keeper, work, folder):
    async with keeper.locks.hold(folder, exclusive=True):
        waiting = asyncio.create_task(work.run("test -e undone"))
        await asyncio.sleep(0.05)
        (folder / "undone").touch()
    assert (await waiting).changes.is_empty


async def test_a_job_that_is_sent_again_gets_the_same_answer(new_keeper, work, folder):
    turn = await work.run("touch a")
    never_id, never = await work.undo(turn.id, settle_only=True)
    assert (never.refused.reason, (folder / "a").exists()) == ("invalid_state", True)
    undo_id, result = await work.undo(turn.id)
    work.keeper.close()
    (folder / "a").touch()
    again = new_keeper().session(folder, work.id)
    assert await again.undo(turn.id, undo_id) == (undo_id, result)
    assert await again.undo(turn.id, undo_id, settle_only=True) == (undo_id, result)
    assert await again.undo(turn.id, never_id) == (never_id, never)
    assert (folder / "a").exists()
