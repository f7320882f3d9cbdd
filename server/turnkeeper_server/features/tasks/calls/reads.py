"""The calls that read tasks and schedules."""

from itertools import islice

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.tasks import (
    ExecutionPage,
    SchedulePreview,
    TaskDetail,
    TaskGet,
    TaskList,
    TaskPage,
    TaskRuns,
    Times,
)
from turnkeeper_protocol.wire import Empty, NoParams, encode, timestamp
from turnkeeper_server.api import paging
from turnkeeper_server.api.router import Call, Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.store.queries import NEWEST
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.calls.changes import visible_task
from turnkeeper_server.features.tasks.rules.terms import checked_cron, checked_zone, moment_of
from turnkeeper_server.features.tasks.service.fanout import TaskFanout, describe
from turnkeeper_server.features.tasks.store import queries as task_queries

_RUNS_IN_DETAIL = 100


class TaskReads:
    def __init__(self, committer: Committer, fanout: TaskFanout, zone: str) -> None:
        self._committer = committer
        self._database = committer.database
        self._fanout = fanout
        self._zone = zone

    def add_routes(self, router: Router) -> None:
        read = self._committer.read
        router.reads(methods.TASK_GET, lambda call, p: read(lambda tx: _get(tx, call, p)))
        router.reads(methods.TASK_LIST, lambda call, p: read(lambda tx: _list(tx, call, p)))
        router.reads(methods.TASK_RUNS, self._runs)
        router.reads(methods.TASK_SUBSCRIBE, self._subscribe)
        router.reads(methods.SCHEDULE_PREVIEW, self._preview)

    async def _runs(self, call: Call, params: TaskRuns) -> ExecutionPage:
        task = await self._committer.read(lambda tx: visible_task(tx, call.caller, params.key))
        after = paging.position_of(params.cursor)
        runs = await self._database.read(task_queries.run_page, task.id, after, params.limit)
        cursor = paging.next_cursor([(run.started_at, run.id) for run in runs], params.limit)
        return ExecutionPage([views.execution(run) for run in runs], cursor)

    async def _subscribe(self, call: Call, _: NoParams) -> Empty:
        self._fanout.subscribe(call.remote, call.caller.reader)
        return Empty()

    async def _preview(self, _: Call, params: SchedulePreview) -> Times:
        zone = checked_zone(params.timezone or self._zone)
        now = self._committer.clock.now()
        after = now if params.after is None else moment_of("after", params.after, zone)
        times = checked_cron("cron", params.cron).times_after(after, zone)
        return Times([timestamp(each) for each in islice(times, params.count)])


async def _get(tx: Transaction, call: Call, params: TaskGet) -> TaskDetail:
    task = await visible_task(tx, call.caller, params.key)
    [info] = await describe(tx, [task])
    info.body = await tx.tasks.body(task.id)
    runs = await tx.database.read(task_queries.run_page, task.id, NEWEST, _RUNS_IN_DETAIL)
    info.executions = tuple(views.execution(run) for run in reversed(runs))
    if run_id := params.execution_id or (task.recent[-1].id if task.recent else None):
        found = await tx.database.read(task_queries.run_with_reports, run_id.lower())
        if found is None or found[0].task_id != task.id:
            raise refusal(Reason.NOT_FOUND, f"the task {task.key!r} has no run {run_id!r}")
        info.reports = found[1]
    return TaskDetail(info)


async def _list(tx: Transaction, call: Call, params: TaskList) -> TaskPage:
    after = paging.position_of(params.cursor)
    tasks = await tx.database.read(task_queries.task_page, call.caller.reader, params, after)
    total = await tx.database.read(task_queries.task_count, call.caller.reader, params)
    page = TaskPage((await tx.tasks.board()).book.revision, [], total)
    room, limit = LIMITS.page_bytes, params.limit
    for task, info in zip(tasks, await describe(tx, tasks), strict=True):
        info.body = await tx.tasks.body(task.id) if params.bodies else None
        if (room := room - len(encode(info))) < 0 and page.tasks:
            limit = len(page.tasks)
            break
        page.tasks.append(info)
    page.next_cursor = paging.next_cursor([(t.created_at, t.id) for t in tasks[:limit]], limit)
    return page
