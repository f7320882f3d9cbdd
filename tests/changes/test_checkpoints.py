"""What a turn is said to have changed."""

import asyncio
import os
import shutil

import pytest

from tests.support.checkpointing import listed, picture, sh
from tests.support.wire import eventually
from turnkeeper_harness.changes import store
from turnkeeper_harness.changes.store import NoCheckpoint
from turnkeeper_protocol.changes import ChangedFile
from turnkeeper_protocol.limits import LIMITS, MIB
from turnkeeper_protocol.wire import encode


async def test_a_turn_lists_its_own_edits_and_not_a_persons(work, folder):
    sh(folder, "seq 50 > old; echo a > changed; echo b > gone; echo c > private")
    assert (first := await work.run("true")).changes.is_empty
    sh(folder, "echo by a person > between")
    turn = await work.run(
        r"mv old new; echo more >> changed; rm gone; printf '\0' > binary; chmod 600 private"
    )
    assert turn.changes.files == (
        ChangedFile("binary", "added"),
        ChangedFile("changed", "modified", 1, 0),
        ChangedFile("gone", "deleted", 0, 1),
        ChangedFile("new", "renamed", 0, 0, "old"),
        ChangedFile("private", "modified", 0, 0),
    )
    assert (turn.changes.total_files, turn.changes.additions, turn.changes.deletions) == (5, 1, 1)
    diff = await work.diff(turn.id)
    assert (diff.files, " a\n+more\n" in diff.patch) == (turn.changes.files, True)
    assert listed(await work.diff(turn.id, "new")) == {"new": "renamed"}
    assert (await work.diff(first.id)).files == ()


async def test_a_turn_that_fails_has_its_changes_too(work, folder):
    async def fail():
        async with work.turn() as turn:
            (folder / "half").touch()
            raise RuntimeError(turn)

    with pytest.raises(RuntimeError) as raised:
        await fail()
    assert listed(raised.value.args[0].changes) == {"half": "added"}


async def test_a_stop_does_not_wait_for_a_slow_opening_checkpoint(work, folder):
    work.keeper.private.claim()
    with work.keeper.private.folder_lock(folder):
        async with work.turn(stopped=True) as turn:
            pass
    assert turn.changes.is_empty
    assert (await work.diff(turn.id)).files == ()


async def test_the_total_leaves_out_what_a_person_did_to_the_same_file(work, folder):
    sh(folder, "seq 30 > a")
    await work.run("sed -i 's/^2$/first/' a; touch passing")
    sh(folder, "sed -i 's/^15$/person/' a")
    turn = await work.run("sed -i 's/^29$/second/' a; rm passing")
    assert turn.total_changes.files == (ChangedFile("a", "modified", 2, 2),)
    added = [each for each in (await work.diff()).patch.splitlines() if each.startswith("+")]
    assert added == ["+++ b/a", "+first", "+second"]

    await work.keeper.checkpoints.restart_total(work.id)
    assert listed((await work.run("touch b")).total_changes) == {"b": "added"}
    assert listed(await work.diff(turn.id)) == {"a": "modified", "passing": "deleted"}


async def test_a_total_finds_a_rename_that_took_two_turns(work, folder):
    sh(folder, "seq 30 > a")
    await work.run("cp a b")
    turn = await work.run("rm a")
    assert listed(turn.changes) == {"a": "deleted"}
    assert listed(turn.total_changes) == {"b": "renamed"}


@pytest.mark.parametrize("settled", [False, True])
async def test_an_edit_that_keeps_the_size_and_the_mtime_is_seen(work, folder, settled):
    (file := folder / "a").write_text("0")
    for digit in "123":
        await asyncio.sleep(0.03 * settled)
        async with work.turn() as turn:
            was = file.stat()
            file.write_text(digit)
            os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
        assert listed(turn.changes) == {"a": "modified"}


async def test_odd_names_are_listed_shown_and_taken_back(work, folder):
    names = [
        b"caf\xe9",
        "é ☃".encode(),
        b"-rf",
        b":(top)*",
        b"*",
        b'a"\\\n\tb',
        b"\x1b[2J",
        b"git~1",
    ]
    async with work.turn() as turn:
        for name in names:
            (folder / os.fsdecode(name)).write_bytes(b"\xff text\n")
    assert {*listed(turn.changes)} == {each.decode(errors="backslashreplace") for each in names}
    for path in listed(turn.changes):
        diff = await work.diff(turn.id, path)
        assert ([*listed(diff)], diff.patch.count("+\\xff text")) == ([path], 1)
    await work.undone(turn.id)
    assert picture(folder) == {}


