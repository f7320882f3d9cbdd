"""Sleeps until the next task is due, and keeps every task's due times true."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NoReturn

from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.tasks import TaskTerms
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.clock import sleep, sleep_until
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice, NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.tasks.model import Task
from turnkeeper_server.features.tasks.rules import timetable
from turnkeeper_server.features.tasks.rules.terms import terms_of
from turnkeeper_server.features.tasks.service import dependencies
from turnkeeper_server.features.tasks.service.fanout import TaskFanout
from turnkeeper_server.features.tasks.store import queries
from turnkeeper_server.features.tasks.store.tasks import TaskStore

logger = logging.getLogger(__name__)

_CLOCK_WATCH_MS = 15_000
_TASKS_A_WAKE = 25
_AFTER_A_FAILURE_MS = 1000


class TaskAlarm(Notice, frozen=True):
    """A task needs the scheduler at this time, which may be before its next alarm."""

    when: int


class Scheduler:
    """Every change to a task goes through `change`, which keeps its due times true."""

    def __init__(self, committer: Committer, fanout: TaskFanout, awake_since: int) -> None:
        self._committer = committer
        self._fanout = fanout
        self._awake_since = awake_since
        self._next_wake: int | None = None
        self._woken = asyncio.Event()
        self.on_due: Callable[[Transaction], None] = lambda _: None
        committer.notices.on(TaskAlarm, self._wake_by)
        committer.notices.on(NoticesMissed, lambda _: self._woken.set())

    async def change(
        self,
        tx: Transaction,
        task: Task,
        rule: Callable[[Task, TaskTerms], None],
        *,
        always: bool = False,
    ) -> bool:
        """Apply a rule of the timetable to a copy, and return whether that changed anything."""
        changed, terms = copy(task), terms_of(task, (await tx[TaskStore].queue()).config)
        rule(changed, terms)
        timetable.advance(changed, terms, tx.now, self._awake_since)
        changed.waits_for = await dependencies.waits_for(tx, changed)
        if not always and changed == task:
            return False
        await self._fanout.save(tx, changed)
        if changed.wake_at is not None:
            tx.announce(TaskAlarm(changed.wake_at))
        if changed.due_at is not None:
            self.on_due(tx)
        await self.tell_dependents(tx, task.key)
        return True

    async def tell_dependents(self, tx: Transaction, key: str) -> None:
        """The due tasks that come after this one look at it again."""

        async def look_again(dependent: str) -> None:
            if task := await tx[TaskStore].get(dependent):
                await self.change(tx, task, lambda *_: None)

        for dependent in (await tx[TaskStore].queue()).due_after(key):
            tx.follow_up(partial(look_again, dependent))

    async def watch_the_clock(self) -> NoReturn:
        """No alarm rings when the clock goes back, so look now and then."""
        while True:
            with suppress(RpcError):
                while await self._committer.submit(self._set_back):
                    pass
            await sleep(self._committer.clock, _CLOCK_WATCH_MS)

    async def _set_back(self, tx: Transaction) -> bool:
        tasks = await tx[TaskStore].from_the_future(tx.now + _CLOCK_WATCH_MS, _TASKS_A_WAKE)
        for task in tasks:
            await self.change(
                tx, task, lambda copy, _: timetable.set_back(copy, tx.now), always=True
            )
        return len(tasks) == _TASKS_A_WAKE

    async def run(self) -> NoReturn:
        """One alarm serves all tasks. It is set for the earliest, which an index finds."""
        clock = self._committer.clock
        while True:
            self._next_wake = None
            try:
                when = await self._committer.database.read(queries.next_wake)
                if when is not None and when <= clock.now():
                    await self._committer.submit(self._wake_those_due)
                    continue
            except (RpcError, StorageError) as error:
                logger.error("the scheduler will try again: %s", error)
                when = clock.now() + _AFTER_A_FAILURE_MS
            self._next_wake = when
            await sleep_until(clock, when, or_until=self._woken)

    def _wake_by(self, alarm: TaskAlarm) -> None:
        if self._next_wake is None or alarm.when < self._next_wake:
            self._woken.set()

    async def _wake_those_due(self, tx: Transaction) -> None:
        for task in await tx[TaskStore].to_wake(tx.now, _TASKS_A_WAKE):
            await self.change(tx, task, lambda *_: None)
