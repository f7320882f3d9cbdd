"""Keeps turns out of a folder while something else changes its files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio


class FolderBusy(Exception):
    """Something else is at work in the folder."""


def overlap(one: Path, other: Path) -> bool:
    """Whether they are the same folder, or one is inside the other."""
    return one.is_relative_to(other) or other.is_relative_to(one)


@dataclass(eq=False)
class _Hold:
    folder: Path
    exclusive: bool
    released: anyio.Event = field(default_factory=anyio.Event)


class FolderLocks:
    """A readers-writer lock for each folder, which also covers the folders above and inside it.

    Turns and checks share a folder. An undo, a commit or a landing has it alone. The lock isn't
    reentrant, and a waiting writer doesn't hold up new readers.
    """

    def __init__(self) -> None:
        self._holds: set[_Hold] = set()
        # How often a folder has been held alone, and so may have been changed.
        self.writes = 0

    @asynccontextmanager
    async def hold(
        self, folder: Path, *, exclusive: bool, wait: bool = True
    ) -> AsyncIterator[None]:
        """Without `wait`, this raises `FolderBusy` if a turn or a check is in the way."""
        hold = _Hold(Path(await anyio.Path(folder).resolve()), exclusive)
        while other := self._in_the_way(hold):
            if not (wait or other.exclusive):
                raise FolderBusy(f"a turn or a check is running in {other.folder}")
            await other.released.wait()
        self._holds.add(hold)
        try:
            yield
        finally:
            self._holds.remove(hold)
            self.writes += exclusive
            hold.released.set()

    def _in_the_way(self, hold: _Hold) -> _Hold | None:
        rivals = (each for each in self._holds if hold.exclusive or each.exclusive)
        return next((each for each in rivals if overlap(each.folder, hold.folder)), None)
