"""What the harness remembers about worktrees and their jobs, where no agent can reach it."""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

import anyio
import msgspec
from msgspec import Struct

from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import (
    DiscardJob,
    InFolder,
    Job,
    LandJob,
    PruneJob,
    PublishJob,
    Worktree,
)

T = TypeVar("T", bound=Struct)
Decision = LandJob | PublishJob | DiscardJob | PruneJob

_LOCK_POLL_S = 0.05


class WorktreeRecord(Struct):
    """What git doesn't know about a worktree."""

    worktree: Worktree
    is_complete: bool = True
    """False until it has all its files. Until then no agent has worked in it."""
    included: list[str] = []
    """The files that were copied in, from the worktree's top. They are never committed."""
    had_conflict: bool = False
    """Whether conflict markers were ever left in it."""
    earlier_work: str | None = None
    """The commit that it really started from, if the work of earlier tasks was merged in."""


class SessionRecord(Struct):
    """Where a session's latest worktree is, so that it can be pruned once the session is gone."""

    place: InFolder
    is_deleted: bool = False
    """Servers may share the folder, so a session that one doesn't know may still be at work."""


class Move(Struct):
    """A branch that is about to move, and the checkout whose files follow it, if there is one."""

    ref: str
    old: str
    new: str
    top: str | None = None
    git_dir: str | None = None


class JournalEntry(Struct):
    """How far a job has come that must happen at most once. Each step is written before it."""

    job: Decision
    root: str
    """The workspace's folder, which the configuration may no longer name after a restart."""
    has_check_folder: bool = False
    move: Move | None = None
    has_moved: bool = False
    result: JobResult | None = None
    """The answer. While there is a `move`, it holds only if the branch did move."""
    work: str | None = None
    """The commit that was landed, discarded or pruned, until its worktree has been removed."""
    is_removing: bool = False
    """True once the worktree's folder or its branch may be gone."""
    set_aside: str | None = None
    """Where a discarded worktree goes that holds more than could be committed."""


def key_of(job: Job) -> str:
    """It is safe as a file's name, whatever the job's id holds."""
    return hashlib.sha256(job.job_id.encode()).hexdigest()[:32]


class Records(Generic[T]):
    """A folder with one JSON file for each key. A write is all or nothing, and is on disk."""

    def __init__(self, folder: Path, kind: type[T]) -> None:
        self._folder = folder
        self._kind = kind

    async def get(self, key: str) -> T | None:
        try:
            text = await anyio.Path(self._file(key)).read_text()
        except FileNotFoundError:
            return None
        # Not msgspec's JSON, which refuses the names of files that aren't UTF-8.
        return msgspec.convert(json.loads(text), self._kind)

    async def put(self, key: str, record: T) -> None:
        await anyio.to_thread.run_sync(self._write, key, json.dumps(msgspec.to_builtins(record)))

    async def delete(self, key: str) -> None:
        await anyio.Path(self._file(key)).unlink(missing_ok=True)

    async def keys(self) -> list[str]:
        return [each.stem async for each in anyio.Path(self._folder).glob("*.json")]

    async def expire(self, seconds: float) -> None:
        await anyio.to_thread.run_sync(self._delete_before, time.time() - seconds)

    @asynccontextmanager
    async def claimed(self, key: str, *, wait: bool) -> AsyncIterator[bool]:
        """Whether we have the key to ourselves. Harnesses on one machine may share the folder."""
        await anyio.to_thread.run_sync(self._make_folder)
        file = self._file(key).with_suffix(".claim")
        with file.open("w") as claim:
            while not (is_ours := _try_lock(claim.fileno())) and wait:
                await anyio.sleep(_LOCK_POLL_S)
            yield is_ours

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def _make_folder(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _write(self, key: str, text: str) -> None:
        self._make_folder()
        draft = self._file(key).with_suffix(".draft")
        with draft.open("w") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._file(key))
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _delete_before(self, moment: float) -> None:
        for file in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < moment:
                    file.unlink()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
