"""Tasks with checks: most run once, and a few run every minute for as long as their batch lasts."""

import asyncio
import math
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from tests.torture.history import TASK_AGENT, Task
from tests.torture.queue_load import SETTLING_SECONDS
from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import TaskAwait, TaskCreate, TaskGet, TaskKey, TaskRuns
from turnkeeper_protocol.wire import SessionParams

RECURRING_TASKS = 4
# The recording harness takes a check for its chance of passing.
CHECKS = ("1", "0.5", "0.5", "0")


class TaskLoad:
    """One batch's tasks. `numbers` counts on from batch to batch, to keep their keys apart."""

    def __init__(self, client, history, harnesses, numbers, rng):
        self._client, self._history, self._harnesses = client, history, harnesses
        self._numbers, self._rng = numbers, rng

    async def add(self, task, **fields):
        key = f"task{next(self._numbers)}"
        await self._client.call(methods.TASK_CREATE, TaskCreate(key, key, **fields))
        self._history.tasks[key] = task
        return key

    async def add_recurring(self):
        for _ in range(RECURRING_TASKS):
            await self._add_recorded(Task(recurs=True), cron="* * * * *")

    async def add_one_off(self):
        soon = datetime.now(UTC) + timedelta(seconds=self._rng.uniform(-1, 1))
        await self._add_recorded(Task(), schedule=soon.isoformat(timespec="milliseconds"))

    async def _add_recorded(self, task, **timing):
        await self.add(
            task,
            harness=self._rng.choice(self._harnesses),
            agent_preset=TASK_AGENT,
            check=CHECKS[len(self._history.tasks) % len(CHECKS)],
            max_goal_rounds=3,
            **timing,
        )

    async def wait(self, key):
        await self._client.call(methods.TASK_WAIT, TaskAwait(key))

    async def collect(self):
        # A run that never ends is the checker's to report.
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLING_SECONDS):
                # The recurring ones come last, so that they see as many minutes as they can.
                for key, task in reversed(self._history.tasks.items()):
                    await (self._end_recurring(key, task) if task.recurs else self.wait(key))
        for key, task in self._history.tasks.items():
            page = await self._client.call(methods.TASK_RUNS, TaskRuns(key))
            task.runs, task.skipped = page.executions[::-1], (await self._get(key)).skipped_count

    async def _end_recurring(self, key, task):
        """It is paused once it has caught up, so every earlier minute must be accounted for."""
        while (info := await self._get(key)).waiting or _seconds(info.next_run_at) < time.time():
            await asyncio.sleep(0.1)
        await self._client.call(methods.TASK_PAUSE, TaskKey(key))
        first_minute = math.floor(_seconds(info.created_at) / 60) + 1
        task.due_times = round(_seconds(info.next_run_at) / 60) - first_minute
        while (await self._get(key)).status == "running":
            await asyncio.sleep(0.1)

    async def _get(self, key):
        return (await self._client.call(methods.TASK_GET, TaskGet(key))).task

    async def clean_up(self):
        for key, task in self._history.tasks.items():
            await self._client.call(methods.TASK_DELETE, TaskKey(key))
            for run in task.runs:
                await self._client.call(methods.SESSION_DELETE, SessionParams(run.session_id))


def _seconds(moment):
    return datetime.fromisoformat(moment).timestamp()
