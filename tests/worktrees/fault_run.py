"""Lands the same work again and again, with a fault at each step in turn, and checks what is left.

    python -m tests.worktrees.fault_run kill|full ROOT

For `full`, ROOT must be a small file system of its own.
"""

import asyncio
import json
import multiprocessing
import os
import shutil
import sys
from collections import Counter
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from tests.support.project import Project, files_in, rev, write
from tests.worktrees import fault_steps
from turnkeeper_harness.worktrees import sandboxed
from turnkeeper_protocol.jobs import Check, LandJob

COMMITTED = {"edited": "old\n", "gone/x": "old\n", "file": "old\n", "mine": "old\n"}
AGENTS = {"edited": "new\n", "gone/x": None, "file": None, "file/x": "new\n", "new/x": "new\n"}
PERSONS = {"mine": "uncommitted\n", "notes": "untracked\n"}
BEFORE = COMMITTED | PERSONS
AFTER = {name: text for name, text in (BEFORE | AGENTS).items() if text}


def in_new_process(work):
    """Return its exit code."""
    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(work()))
    process.start()
    process.join()
    return process.exitcode


class FaultRun:
    def __init__(self, fault, root):
        self.fault, self.root = fault, root
        self.project = project = Project(root, COMMITTED, sandbox="off")
        work = asyncio.run(project.start(AGENTS))
        write(project.top, PERSONS)
        self.folder, self.old = work.folder, rev(project.top)
        self.job = work.job(LandJob, check=Check(command="test -f new/x"))
        self.saved = shutil.copytree(root, root.parent / "saved")
        self.spoiled = root.parent / "spoiled"

    def run(self):
        outcomes = Counter()
        for self.step in count(1):
            for each in self.root.iterdir():
                shutil.rmtree(each)
            shutil.copytree(self.saved, self.root, dirs_exist_ok=True)
            (self.root.parent / "count").write_bytes(b"\0")
            self.spoiled.unlink(missing_ok=True)
            code = in_new_process(self.land_with_fault)
            if not self.spoiled.exists():
                assert code == 0
                break
            where = f"step {self.step}: {self.spoiled.read_text()}"
            assert code == (-9 if self.fault == "kill" else 0), where
            (self.root / "ballast").unlink(missing_ok=True)
            outcomes["before" if rev(self.project.top) == self.old else "after"] += 1
            assert in_new_process(self.restart) == 0, where
        return outcomes

    async def land_with_fault(self):
        orders = [self.fault, self.step, str(self.root), os.getpid()]
        sandboxed.WORKER = (sys.executable, "-P", fault_steps.__file__, json.dumps(orders))
        fault_steps.spoil(*orders)
        result = await self.project.harness.run_job(self.job)
        # While the disk is still full.
        assert files_in(self.project.top) == (AFTER if result.landed else BEFORE), result
        assert rev(self.project.top) == (result.landed.commit if result.landed else self.old)

    async def restart(self):
        project = self.project
        project.restart()
        await project.harness.worktrees.recover()
        has_landed = rev(project.top) != self.old
        self.assert_is_whole(has_landed)
        settled = await project.harness.run_job(replace(self.job, settle_only=True))
        assert bool(settled.landed) == has_landed
        if not has_landed:
            settled = await project.harness.run_job(self.job)
            assert settled.landed, settled
            self.assert_is_whole(has_landed=True)
        assert (settled.landed.commit, rev(project.top, "main^")) == (rev(project.top), self.old)

    def assert_is_whole(self, has_landed):
        project = self.project
        assert project.leftovers() == [], project.leftovers()
        assert files_in(project.top) == (AFTER if has_landed else BEFORE), files_in(project.top)
        assert project.git("status", "--short") == " M mine\n?? notes\n"
        assert [(project.top / each).exists() for each in ("new", "gone")] == [
            has_landed,
            not has_landed,
        ]
        assert self.folder.exists() == ("turnkeeper" in project.git("branch")) == (not has_landed)


if __name__ == "__main__":
    print(json.dumps(FaultRun(sys.argv[1], Path(sys.argv[2])).run()))
