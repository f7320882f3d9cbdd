"""The folder that holds the checkpoints, which several harness processes may share."""

import fcntl
import os
import shutil
import tempfile
import threading
import time
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import anyio
from anyio.from_thread import check_cancelled

from turnkeeper_harness.changes.files import closing

_FOLDER_LOCKS = 4096
_RETRY_S = 0.005


class PrivateFolder:
    """Locks, and room for temporary files, where no agent can reach them.

    Each process has a directory of its own here, and holds a lock on it for as long as it lives.
    That is how the others tell work that is under way from work that was cut off.
    """

    def __init__(self, scratch: Path) -> None:
        self.path = scratch / "checkpoints"
        self.process_id = uuid4().hex
        self._processes = self.path / "processes"
        self._held: int | None = None
        self._claiming = threading.Lock()

    def to_hide(self) -> list[Path]:
        """A sandbox can hide only what exists, so this makes the folder if it can."""
        with suppress(OSError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
        return [self.path]

    def claim(self) -> Path:
        """This process's own directory."""
        own = self._processes / self.process_id
        with self._claiming:
            if self._held is None:
                for each in (self.path.parent, self.path, self._processes, self.path / "locks"):
                    each.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.chmod(0o700)
                with self.lock("processes"):
                    own.mkdir(exist_ok=True)
                    self._held = os.open(own, os.O_RDONLY)
                    fcntl.flock(self._held, fcntl.LOCK_EX)
        return own

    def release(self) -> None:
        if self._held is not None:
            os.close(self._held)
        self._held, self.process_id = None, uuid4().hex

    def is_alive(self, process_id: str) -> bool:
        try:
            with closing(os.open(self._processes / process_id, os.O_RDONLY)) as descriptor:
                return not _try_lock(descriptor, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def remove_leftovers(self) -> None:
        """What processes that have ended left behind, such as the copy for a second check."""
        with self.lock("processes"):
            ended = [each for each in self._processes.iterdir() if not self.is_alive(each.name)]
        for each in ended:
            remove_tree(each)

    @asynccontextmanager
    async def temporary_folder(self) -> AsyncIterator[Path]:
        place = await anyio.to_thread.run_sync(lambda: Path(tempfile.mkdtemp(dir=self.claim())))
        try:
            yield place
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(remove_tree, place)

    def folder_lock(self, folder: Path) -> AbstractContextManager[None]:
        """Only one checkpoint of a folder is taken at a time."""
        return self.lock(str(zlib.crc32(bytes(folder)) % _FOLDER_LOCKS))

    @contextmanager
    def lock(self, name: str, *, exclusive: bool = True) -> Iterator[None]:
        """Among all threads and processes. No crash can leave it behind."""
        kind = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
        flags = os.O_RDWR | os.O_CREAT
        with closing(os.open(f"{self.path}/locks/{name}", flags, 0o600)) as descriptor:
            # A blocking call couldn't be cancelled.
            while not _try_lock(descriptor, kind):
                pause()
            yield


def pause() -> None:
    """Wait a moment in a worker thread, unless its task has been cancelled."""
    check_cancelled()
    time.sleep(_RETRY_S)


def remove_tree(folder: Path) -> None:
    """Also if a check has left directories in it that can't be written to."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, directories, _ in os.walk(folder):
        for each in (Path(parent, name) for name in directories):
            if not each.is_symlink():
                with suppress(OSError):
                    each.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
