"""Runs git and file operations in a job's sandbox, which is started only once for all of them."""

import json
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar, TypeVarTuple, cast

import anyio
from anyio.abc import ByteSendStream
from anyio.streams.buffered import BufferedByteReceiveStream

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.processes.supervised import supervised
from turnkeeper_harness.sandbox.probe import system_program
from turnkeeper_harness.worktrees import worker
from turnkeeper_harness.worktrees.worker import commands, files
from turnkeeper_protocol.limits import MIB

A = TypeVarTuple("A")
R = TypeVar("R")

WORKER = (sys.executable, "-P", "-m", worker.__name__)

_OUTPUT_BYTES = 128 * MIB
_SETTINGS = (
    # Nothing runs that isn't needed for the files' content, and nothing stays behind.
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "commit.gpgSign=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    # No edit is overlooked.
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.checkStat=default",
    # A commit is on disk before the files that it holds are removed.
    "core.fsync=committed,reference",
    "core.safecrlf=false",
)
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_EDITOR": "true",
    "GIT_OPTIONAL_LOCKS": "0",
    # With a replacement, the commit that is checked could differ from the one that lands.
    "GIT_NO_REPLACE_OBJECTS": "1",
}


class Worker:
    """Our end of the program in `worker/`. It is of no more use once a call is cut off."""

    def __init__(self, requests: ByteSendStream, replies: BufferedByteReceiveStream) -> None:
        self._requests = requests
        self._replies = replies
        self._in_step = True

    async def call(self, function: Callable[[*A], R], *arguments: *A) -> R:
        """Call a function of `worker/` there. Arguments and result travel as JSON."""
        if not self._in_step:
            raise GitError("an earlier git command was cut off")
        request = json.dumps([function.__module__, function.__name__, arguments])
        self._in_step = False
        try:
            await self._requests.send(f"{request}\n".encode())
            reply = json.loads(await self._replies.receive_until(b"\n", 6 * _OUTPUT_BYTES))
        except (anyio.IncompleteRead, anyio.BrokenResourceError):
            raise GitError("the process that runs git ended unexpectedly") from None
        self._in_step = True
        if "error" in reply:
            raise GitError(reply["error"])
        return cast("R", reply["result"])

    @asynccontextmanager
    async def locked(self, file: Path) -> AsyncIterator[None]:
        """A lock among all processes on this machine, which no crash can leave behind."""
        await self.call(commands.lock, str(file))
        try:
            yield
        finally:
            if self._in_step:
                await self.call(commands.unlock, str(file))


@asynccontextmanager
async def start_worker(launcher: Launcher) -> AsyncIterator[Worker]:
    async with supervised(launcher, WORKER, {}, interactive=True) as (process, output):
        assert process.stdin
        yield Worker(process.stdin, BufferedByteReceiveStream(output))


class Ran(NamedTuple):
    """How a git command ended."""

    code: int
    output: str
    errors: str


@dataclass(frozen=True)
class Git:
    """Runs git in one folder. Text is decoded as file names are, so every byte survives."""

    worker: Worker
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def git_dir(self) -> Path:
        """As it was given to `at`."""
        return Path(self.env["GIT_DIR"])

    def at(self, folder: Path, git_dir: Path | None = None) -> "Git":
        """With `git_dir`, it doesn't matter what the folder's `.git` says."""
        env = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(folder)} if git_dir else {}
        return Git(self.worker, folder, env)

    def using(self, **env: str | Path) -> "Git":
        return replace(self, env={**self.env, **{name: str(each) for name, each in env.items()}})

    def configured(self, settings: Mapping[str, str]) -> "Git":
        """Unlike `-c`, this takes any key, even one with an equals sign."""
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.using(**env)

    async def attempt(self, *args: str, stdin: str = "", limit: int = _OUTPUT_BYTES) -> Ran:
        if not (program := system_program("git")):
            raise GitError("worktrees need git, which isn't installed")
        command = [program, *(word for each in _SETTINGS for word in ("-c", each)), *args]
        env = {**_ENVIRONMENT, **self.env}
        return Ran(
            *await self.worker.call(commands.run, command, str(self.folder), env, stdin, limit)
        )

    async def run(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> Ran:
        ran = _checked(await self.attempt(*args, stdin=stdin), args, ok)
        if len(ran.output) >= _OUTPUT_BYTES:
            raise GitError(f"git {args[0]} gives more than {_OUTPUT_BYTES // MIB} MiB")
        return ran

    async def text(self, *args: str, stdin: str = "") -> str:
        return (await self.run(*args, stdin=stdin)).output.removesuffix("\n")

    async def fields(self, *args: str, stdin: str = "") -> list[str]:
        """For a command that ends each field with NUL."""
        return (await self.run(*args, stdin=stdin)).output.split("\0")[:-1]

    async def merge(self, *args: str, ok: tuple[int, ...] = (0,)) -> None:
        """Merge into the checkout, and leave the stash and ignored files alone."""
        careful = ("--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-edit")
        await self.run("merge", "-q", *careful, *args, ok=ok)

    async def with_copy_of_index(self, copy: Path) -> "Git":
        if await anyio.Path(index := self.git_dir / "index").exists():
            await self.worker.call(files.copy, str(index), str(copy))
        git = self.using(GIT_INDEX_FILE=copy)
        # A file that is there counts, even if it is marked as outside a sparse checkout.
        skipped = [each[2:] for each in await git.fields("ls-files", "-z", "-t") if each[0] == "S"]
        if there := skipped and await self.worker.call(
            files.larger_than, -1, str(self.folder), skipped
        ):
            unmark = ("update-index", "--no-skip-worktree", "-z", "--stdin")
            await git.run(*unmark, stdin=nul_ended(there))
        # This also finds changes in files that are marked as assumed unchanged.
        refresh = ("-q", "--unmerged", "--ignore-submodules", "--really-refresh")
        await git.run("update-index", *refresh, ok=(0, 1))
        return git

    async def __call__(self, *args: str, limit: int) -> bytes:
        """This makes it a `RunGit`."""
        return os.fsencode(_checked(await self.attempt(*args, limit=limit), args, (0,)).output)


async def is_rebasing(git: Git) -> bool:
    names = ("rebase-merge", "rebase-apply/rebasing")
    return any([await anyio.Path(git.git_dir / each).exists() for each in names])


def nul_ended(fields: Iterable[str]) -> str:
    return "".join(f"{each}\0" for each in fields)


def _checked(ran: Ran, args: tuple[str, ...], ok: tuple[int, ...]) -> Ran:
    if ran.code not in ok:
        name = next(each for each in args if not each.startswith("-") and "=" not in each)
        raise GitError(f"git {name} failed: {ran.errors or f'status {ran.code}'}")
    return ran
