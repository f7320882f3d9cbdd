"""Undos and landings in real folders, by a real harness that is killed in the middle of them."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count, cycle
from pathlib import Path

import psutil

from tests.support.processes import agent_toml
from tests.support.project import files_in, rev, write
from tests.support.repository import git, make_repository
from tests.torture.history import Commit, Task, Undo
from tests.torture.queue_load import SETTLING_SECONDS
from turnkeeper_client import RpcError

HARNESS = "git"
CHECK = 'test -z "$(sort claims/* | uniq -d)"'
UNDOS_A_KILL, UNDO_TRIES = 10, 20
_AGENT = [sys.executable, "-S", str(Path(__file__).with_name("git_agent.py"))]
_WORKSPACES = """
[workspaces.project]
path = "project"
[workspaces.notes]
path = "notes"
"""


class GitLoad:
    """Tasks land in the repository `project`, and turns are undone in the plain folder `notes`."""

    def __init__(self, machine, url):
        self._machine, self._url = machine, url
        self._project, self._notes = machine.folder, machine.root / "notes"
        self._clone, self._config = machine.root / "clone", machine.root / "harness.toml"
        self._turns, self._undos, self._killing = count(), count(), asyncio.Lock()
        self._session = None
        self._moments = cycle([self._branch_moves, self._index_is_locked, self._merge_is_checked])

    async def set_up(self):
        self._notes.mkdir()
        write(self._project, {"claims/first": "0\n"})
        make_repository(self._project)
        git(self._project, "branch", "-M", "main")
        # The branch is watched as a file, so git mustn't pack it.
        git(self._project, "config", "maintenance.auto", "false")
        git(self._machine.root, "clone", self._project, self._clone)
        self._checked_up_to = rev(self._project)
        settings = 'keep_awake = false\nscratch = "scratch"\n'
        self._config.write_text(settings + agent_toml("agent", _AGENT) + _WORKSPACES)
        await self._start_harness()

    async def _start_harness(self):
        self._harness = await self._machine.start(
            "harness",
            "--config",
            self._config,
            PATH=os.environ["PATH"],
            TURNKEEPER_URL=self._url,
            TURNKEEPER_TOKEN=await self._machine.token(HARNESS, "harness"),
        )

    async def land_a_pair(self, tasks, history):
        terms = {"workspace": "project", "isolation": "worktree", "land": "auto", "check": CHECK}
        async with self._killed_when(next(self._moments), history, "kills during a landing"):
            keys = [await tasks.add(Task(lands=True), max_attempts=10, **terms) for _ in range(2)]
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*map(tasks.wait, keys)), SETTLING_SECONDS)

    async def undo_a_turn(self, client, history):
        self._session = self._session or await client.create_session(
            workspace="notes", on_failure="continue"
        )
        before = files_in(self._notes)
        while (turn := await self._take_a_turn()).state != "completed":
            # An agent that was cut off may write for a moment longer, so one more turn settles it.
            while (await self._take_a_turn()).state != "completed":
                pass
            before = files_in(self._notes)
        after, number = files_in(self._notes), next(self._undos)
        if number % UNDOS_A_KILL == 0:
            async with self._killed_when(self._notes_change, history, "kills during an undo"):
                await self._undo(turn.action_id, before, after, history)
        elif (undo_id := await self._undo(turn.action_id, before, after, history)) and number % 2:
            await self._undo(undo_id, after, before, history)

    async def _take_a_turn(self):
        accepted = await self._session.prompt(f"Write {next(self._turns)}")
        return await self._session.wait(accepted.action_id)

    async def _undo(self, action_id, before, after, history):
        """An undo is refused while the harness is away, so it tries a few times."""
        for _ in range(UNDO_TRIES):
            undo_id = None
            with suppress(RpcError):
                undo_id = (await self._session.undo(action_id)).action_id
            found = files_in(self._notes)
            history.undos.append(Undo(action_id, before, after, found, bool(undo_id)))
            if undo_id:
                break
            await asyncio.sleep(1)
        return undo_id

    def _branch_moves(self):
        return _changes((self._project / ".git/refs/heads/main").read_text)

    def _index_is_locked(self):
        return partial(os.path.lexists, self._project / ".git/index.lock")

    def _merge_is_checked(self):
        return _changes(lambda: [*self._machine.root.glob("scratch/landings/*/claims")])

    def _notes_change(self):
        return _changes(lambda: self._notes.stat().st_mtime_ns)

    @asynccontextmanager
    async def _killed_when(self, moment, history, event):
        """Kills the harness once, if the probe that `moment` makes comes true during the block."""

        def watch(has_come):
            # On a thread, since the moment is over before the busy event loop would see it.
            while not is_over.wait(0.001):
                if has_come():
                    process.kill()
                    return True
            return False

        async def kill_and_restart(has_come):
            try:
                if await asyncio.to_thread(watch, has_come):
                    await self._harness.exit_code()
                    await self._start_harness()
                    history.events[event] += 1
            finally:
                self._killing.release()

        is_over = threading.Event()
        await self._killing.acquire()
        process = psutil.Process(self._harness.process.pid)
        async with asyncio.TaskGroup() as group:
            group.create_task(kill_and_restart(moment()))
            try:
                yield
            finally:
                is_over.set()

    def collect(self, history):
        """Runs the check anew on each commit that has landed since the last batch."""
        git(self._clone, "fetch")
        new = f"{self._checked_up_to}..origin/main"
        for line in git(self._clone, "log", "--first-parent", "--format=%H %s", new).splitlines():
            commit, *_, task = line.split()
            git(self._clone, "checkout", commit)
            passes = subprocess.run(["bash", "-c", CHECK], cwd=self._clone).returncode == 0
            history.commits.append(Commit(commit, task.strip('"'), passes))
        self._checked_up_to = rev(self._clone, "origin/main")
        history.uncommitted = git(self._project, "status", "--short")


def _changes(read):
    first = read()
    return lambda: read() != first
