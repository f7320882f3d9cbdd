"""Runs commands, and takes locks that end with the worker."""

import fcntl
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO

# They would point git at another repository, as they do if the harness was started from a hook.
_NOT_INHERITED = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "NAMESPACE"),
        *("GLOB_PATHSPECS", "ICASE_PATHSPECS", "LITERAL_PATHSPECS", "NOGLOB_PATHSPECS"),
    )
)
_ERRORS_KEPT = 4096

_threads = ThreadPoolExecutor(2)
_locks: dict[str, int] = {}


def run(
    command: list[str], folder: str, env: dict[str, str], stdin: str, limit: int
) -> tuple[int, str, str]:
    """Return its exit code, output and errors. At `limit` bytes it is ended, with the code 0."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=inherited | env, stdin=pipe, stdout=pipe, stderr=pipe
    ) as process:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        _threads.submit(_feed, process.stdin, os.fsencode(stdin))
        errors = _threads.submit(_tail, process.stderr)
        if is_cut := len(output := process.stdout.read(limit)) == limit:
            process.terminate()
        code = process.wait()
        return 0 if is_cut else code, os.fsdecode(output), errors.result()


def lock(file: str) -> None:
    """Wait until no other process holds it."""
    _locks[file] = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    fcntl.flock(_locks[file], fcntl.LOCK_EX)


def unlock(file: str) -> None:
    os.close(_locks.pop(file))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(data)


def _tail(pipe: IO[bytes]) -> str:
    tail = b""
    while chunk := pipe.read(_ERRORS_KEPT):
        tail = (tail + chunk)[-_ERRORS_KEPT:]
    return tail.decode(errors="replace").strip()
