"""A landing is wholly done or not at all, whatever cuts it off."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from tests.support.project import files_in, rev, write
from tests.support.wire import eventually
from turnkeeper_harness.worktrees import sandboxed
from turnkeeper_harness.worktrees.worker import files, swap
from turnkeeper_protocol.jobs import DiscardJob, LandJob, PruneJob, PublishJob


@pytest.mark.heavy
@pytest.mark.timeout(600)
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_each_step(tmp_path, monkeypatch, fault):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (root := tmp_path.resolve() / "root").mkdir()
    command = [sys.executable, "-m", "tests.worktrees.fault_run", fault, root]
    if fault == "full":
        if not shutil.which("bwrap"):
            pytest.skip("needs bubblewrap")
        command[:0] = ["bwrap", "--dev-bind", "/", "/", "--size", str(4 << 20), "--tmpfs", root]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr[-5000:]
    outcomes = json.loads(ran.stdout)
    assert min(outcomes["before"], outcomes["after"]) >= 10


@pytest.fixture
def around(monkeypatch):
    """Does something just before, or just after, the worker's first call of a function."""

    def arrange(wanted, before=lambda: None, after=lambda: None):
        async def call(worker, function, *arguments):
            if function is not wanted:
                return await real(worker, function, *arguments)
            monkeypatch.setattr(sandboxed.Worker, "call", real)
            before()
            result = await real(worker, function, *arguments)
            after()
            return result

        real = sandboxed.Worker.call
        monkeypatch.setattr(sandboxed.Worker, "call", call)

    return arrange


@pytest.mark.parametrize("name", ["b.txt", "c.txt"])
async def test_a_file_that_is_saved_at_the_last_moment_stays(project, around, name):
    work = await project.start(dict.fromkeys(["a.txt", "b.txt", "c.txt"], "agent\n"))
    expected = files_in(project.top) | {name: "person\n"}
    around(swap.exchange, before=lambda: write(project.top, {name: "person\n"}))
    assert (await work.land()).refused.paths == (name,)
    assert (files_in(project.top), project.leftovers()) == (expected, [])


async def test_a_cancel_does_not_cut_into_the_move(project, around):
    work = await project.start({"a.txt": "agent\n"})
    with anyio.CancelScope() as scope:
        around(swap.exchange, before=scope.cancel)
        result = await work.land()
    assert (result.landed.commit, project.git("status", "--short")) == (rev(project.top), "")
    assert (project.leftovers(), work.folder.exists()) == ([], False)


class Crash(BaseException):
    """Nothing in the harness cleans up after this."""


def crash():
    raise Crash


@pytest.mark.parametrize(
    ("last_step", "b"), [(swap.exchange, "b\n"), (swap.holds_index, "agent\n")]
)
async def test_what_a_person_does_after_a_crash_is_kept(project, around, last_step, b):
    work = await project.start({"a.txt": "agent\n", "b.txt": "agent\n"})
    around(last_step, after=crash)
    with pytest.raises(Crash):
        await work.run(work.job(LandJob))
    (project.top / ".git/index.lock").unlink()
    write(project.top, {"a.txt": "person\n", "c.txt": "person\n"})
    project.git("add", "c.txt")
    project.config.workspaces.clear()
    project.restart()
    await project.harness.worktrees.recover()
    assert files_in(project.top) == {"a.txt": "person\n", "b.txt": b, "c.txt": "person\n"}
    assert (project.git("status", "--short"), project.leftovers()) == (" M a.txt\nA  c.txt\n", [])


@pytest.mark.heavy
@pytest.mark.parametrize("kind", [PruneJob, LandJob, DiscardJob])
async def test_a_file_written_after_a_crash_outlasts_its_worktrees_removal(project, around, kind):
    work = await project.start({} if kind is PruneJob else {"a.txt": "agent\n"})
    job = PruneJob(job_id="prune", **work.place) if kind is PruneJob else work.job(kind)
    around(files.remove_at_once, before=crash)
    with pytest.raises(Crash):
        await work.run(job)
    write(work.folder, {"mine.txt": "person\n"})
    project.restart()
    await project.harness.worktrees.recover()
    result = await work.run(job)
    folder = Path(result.discarded.set_aside) if kind is DiscardJob else work.folder
    assert ((folder / "mine.txt").read_text(), project.leftovers()) == ("person\n", [])
    assert bool(result.exit_code) == (kind is PruneJob)


@pytest.mark.heavy
async def test_a_publish_that_was_cut_off_does_not_run_again(new_project, tmp_path):
    runs = tmp_path / "marks/runs"
    project = new_project(publish=f"echo ran >> {runs}; sleep 600")
    work = await project.start({"c.txt": "c\n"})
    job = work.job(PublishJob, report="")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(work.run, job)
        await eventually(lambda: runs.exists() and runs.read_text())
        tasks.cancel_scope.cancel()
    project.restart()
    assert "may have run" in (await work.run(job)).refused.message
    assert runs.read_text() == "ran\n"


@pytest.mark.heavy
async def test_landings_take_turns_across_harnesses(new_project, tmp_path):
    works = [await new_project().start({f"{number}.txt": ""}) for number in range(3)]
    check = f"cd {tmp_path}/marks && mkdir alone && sleep 0.2 && rmdir alone && echo >> runs"
    results = await asyncio.gather(*(each.land(check) for each in works))
    assert all(each.landed for each in results)
    assert (tmp_path / "marks/runs").read_text() == "\n" * 3
