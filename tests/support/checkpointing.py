"""A harness's checkpoints without a server or an agent. The test makes the turn's edits itself."""

import os
import stat
import subprocess
from contextlib import asynccontextmanager
from uuid import uuid4

import anyio

from turnkeeper_client import Turn
from turnkeeper_harness.changes.checkpoints import Checkpoints
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.checks.checker import run_check
from turnkeeper_harness.folder_locks import FolderLocks
from turnkeeper_harness.git.runner import Git
from turnkeeper_harness.processes.launcher import Launcher, Secrets
from turnkeeper_protocol.harness import TurnStart
from turnkeeper_protocol.jobs import CheckJob, DiffRead, UndoJob
from turnkeeper_protocol.limits import MIB


class Keeper:
    """Stands for one harness process."""

    def __init__(self, scratch, cap=4096 * MIB, own=()):
        self.scratch, self.private, self.locks = scratch, PrivateFolder(scratch), FolderLocks()
        self.secrets = Secrets(lambda: [*own]).including(self.private.to_hide)
        self.checkpoints = Checkpoints(
            Git(), self.private, self.locks, lambda: self.secrets.paths_and(scratch), cap
        )
        self.reported = []

    def session(self, folder, id=None):
        return Session(self, folder, id or str(uuid4()))

    async def recover(self):
        async def send(changes):
            self.reported.append(changes)

        await self.checkpoints.recover(send)

    def disk_used(self):
        return sum(each.lstat().st_blocks * 512 for each in self.private.path.rglob("*"))

    def close(self):
        self.checkpoints.close()


class Session:
    def __init__(self, keeper, folder, id):
        self.keeper, self.folder, self.id = keeper, folder, id

    @asynccontextmanager
    async def turn(self, id=None, stopped=False, **fields):
        start = TurnStart(
            agent_session_id=self.id,
            action_id=id or str(uuid4()),
            agent_preset="agent",
            attempt=1,
            kind="prompt",
            **fields,
        )
        turn = Turn(None, start)
        turn.id = start.action_id
        if stopped:
            turn.cancelled.set()
        async with self.keeper.checkpoints.around(turn, self.folder):
            yield turn

    async def run(self, script, **fields):
        async with self.turn(**fields) as turn:
            sh(self.folder, script)
        return turn

    async def undo(self, action_id, id=None, **fields):
        """Returns the undo's own id, and its result."""
        job = UndoJob(
            agent_session_id=self.id, job_id=id or str(uuid4()), action_id=action_id, **fields
        )
        find_folder = anyio.Path(self.folder).absolute
        return job.job_id, await self.keeper.checkpoints.undo(job, find_folder)

    async def undone(self, action_id):
        undo_id, result = await self.undo(action_id)
        assert result.refused is None, result.refused
        return undo_id

    async def diff(self, action_id=None, path=None):
        wanted = DiffRead(agent_session_id=self.id, action_id=action_id, path=path)
        return await self.keeper.checkpoints.read_diff(wanted)

    async def check(self, command, since, backend=None, **fields):
        job = CheckJob(agent_session_id=self.id, job_id="j", command=command, since=since, **fields)
        launcher = Launcher(self.folder, self.keeper.scratch, self.keeper.secrets, backend)
        return await run_check(job, launcher, self.keeper.checkpoints)


def sh(folder, script):
    who = {
        f"GIT_{a}_{b}": "t@localhost" for a in ("AUTHOR", "COMMITTER") for b in ("NAME", "EMAIL")
    }
    ran = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=os.environ | who, capture_output=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.decode(errors="replace")


def listed(changes):
    return {each.path: each.status for each in changes.files}


def picture(folder, with_git=False):
    """The mode and the bytes of everything in it."""
    found = {}
    for parent, directories, names in os.walk(folder):
        directories[:] = [each for each in directories if with_git or each != ".git"]
        for path in (folder / parent / name for name in (*directories, *names)):
            mode = path.lstat().st_mode
            data = path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path.relative_to(folder))] = (
                mode,
                path.readlink() if path.is_symlink() else data,
            )
    return found
