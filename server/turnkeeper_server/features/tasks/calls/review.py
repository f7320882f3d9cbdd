"""What a person says to an ended run: `task.reply` and `task.accept`."""

from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.methods import Needs
from turnkeeper_protocol.tasks import TaskAccept, TaskReply
from turnkeeper_protocol.wire import Empty
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.rules import access
from turnkeeper_server.features.sessions.service.binding import why_run_is_unserved
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.tasks.calls.access_check import task_for, visible
from turnkeeper_server.features.tasks.model import Reply, Run, Task
from turnkeeper_server.features.tasks.rules import run_events, timetable
from turnkeeper_server.features.tasks.rules.run_editor import why_no_more_spending
from turnkeeper_server.features.tasks.rules.terms import terms_of
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.service.sharing import may_reply
from turnkeeper_server.features.tasks.store.tasks import TaskStore


class ReviewCalls:
    def __init__(self, scheduler: Scheduler, runs: RunService) -> None:
        self._scheduler = scheduler
        self._runs = runs

    def add_routes(self, router: Router) -> None:
        router.changes(methods.TASK_REPLY, self._reply)
        router.changes(methods.TASK_ACCEPT, self._accept)

    async def _reply(self, tx: Transaction, call: Call, params: TaskReply) -> Empty:
        """It takes edit access to the task, or to the run's session even if the task is hidden."""
        caller, task = call.caller, await tx[TaskStore].get(params.key)
        latest = task.recent[-1].id if task and task.recent else None
        run = await _run_of(tx, task, params.execution_id or latest)
        record = await tx[SessionStore].get(run.session_id) if run else None
        if not (task and record and access.level_of(caller, record.session)):
            task = visible(caller, params.key, task)
        run = _found(run, task, params.execution_id, "hasn't run yet")
        if not record:
            raise refusal(Reason.INVALID_STATE, "the run's session was deleted")
        if not may_reply(caller, task, record.session):
            message = "this takes edit access to the task or to the run's session"
            raise refusal(Reason.FORBIDDEN, f"{message}, and yours is view")
        if caller.role != "admin" and (why := await why_run_is_unserved(tx, record.session)):
            raise refusal(Reason.FORBIDDEN, f"the run can't go on: {why}")
        if not params.prompt.strip():
            raise refusal(Reason.EMPTY_PROMPT, "a reply can't be blank")
        check_limit("the reply", len(params.prompt.encode()), LIMITS.reply_bytes)
        timetable.require_idle(task)
        await _require_it_can_go_on(tx, task, run)
        if caller.name not in task.authors:
            task = replace(task, editors=(*task.editors, caller.name))
        said = Reply(run.id, caller.name, params.prompt)
        await self._scheduler.change(tx, task, lambda copy, _: timetable.reply(copy, said, tx.now))
        return Empty()

    async def _accept(self, tx: Transaction, call: Call, params: TaskAccept) -> Empty:
        task = await task_for(tx, call.caller, params.key, Needs.OWNER)
        runs = filter(None, (*reversed(task.recent), task.older_failure))
        in_review = next((each.id for each in runs if each.result == "review"), None)
        run = await _run_of(tx, task, params.execution_id or in_review)
        run = _found(run, task, params.execution_id, "has no run in review")
        if run.result != "review":
            message = f"that run is {run.result or 'running'}, and not in review"
            raise refusal(Reason.INVALID_STATE, message, status=task.status)
        await self._runs.tell(tx, run.id, run_events.Accepted())
        return Empty()


async def _run_of(tx: Transaction, task: Task | None, run_id: str | None) -> Run | None:
    run = await tx[TaskStore].run(run_id.lower()) if task and run_id else None
    return run if run and task and run.task_id == task.id else None


def _found(run: Run | None, task: Task, asked_for: str | None, otherwise: str) -> Run:
    if run:
        return run
    if asked_for:
        message = f"the task {task.key!r} has no run {asked_for!r}"
        raise refusal(Reason.NOT_FOUND, message, key=task.key)
    raise refusal(Reason.INVALID_STATE, f"the task {task.key!r} {otherwise}", status=task.status)


async def _require_it_can_go_on(tx: Transaction, task: Task, run: Run) -> None:
    terms = terms_of(task, (await tx[TaskStore].queue()).config)
    place = ("harness", "workspace", "isolation")
    if moved := [name for name in place if getattr(terms, name) != getattr(run.terms, name)]:
        message = f"the task's `{moved[0]}` has changed since that run. Rerun the task instead"
        raise refusal(Reason.INVALID_STATE, message, status=task.status)
    if why := why_no_more_spending(replace(run, terms=terms)):
        message = f"the run can't go on: {why}. Change the task's `maxCostUsd` or `maxTokens` first"
        raise refusal(Reason.INVALID_STATE, message, status=task.status)
