"""Knows whether the disk is full, and notices when it no longer is."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.limits import MIB
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.commit_log import CommitLog

logger = logging.getLogger(__name__)

DISK_FULL = "the server's disk is full. Free some room on it, or delete sessions"

_ENOUGH_BYTES = 2 * MIB
_LOOK_EVERY_S = 1


class Disk:
    def __init__(self, commit_log: CommitLog) -> None:
        self.on_room_again: list[Callable[[], object]] = []
        self._commit_log = commit_log
        self._full = asyncio.Event()

    @property
    def is_full(self) -> bool:
        return self._full.is_set()

    def note_full(self) -> None:
        if not self.is_full:
            logger.error("%s", DISK_FULL)
            self._full.set()

    async def look(self) -> None:
        """Another program may have filled it since the last commit."""
        if await self._commit_log.spare_bytes() < 0:
            self.note_full()

    async def watch(self) -> NoReturn:
        while True:
            await self._full.wait()
            await asyncio.sleep(_LOOK_EVERY_S)
            with suppress(StorageError):
                if await self._commit_log.spare_bytes() >= _ENOUGH_BYTES:
                    logger.warning("the disk has room again")
                    self._full.clear()
                    for callback in self.on_room_again:
                        callback()


def disk_full() -> RpcError:
    return refusal(Reason.UNAVAILABLE, f"{DISK_FULL}. Then try again under the same id")
