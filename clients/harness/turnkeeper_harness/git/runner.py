"""Runs those git commands that need no sandbox, because they run nothing of a project's."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import anyio

from turnkeeper_harness.errors import GitError
from turnkeeper_harness.sandbox.probe import system_program

LEAST_VERSION = (2, 34)

_PATIENCE_S = 60
_WITHOUT_CONFIGURATION = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
}
_FINDS_CONFIGURATION = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")


class Git:
    """The git of this machine. Making one raises `GitError` if there is none that will do."""

    def __init__(self) -> None:
        if not (program := system_program("git")):
            raise GitError("git isn't installed. Install it, and restart Turnkeeper.")
        self.program = program
        said = self._run(["--version"], Path("/"), {}, b"", (0,)).decode(errors="replace")
        found = re.search(r"(\d+)\.(\d+)\S*", said)
        if not found or (int(found[1]), int(found[2])) < LEAST_VERSION:
            least = ".".join(map(str, LEAST_VERSION))
            raise GitError(f"it takes git {least} or later, but {program} is {said.strip()}")
        self.version = found[0]

    def ask(self, git_dir: Path, work_tree: Path, *args: str, stdin: bytes = b"") -> bytes:
        """Only for `check-ignore` and `ls-files`, which read a project's configuration."""
        env = {name: os.environ[name] for name in _FINDS_CONFIGURATION if name in os.environ}
        # No transport is allowed, so that a partial clone fetches nothing.
        env |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
        settings = ["-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"]
        place = [f"--git-dir={git_dir}", f"--work-tree={work_tree}"]
        return self._run([*settings, *place, *args], work_tree, env, stdin, (0, 1))

    def _run(
        self, args: list[str], cwd: Path, env: Mapping[str, str], stdin: bytes, ok: tuple[int, ...]
    ) -> bytes:
        command = [self.program, *args]
        try:
            ran = subprocess.run(
                command, cwd=cwd, env=env, input=stdin, capture_output=True, timeout=_PATIENCE_S
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git couldn't be run: {error}") from None
        if ran.returncode not in ok:
            raise _failure(ran.stderr)
        return ran.stdout


class ScratchRepository:
    """An empty repository without any configuration, in a folder that is about to be removed.

    Git talks to us through pipes, which close if we die, and then it ends too.
    """

    def __init__(self, git: Git, folder: Path) -> None:
        self.folder = folder
        self._git = git

    def create(self) -> None:
        for each in ("objects", "refs"):
            (self.folder / each).mkdir(exist_ok=True)
        (self.folder / "HEAD").write_text("ref: refs/heads/none\n")

    def feed(self, args: Iterable[str], chunks: Iterable[bytes]) -> None:
        with suppress(BrokenPipeError), (process := self._start(args, PIPE, DEVNULL)):
            assert process.stdin
            process.stdin.writelines(chunks)
        self._check(process.wait() == 0)

    def read(self, args: Iterable[str], limit: int, highest_status: int = 0) -> tuple[int, bytes]:
        """Its exit status and its output. It is ended once it has printed `limit` bytes."""
        with self._start(args, DEVNULL, PIPE) as process:
            assert process.stdout
            if is_cut := len(output := process.stdout.read(limit)) == limit:
                process.kill()
        self._check(is_cut or 0 <= process.returncode <= highest_status)
        return process.returncode, output

    async def __call__(self, *args: str, limit: int) -> bytes:
        """This makes it a `RunGit`."""
        return (await anyio.to_thread.run_sync(self.read, args, limit))[1]

    def _start(self, args: Iterable[str], stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
        with (self.folder / "errors").open("wb") as errors:
            return subprocess.Popen(
                [self._git.program, "--bare", *args],
                cwd=self.folder,
                env=_WITHOUT_CONFIGURATION,
                stdin=stdin,
                stdout=stdout,
                stderr=errors,
            )

    def _check(self, succeeded: bool) -> None:
        if not succeeded:
            raise _failure((self.folder / "errors").read_bytes())


def _failure(said: bytes) -> GitError:
    reason = said.decode(errors="replace").strip()[-500:]
    return GitError(f"git failed: {reason or 'it gave no reason'}")