async def test_long_lists_and_patches_are_cut(work, folder):
    async with work.turn() as turn:
        for number in range(LIMITS.listed_files + 5):
            (folder / f"{number}").write_text("\1" * 99 * 100 + f"\n{number}\n")
    assert len(turn.changes.files) + 5 == turn.changes.total_files
    diff = await work.diff(turn.id)
    assert (diff.truncated, len(diff.files)) == (True, turn.changes.total_files)
    assert LIMITS.patch_bytes / 2 < len(encode(diff.patch)) <= LIMITS.patch_bytes
    assert not (await work.diff(turn.id, "99")).truncated


async def test_what_is_not_kept_is_named_unless_git_ignores_it(work, folder):
    sh(folder, "echo '*.log' > .gitignore; truncate -s 17M still; echo 1 > hidden")
    turn = await work.run(
        "truncate -s 17M large; touch a.log; mkfifo pipe\n"
        "echo hidden >> .gitignore; echo 2 > hidden"
    )
    assert listed(turn.changes) == {".gitignore": "modified"}
    assert {each.path: each.reason for each in turn.changes.skipped} == {
        "large": "it is larger than 16 MiB",
        "hidden": "git ignores it now",
    }


async def test_turnkeepers_own_folders_and_what_links_lead_to_are_left_out(new_keeper, folder):
    sh(folder, "mkdir data; echo secret > data/token")
    work = new_keeper(folder / "scratch", own=[folder / "data"]).session(folder)
    turn = await work.run("echo other > data/token; ln -s data link; touch scratch/a")
    assert listed(turn.changes) == {"link": "added"}
    assert (folder / "scratch/checkpoints").stat().st_mode & 0o777 == 0o700


async def test_turns_that_share_a_folder_say_so(keeper, new_keeper, work, folder):
    sh(folder, "mkdir inner ../elsewhere")
    async with work.turn() as outer:
        inner = await new_keeper().session(folder / "inner").run("touch a")
        apart = await keeper.session(folder.with_name("elsewhere")).run("touch b")
    assert [each.changes.overlapped for each in (outer, inner, apart)] == [True, True, False]
    assert listed(outer.changes) == {"inner/a": "added"}
    assert not (await work.run("true")).changes.overlapped


async def test_only_a_turn_that_follows_at_once_shares_a_checkpoint(work, folder, monkeypatch):
    monkeypatch.setattr("turnkeeper_harness.changes.checkpoints._FOLLOWS_WITHIN_S", 1000)
    first = await work.run("touch a")
    (folder / "in the instant between").touch()
    second = await work.run("true", follows=first.id)
    assert listed(second.changes) == {"in the instant between": "added"}

    await work.undone(first.id)
    assert (third := await work.run("true", follows=second.id)).changes.is_empty
    monkeypatch.setattr("turnkeeper_harness.changes.checkpoints._FOLLOWS_WITHIN_S", 0)
    (folder / "later").touch()
    assert (await work.run("true", follows=third.id)).changes.is_empty


async def test_a_folder_that_is_too_large_is_declined_unread(work, folder, monkeypatch):
    monkeypatch.setattr(store, "MOST_FILES", 5)
    sh(folder, "for n in $(seq 6); do head -c 1M /dev/urandom > $n; done")
    turn = await work.run("touch a")
    assert "too large for checkpoints: it holds more than 5 files" in turn.changes.error
    assert "too large" in turn.total_changes.error
    assert work.keeper.disk_used() < MIB
    with pytest.raises(NoCheckpoint, match="too large"):
        await work.diff(turn.id)
    assert "too large" in (await work.undo(turn.id))[1].refused.message


async def test_a_diff_outlasts_its_folder_and_its_process(new_keeper, work, folder):
    turn = await work.run("echo text > a")
    work.keeper.close()
    shutil.rmtree(folder)
    keeper = new_keeper()
    assert "+text" in (await keeper.session(folder, work.id).diff(turn.id)).patch
    with pytest.raises(NoCheckpoint, match="no checkpoint of that action"):
        await keeper.session(folder).diff(turn.id)


async def test_space_is_shared_capped_and_given_back(new_keeper, folder):
    keeper = new_keeper(cap=6 * MIB)
    maintaining = asyncio.create_task(keeper.checkpoints.maintain(None))
    work, twin = keeper.session(folder), keeper.session(folder.with_name("twin"))
    turns = [await work.run("head -c 1M /dev/urandom > a") for _ in range(10)]
    await eventually(lambda: keeper.disk_used() < 7 * MIB)
    with pytest.raises(NoCheckpoint, match="expired"):
        await work.diff(turns[0].id)
    await work.undone(turns[-1].id)

    shutil.copytree(folder, twin.folder)
    kept = await twin.run("rm a")
    await keeper.checkpoints.forget(work.id)
    await eventually(lambda: keeper.disk_used() < 1.5 * MIB)
    await twin.undone(kept.id)
    assert picture(twin.folder) == picture(folder)
    await keeper.checkpoints.forget(twin.id)
    await eventually(lambda: keeper.disk_used() < MIB / 4)
    maintaining.cancel()
    await asyncio.wait([maintaining])
