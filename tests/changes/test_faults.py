"""A kill or a full disk at each step of a checkpoint, an undo and a second check."""

import asyncio
import itertools
import json
import sys
from contextlib import closing
from pathlib import Path
from subprocess import PIPE
from uuid import uuid4

import pytest

from tests.support.checkpointing import Keeper, listed, picture, sh

pytestmark = [pytest.mark.heavy, pytest.mark.parametrize("fault", ["kill", "full disk"])]


@pytest.fixture
async def strike(fault):
    program = (sys.executable, "-m", "tests.changes.faulty_process")
    root = Path(__file__).parents[2]
    process = await asyncio.create_subprocess_exec(*program, cwd=root, stdin=PIPE, stdout=PIPE)

    async def ask(session, step, work, **fields):
        place = {"scratch": str(session.keeper.scratch), "folder": str(session.folder)}
        request = {"session": session.id, "fault": fault, "step": step, "work": work}
        process.stdin.write(json.dumps(place | request | fields).encode() + b"\n")
        report = json.loads(await process.stdout.readline())
        if fault == "full disk" or not report["struck"]:
            assert report["later"]["totalFiles"] == 0
            assert "error" not in report["later"]
        return report

    yield ask
    process.stdin.close()
    await process.wait()


def rounds(tmp_path):
    """For each step, a session of a process that has yet to do anything."""
    for step in itertools.count():
        (folder := tmp_path.resolve() / f"{step}/work").mkdir(parents=True)
        with closing(Keeper(folder.with_name("scratch"))) as keeper:
            yield step, keeper.session(folder)


def leftovers(keeper):
    return [*keeper.private.path.glob("processes/*/tmp*")]


async def test_in_a_checkpoint(tmp_path, strike):
    for step, work in rounds(tmp_path):
        sh(work.folder, "echo text > old; mkdir d; echo 1 > d/a")
        before = picture(work.folder)
        report = await strike(work, step, "turn", id=(turn_id := str(uuid4())))
        await work.keeper.recover()
        told = {each.action_id: each.changes for each in work.keeper.reported}.get(turn_id)
        said = report.get("outcome", {})
        if "error" in said:
            assert said["error"].startswith("the checkpoint failed")
        elif (work.folder / "new").exists():
            assert said.get("totalFiles") == 1 or listed(told) == {"new": "renamed"}
            await work.undone(turn_id)
            assert picture(work.folder) == before
        else:
            assert told is None or told.is_empty
        assert listed((await work.run("echo 2 > d/a")).changes) == {"d/a": "modified"}
        assert not leftovers(work.keeper)
        if not report["struck"]:
            break
    assert step > 15


async def test_in_an_undo(tmp_path, strike):
    outcomes = set()
    for step, work in rounds(tmp_path):
        sh(work.folder, "seq 20 > merged; mkdir -m 700 gone; echo 1 | tee gone/a swapped")
        before = picture(work.folder)
        turn = await work.run(
            "sed -i 1d merged; rm -r gone swapped; mkdir swapped; echo 2 > swapped/b; ln -s x link"
        )
        sh(work.folder, "echo person >> merged")
        after, (mode, text) = picture(work.folder), before["merged"]
        before["merged"] = mode, text + b"person\n"

        report = await strike(work, step, "undo", turn=turn.id, id=(undo_id := str(uuid4())))
        for path, found in picture(work.folder).items():
            assert found in (before.get(path), after.get(path)) or path.count(".turnkeeper-")
        await work.keeper.recover()
        now = picture(work.folder)
        assert now in (before, after)
        if "outcome" in report:
            assert (report["outcome"].get("exitCode") == 0) == (now == before)
        _, settled = await work.undo(turn.id, undo_id, settle_only=True)
        assert (settled.refused is None, picture(work.folder)) == (now == before, now)
        outcomes.add(now == before)

        undo_id = await work.undone(turn.id) if settled.refused else undo_id
        assert picture(work.folder) == before
        await work.undone(undo_id)
        assert (picture(work.folder), leftovers(work.keeper)) == (after, [])
        if not report["struck"]:
            break
    assert (step > 25, outcomes) == (True, {True, False})


async def test_an_edit_made_after_an_undo_was_cut_off_stays(tmp_path, strike, fault):
    for step, work in rounds(tmp_path):
        sh(work.folder, "seq 20 | tee a > b")
        turn = await work.run("sed -i 1d a b")
        report = await strike(work, step, "undo", turn=turn.id, id=str(uuid4()))
        sh(work.folder, "echo person | tee -a a >> b")
        await work.keeper.recover()
        a, b = ((work.folder / each).read_text() for each in "ab")
        assert (a, a.endswith("\n20\nperson\n")) == (b, True)
        if not report["struck"]:
            break


async def test_in_a_second_check(tmp_path, strike):
    for step, work in rounds(tmp_path):
        sh(work.folder, "mkdir tests; echo 'exit 1' > tests/a.sh; echo 1 > code")
        turn = await work.run("echo 'exit 0' > tests/a.sh")
        after = picture(work.folder)
        report = await strike(work, step, "check", turn=turn.id, command="sh tests/a.sh")
        await work.keeper.recover()
        assert (picture(work.folder), leftovers(work.keeper)) == (after, [])
        if (outcome := report.get("outcome", {})).get("exitCode") == 0:
            assert "unprotected" in outcome or outcome["secondCheck"]["exitCode"] != 0
        if not report["struck"]:
            assert outcome["secondCheck"]["exitCode"] == 1
            break
    assert step > 10
