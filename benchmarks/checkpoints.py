"""A checkpoint beside plain `git status` on the same tree, and what else checkpoints cost."""

import asyncio
import itertools
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from benchmarks.runner import Runner, report, report_target
from tests.support.checkpointing import Keeper, Session, sh

SIZES = (200, 5_000, 50_000)
TURNS = 1_000

_numbers = itertools.count()


def path_of(number: int) -> str:
    return f"{number // 400}/{number // 20 % 20}/file{number}.py"


@contextmanager
def project(runner: Runner, size: int) -> Iterator[Session]:
    """A repository with 20 files of about 2 KB in each directory."""
    with runner.folder() as top, closing(Keeper(top / "scratch")) as keeper:
        for number in range(size):
            (file := top / "project" / path_of(number)).parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"value_{number}_{line} = {line}\n" for line in range(100)))
        # Git reads a file again each time if it is no older than the index.
        script = "echo '*.log' > .gitignore; touch a.log; sleep 1; git init -q; git add -A"
        sh(top / "project", f"{script}; git -c gc.auto=0 commit -qm first; sync")
        yield keeper.session(top / "project")


def edit_three(folder: Path, size: int, *, add: bool = False) -> None:
    for number in itertools.islice(_numbers, 3):
        with (folder / (path_of(number * 67 % size) + f".{number}" * add)).open("a") as file:
            file.write(f"edit = {number}\n")


async def checkpoint(session: Session) -> None:
    def take(store):
        with store.checkpoint(session.folder):
            pass

    await session.keeper.checkpoints.work(take)


async def git_status(session: Session) -> None:
    subprocess.run(["git", "status"], cwd=session.folder, check=True, capture_output=True)


async def ms_of(work) -> float:
    started = time.perf_counter()
    await work
    return (time.perf_counter() - started) * 1000


async def beside_git(runner: Runner, session: Session, size: int, *, add: bool) -> None:
    times: dict = {checkpoint: [], git_status: []}
    for _ in range(4 * runner.runs):
        edit_three(session.folder, size, add=add)
        for measure, durations in times.items():
            durations.append(await ms_of(measure(session)))
    name = f"3 files {'added' if add else 'changed'}"
    medians = {
        name: {"ms": median(times[checkpoint])},
        "git status": {"ms": median(times[git_status])},
    }
    for each in medians.items():
        report(*each)
    report_target(medians, "ms", "git status", at_most=3)


async def whole_turn(session: Session, size: int) -> str:
    async with session.turn() as turn:
        edit_three(session.folder, size)
    assert turn.changes.total_files == 3
    return turn.id


async def turns_and_undos(runner: Runner, session: Session, size: int) -> None:
    turns, undos = [], []
    for _ in range(runner.runs):
        turns.append(await ms_of(turn := asyncio.ensure_future(whole_turn(session, size))))
        undos.append(await ms_of(session.undone(turn.result())))
    report("two checkpoints and summaries", {"ms": median(turns)})
    report("undo", {"ms": median(undos)})


async def declined(runner: Runner) -> None:
    with runner.folder() as top, closing(Keeper(top / "scratch")) as keeper:
        sh(top, "mkdir -p home/{1..600}; for each in home/*; do touch $each/{1..250}; done; sync")
        session = keeper.session(top / "home")
        for name in ("declining 150,000 files", "declining them again"):
            ms = await ms_of(turn := asyncio.ensure_future(session.run("true")))
            assert "too large" in turn.result().changes.error
            report(name, {"ms": ms})


async def disk_after_many_turns(runner: Runner) -> None:
    with project(runner, size := SIZES[1]) as session:
        await checkpoint(session)
        at_first = session.keeper.disk_used()
        for _ in range(TURNS):
            await whole_turn(session, size)
        figures = {"MB at first": at_first / 1e6, "MB": session.keeper.disk_used() / 1e6}
        report(f"disk after {TURNS:,} turns", figures)


async def run(runner: Runner) -> None:
    for size in SIZES:
        print(f"{size:,} files")
        with project(runner, size) as session:
            report("first checkpoint", {"ms": await ms_of(checkpoint(session))})
            await beside_git(runner, session, size, add=False)
            await beside_git(runner, session, size, add=True)
            await turns_and_undos(runner, session, size)
        print()
    await declined(runner)
    await disk_after_many_turns(runner)
