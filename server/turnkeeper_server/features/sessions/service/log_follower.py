"""Brings what is made from the logs up to date, when the server is quiet or someone needs it."""

import asyncio
import logging
import random
from collections import OrderedDict
from contextlib import suppress
from typing import NoReturn

from turnkeeper_server.db.errors import Conflict, DiskFull, StorageError
from turnkeeper_server.engine.clock import sleep
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.engine.pacing import Lane

logger = logging.getLogger(__name__)

_QUIET_MS = 2000
_LONGEST_DELAY_MS = 60_000
_AFTER_A_FAILURE_MS = 5000
_CALLER_WAITS_S = 2
_STEPS_IN_A_ROW = 10


class LogFollower:
    """No commit writes anything for it. At a start it asks the database what it has missed."""

    def __init__(self, committer: Committer, work: str) -> None:
        self._committer = committer
        self._work = work
        # Sessions in the order in which they changed.
        self._behind: dict[str, None] = {}
        self._must_ask = True
        self._changed = asyncio.Event()
        self._wake = asyncio.Event()
        self._is_wanted = False
        # Set when all that had changed before its round began is done.
        self._next_round = asyncio.Event()
        self._is_at_work = False
        committer.notices.on(NoticesMissed, self._ask_again)

    async def sessions_behind(self) -> list[str]:
        """All that the database knows to have work left, in the order in which to do it."""
        raise NotImplementedError

    async def step(self, session_id: str, lane: Lane) -> bool:
        """Do a little of a session's work. Return whether there may be more."""
        raise NotImplementedError

    async def catch_up(self) -> bool:
        """Return whether it has caught up, which a caller waits only so long for."""
        if not (self._behind or self._must_ask or self._is_at_work):
            return True
        if self._committer.disk.is_full:
            return False
        done = self._next_round
        self._changed.set()
        self._is_wanted = True
        self._wake.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), _CALLER_WAITS_S)
        return done.is_set()

    async def run(self) -> NoReturn:
        self._changed.set()
        while True:
            await self._changed.wait()
            await self._wait_until_quiet_or_wanted()
            done, self._next_round, self._is_at_work = self._next_round, asyncio.Event(), True
            try:
                await self._round()
                done.set()
            except StorageError as error:
                logger.warning("%s is put off: %s", self._work, error)
                await sleep(self._committer.clock, _AFTER_A_FAILURE_MS)
                self._ask_again()
            self._is_at_work = False

    def note(self, session_id: str) -> None:
        self._behind[session_id] = None
        self._changed.set()

    def _ask_again(self, *_: object) -> None:
        self._must_ask = True
        self._changed.set()

    async def _wait_until_quiet_or_wanted(self) -> None:
        for _ in range(_LONGEST_DELAY_MS // _QUIET_MS):
            self._changed.clear()
            await sleep(self._committer.clock, _QUIET_MS, or_until=self._wake)
            if self._is_wanted or not self._changed.is_set():
                break
        self._is_wanted = False

    async def _round(self) -> None:
        behind, self._behind = OrderedDict(self._behind), {}
        if self._must_ask:
            self._must_ask = False
            behind = OrderedDict.fromkeys(await self.sessions_behind())
        async with (lane := self._committer.pacer.lane("", self._work)):
            while behind:
                session_id, _ = behind.popitem(last=False)
                if not await self._follow(session_id, lane):
                    # It may grow faster than it is followed, so all the others go first.
                    behind.update(self._behind)
                    self._behind = {}
                    behind[session_id] = None
                    behind.move_to_end(session_id)

    async def _follow(self, session_id: str, lane: Lane) -> bool:
        """Return whether a few steps were enough to catch up with the session."""
        disk = self._committer.disk
        for _ in range(_STEPS_IN_A_ROW):
            await disk.look()
            if disk.is_full:
                raise DiskFull("the disk is full")
            await lane.pace()
            try:
                if not await self.step(session_id, lane):
                    return True
            except Conflict:
                # Another node is at it, and may finish meanwhile.
                await asyncio.sleep(random.uniform(0, 0.2))
        return False
