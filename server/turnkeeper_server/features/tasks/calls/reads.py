"""The calls that read tasks and schedules."""

import asyncio
from collections.abc import Iterable
from functools import partial
from itertools import accumulate, islice

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.tasks import (
    ExecutionPage,
    SchedulePreview,
    TaskAwait,
    TaskDetail,
    TaskGet,
    TaskInfo,
    TaskList,
    TaskPage,
    TaskRuns,
    Times,
)
from turnkeeper_protocol.wire import Empty, NoParams, encode, timestamp
from turnkeeper_server.api import paging
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.moments import moment_of
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.clock import sleep_until
from turnkeeper_server.engine.committer import Committer, storage_unavailable
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.calls.access_check import visible
from turnkeeper_server.features.tasks.model import Task, TaskSettings
from turnkeeper_server.features.tasks.rules.terms import (
    checked_cron,
    checked_zone,
    config_of,
    terms_of,
)
from turnkeeper_server.features.tasks.service.fanout import TaskFanout, why_waiting
from turnkeeper_server.features.tasks.store import queries

_RUNS_IN_DETAIL = 100
_TASKS_A_PIECE = 100


class TaskReads:
    """They go to the database directly, so that no commit waits for their queries."""

    def __init__(self, committer: Committer, fanout: TaskFanout, zone: str) -> None:
        self._committer = committer
        self._database = committer.database
        self._fanout = fanout
        self._zone = zone

    def add_routes(self, router: Router) -> None:
        router.reads(methods.TASK_GET, self._get)
        router.reads(methods.TASK_WAIT, self._wait)
        router.reads(methods.TASK_LIST, self._list)
        router.reads(methods.TASK_RUNS, self._runs)
        router.reads(methods.TASK_SUBSCRIBE, self._subscribe)
        router.reads(methods.SCHEDULE_PREVIEW, self._preview)

    async def _get(self, call: Call, params: TaskGet) -> TaskDetail:
        found = await self._database.read_snapshot(queries.task_in_full, params, _RUNS_IN_DETAIL)
        task = visible(call.caller, params.key, found.task if found else None)
        assert found
        if params.execution_id and not found.has_the_run:
            message = f"the task {task.key!r} has no run {params.execution_id!r}"
            raise refusal(Reason.NOT_FOUND, message)
        [info] = await self._describe(call.caller, [task], found.settings)
        info.body, info.reports = found.body, found.reports
        info.executions = tuple(views.execution(run) for run in reversed(found.runs))
        return TaskDetail(info, views.fields_shown_at(info.level, task), task.version)

    async def _wait(self, call: Call, params: TaskAwait) -> TaskDetail | Later[TaskDetail]:
        first = await self._get(call, TaskGet(params.key))
        if first.task.has_ended or params.timeout_ms == 0:
            return first
        until = params.timeout_ms and self._committer.clock.now() + params.timeout_ms
        return asyncio.ensure_future(
            self._once_ended(call, params.key, first.task.created_at, until)
        )

    async def _once_ended(
        self, call: Call, key: str, created_at: str, until: int | None
    ) -> TaskDetail:
        clock = self._committer.clock

        async def answer() -> TaskDetail | None:
            try:
                detail = await self._get(call, TaskGet(key))
            except StorageError:
                raise storage_unavailable() from None
            if detail.task.created_at != created_at:
                message = f"the task {key!r} was deleted, and another has its key"
                raise refusal(Reason.NOT_FOUND, message, key=key)
            is_time_up = until is not None and clock.now() >= until
            return detail if detail.task.has_ended or is_time_up else None

        with self._fanout.changes_of(key) as changed:
            while not (detail := await answer()):
                await sleep_until(clock, until, or_until=changed)
        return detail

    async def _list(self, call: Call, params: TaskList) -> TaskPage:
        read, after = self._database.read_snapshot, paging.position_of(params.cursor)
        settings, tasks, total, bodies = await read(
            queries.task_page, call.caller.reader, params, after
        )
        infos: list[TaskInfo] = []
        for start in range(0, len(tasks), _TASKS_A_PIECE):
            await call.pace()
            infos += await self._describe(call.caller, tasks[start:][:_TASKS_A_PIECE], settings)
        for task, info in zip(tasks, infos, strict=True):
            info.body = bodies.get(task.id)
        limit = _page_length(infos, params.limit)
        page = TaskPage(settings.revision, infos[:limit], total)
        page.next_cursor = paging.next_cursor([(t.created_at, t.id) for t in tasks[:limit]], limit)
        return page

    async def _describe(
        self, caller: Identity, tasks: list[Task], settings: TaskSettings
    ) -> list[TaskInfo]:
        """Only why a due task waits has to come from the committer's memory."""
        due = [task for task in tasks if task.due_at is not None]
        waits = await self._committer.read(partial(why_waiting, due)) if due else {}
        config = config_of(settings.config)
        return [
            views.shown_at(
                task.level_of(caller) or "view",
                views.task_info(task, terms_of(task, config), waits.get(task.id)),
            )
            for task in tasks
        ]

    async def _runs(self, call: Call, params: TaskRuns) -> ExecutionPage:
        task = visible(call.caller, params.key, await self._database.read(queries.task, params.key))
        after = paging.position_of(params.cursor)
        runs = await self._database.read(queries.run_page, task.id, after, params.limit)
        executions = [views.execution(run) for run in runs]
        limit = _page_length(executions, params.limit)
        cursor = paging.next_cursor([(run.started_at, run.id) for run in runs[:limit]], limit)
        return ExecutionPage(executions[:limit], cursor)

    async def _subscribe(self, call: Call, _: NoParams) -> Empty:
        self._fanout.subscribe(call.remote, call.caller.reader)
        return Empty()

    async def _preview(self, call: Call, params: SchedulePreview) -> Times:
        zone = checked_zone(params.timezone or self._zone)
        now = self._committer.clock.now()
        after = now if params.after is None else moment_of("after", params.after, zone)
        times = checked_cron("cron", params.cron).times_after(after, zone)
        found = []
        for moment in islice(times, params.count):
            found.append(timestamp(moment))
            await call.pace()
        return Times(found)


def _page_length(items: Iterable[object], limit: int) -> int:
    """Less than `limit` if they would overfill a page, which always takes one."""
    sizes = accumulate(len(encode(each)) for each in items)
    return next((max(at, 1) for at, size in enumerate(sizes) if size > LIMITS.page_bytes), limit)
