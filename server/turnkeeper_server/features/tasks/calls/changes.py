"""The `task.*` calls that change a task."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import UNSET
from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.access import WorkEnded
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.methods import Needs
from turnkeeper_protocol.questions import is_looser
from turnkeeper_protocol.sessions import SessionCreate
from turnkeeper_protocol.tasks import (
    Archived,
    ArchiveResult,
    TaskCreate,
    TaskCreated,
    TaskFields,
    TaskKey,
    TaskKeys,
    TaskRerun,
    TaskStop,
    TaskTerms,
    TaskUpdate,
)
from turnkeeper_protocol.wire import Empty, timestamp
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import Actor, Identity, require_person
from turnkeeper_server.api.parts import Errors, in_parts
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.harnesses.service.offers import Binding, bind
from turnkeeper_server.features.harnesses.service.repositories import Repositories
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.rules import policy
from turnkeeper_server.features.tasks.calls.access_check import task_for
from turnkeeper_server.features.tasks.model import PauseTasks, ShareRuns, Task
from turnkeeper_server.features.tasks.rules import run_events, timetable
from turnkeeper_server.features.tasks.rules.terms import patched
from turnkeeper_server.features.tasks.rules.workspace_terms import own_fields
from turnkeeper_server.features.tasks.service import dependencies
from turnkeeper_server.features.tasks.service.chores import Chores
from turnkeeper_server.features.tasks.service.fanout import TaskFanout
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.service.submission import VetWebhook, fixed_fields, heading_of
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_WHERE = ("workspace", "harness", "base")
_PRIVILEGE = (
    "set `check`, `precheck`, `protect` or `land`, loosen `permissions`, `isolation` or "
    "`sandbox`, "
    "or change a task that has such terms"
)


class TaskCalls:
    def __init__(
        self,
        committer: Committer,
        scheduler: Scheduler,
        runs: RunService,
        fanout: TaskFanout,
        chores: Chores,
        vet_webhook: VetWebhook,
        repositories: Repositories,
        zone: str,
    ) -> None:
        self._committer = committer
        self._repositories = repositories
        self._scheduler = scheduler
        self._runs = runs
        self._fanout = fanout
        self._chores = chores
        self._vet_webhook = vet_webhook
        self._zone = zone

    def add_routes(self, router: Router) -> None:
        router.changes(methods.TASK_RERUN, self._rerun)
        router.changes(methods.TASK_PAUSE, self._pause)
        router.changes(methods.TASK_RESUME, self._resume)
        router.changes(methods.TASK_CREATE, self._create, prepare=self._look_outside)
        router.changes(methods.TASK_UPDATE, self._update, prepare=self._look_outside)
        router.changes(methods.TASK_STOP, self._stop)
        parts = partial(in_parts, router, self._committer, field="keys")
        archive = partial(self._apply_to_each, timetable.archive)
        restore = partial(self._apply_to_each, timetable.restore)
        router.changes(methods.TASK_ARCHIVE, archive, prepare=parts(methods.TASK_ARCHIVE))
        router.changes(methods.TASK_RESTORE, restore, prepare=parts(methods.TASK_RESTORE))
        router.changes(
            methods.TASK_DELETE,
            self._delete,
            prepare=parts(methods.TASK_DELETE),
            refresh=self._chores.reply_when_done,
            refresh_first=True,
        )

    async def end_all_of(
        self, tx: Transaction, names: frozenset[str], _: Actor, ended: WorkEnded
    ) -> None:
        """Pause the tasks of revoked names, and stop their runs."""
        await self._chores.begin(tx, PauseTasks(names))
        runs = {**(await tx[TaskStore].queue()).runs}
        for task in await tx[TaskStore].get_all(sorted({run.key for run in runs.values()})):
            if task.running and (revoked := names & {*task.authors, runs[task.running].rerun_by}):
                await self.pause_all(tx, [task.key] if names & task.authors else [])
                why = f"the access of {min(revoked)} was revoked"
                await self._runs.tell(tx, task.running, run_events.CutShort("stopped", why))
                ended.runs += 1

    async def interrupt_all(self, tx: Transaction, why: str) -> None:
        for run_id in [*(await tx[TaskStore].queue()).runs]:
            await self._runs.tell(tx, run_id, run_events.CutShort("interrupted", why))

    async def pause_all(self, tx: Transaction, keys: list[str]) -> None:
        for key in keys:
            if task := await tx[TaskStore].get(key):
                await self._scheduler.change(tx, task, lambda copy, _: timetable.pause(copy))

    async def _look_outside(self, call: Call, params: TaskCreate | TaskUpdate) -> RpcError | None:
        """At the webhook's host, and at the repository of a task that is to have worktrees."""

        async def find(tx: Transaction) -> tuple[Binding, str | None] | None:
            is_new = isinstance(params, TaskCreate)
            old = None if is_new else await task_for(tx, call.caller, params.key, Needs.OWNER)
            chosen = patched(own_fields(old) if old else TaskFields(), params)
            fixed = await fixed_fields(tx, call.caller, chosen, old, self._zone)
            if fixed["chosen"].isolation != "worktree":
                return None
            place = SessionCreate(fixed["agent"], fixed["workspace"], fixed["harness"])
            return await bind(tx, call.caller, place, for_task=True), chosen.base or None

        await self._vet_webhook(params)
        # A workspace may give it a worktree that it didn't ask for.
        moves = any(getattr(params, name) is not UNSET for name in _WHERE)
        return (
            await self._repositories.refusal_for(find)
            if moves or params.isolation == "worktree"
            else None
        )

    async def _create(self, tx: Transaction, call: Call, params: TaskCreate) -> TaskCreated:
        caller, heading = call.caller, heading_of(params.content)
        if existing := await tx[TaskStore].get(params.key):
            raise await _key_taken(tx, caller, existing)
        task = Task(
            id=str(uuid7()),
            key=params.key,
            heading=heading,
            owner=caller.grantee,
            creator=caller.name,
            created_at=tx.now,
            updated_at=tx.now,
            **await fixed_fields(tx, caller, patched(TaskFields(), params), None, self._zone),
        )
        if task.privileged:
            require_person(caller, _PRIVILEGE)
        if call.prepared:
            raise call.prepared
        await dependencies.require_sound(tx, task, caller)
        await tx[TaskStore].save_body(task, params.content, is_new=True)
        await self._scheduler.change(
            tx, task, lambda copy, terms: timetable.arm(copy, terms, tx.now), always=True
        )
        return TaskCreated(task.key)

    async def _update(self, tx: Transaction, call: Call, params: TaskUpdate) -> Empty:
        old = await _changeable_task(tx, call.caller, params.key)
        if params.expected_version not in (None, old.version):
            message = f"the task {old.key!r} has been changed since it was read"
            raise refusal(Reason.VERSION_CONFLICT, message, version=old.version)
        timetable.require_idle(old)
        # As its creator, so that an admin's change can't give them a harness that they lack.
        creator = await known_identity(tx, old.creator)
        chosen = patched(own_fields(old), params)
        task = replace(old, **await fixed_fields(tx, creator, chosen, old, self._zone))
        if old.waiting_reply and task.place != old.place:
            message = f"a reply waits to go on where the task {task.key!r} ran; stop that first"
            raise refusal(Reason.INVALID_STATE, message, status=task.status)
        # And as the caller, so that a bot can't write for a harness that it has no access to.
        # One that a workspace lists may change only what it made.
        place = SessionCreate(task.agent, task.workspace, task.harness)
        await bind(tx, call.caller, place, for_task=call.caller.name == task.creator)
        unconfines = is_looser(task.chosen.sandbox or None, own_fields(old).sandbox or None)
        if task.privileged or unconfines or policy.loosens(old.permissions, task.permissions):
            require_person(call.caller, _PRIVILEGE)
        if call.prepared:
            raise call.prepared
        if chosen.after != old.chosen.after:
            await dependencies.require_sound(tx, task, call.caller)
        task.updates += 1
        if call.caller.name not in task.authors:
            task.editors += (call.caller.name,)
        if params.content is not UNSET:
            task.heading = heading_of(params.content)
            await tx[TaskStore].save_body(task, params.content)

        def replan(copy: Task, terms: TaskTerms) -> None:
            if (chosen.cron, chosen.schedule) != (old.chosen.cron, old.chosen.schedule):
                timetable.arm(copy, terms, tx.now)
            elif copy.timezone != old.timezone:
                timetable.move_to_new_zone(copy, terms, tx.now)

        await self._scheduler.change(tx, task, replan, always=True)
        return Empty()

    async def _rerun(self, tx: Transaction, call: Call, params: TaskRerun) -> Empty:
        caller = call.caller
        task = await task_for(tx, caller, params.key, Needs.EDIT)
        harness = (await tx[HarnessStore].all())[task.harness]
        if task.privileged and not harness.lists_bot(caller.name, task.workspace):
            require_person(caller, _PRIVILEGE)
        bot = caller.name if task.privileged and caller.role == "bot" else None
        await self._scheduler.change(tx, task, lambda t, _: timetable.rerun(t, params, tx.now, bot))
        return Empty()

    async def _pause(self, tx: Transaction, call: Call, params: TaskKey) -> Empty:
        task = await task_for(tx, call.caller, params.key, Needs.EDIT)
        await self._scheduler.change(tx, task, lambda copy, _: timetable.pause(copy))
        return Empty()

    async def _resume(self, tx: Transaction, call: Call, params: TaskKey) -> Empty:
        task = await _changeable_task(tx, call.caller, params.key, Needs.EDIT)
        await self._scheduler.change(tx, task, lambda copy, _: timetable.resume(copy, tx.now))
        return Empty()

    async def _stop(self, tx: Transaction, call: Call, params: TaskStop) -> Empty:
        task = await task_for(tx, call.caller, params.key, Needs.EDIT)
        if params.execution_id is not None and params.execution_id.lower() != task.running:
            return Empty()
        if task.running:
            stop = run_events.CutShort("stopped", f"{call.caller.name} stopped it")
            await self._runs.tell(tx, task.running, stop)
        else:
            await self._scheduler.change(tx, task, timetable.stop)
        return Empty()

    async def _apply_to_each(
        self, rule: Callable[[Task, int], None], tx: Transaction, call: Call, params: TaskKeys
    ) -> Archived:
        async def apply(task: Task) -> None:
            await self._scheduler.change(tx, task, lambda copy, _: rule(copy, tx.now))

        return await _for_each(tx, call, params, apply)

    async def _delete(self, tx: Transaction, call: Call, params: TaskKeys) -> Archived:
        chores: list[ShareRuns] = []

        async def delete(task: Task) -> None:
            timetable.require_idle(task)
            await self._fanout.delete(tx, task)
            chores.append(ShareRuns(task.id, task.key, (), deletes=True))
            await self._scheduler.tell_dependents(tx, task.key)

        result = await _for_each(tx, call, params, delete)
        if params.key is None:
            await self._chores.put_off(tx, chores)
        else:
            await self._chores.begin(tx, chores[0])
        return result


async def _for_each(
    tx: Transaction, call: Call, params: TaskKeys, act: Callable[[Task], Awaitable[None]]
) -> Archived:
    if params.key is not None:
        await act(await _changeable_task(tx, call.caller, params.key))
        return Archived()
    keys = params.keys or ()
    errors = call.prepared or await _try_each(tx, call.caller, keys, act)
    return Archived([ArchiveResult(key, not errors.get(key), errors.get(key)) for key in keys])


async def _try_each(
    tx: Transaction, caller: Identity, keys: tuple[str, ...], act: Callable[[Task], Awaitable[None]]
) -> Errors:
    errors: Errors = {}
    await tx[TaskStore].get_all(keys)
    for key in dict.fromkeys(keys):
        try:
            await act(await _changeable_task(tx, caller, key))
        except RpcError as error:
            errors[key] = error.message
    return errors


async def _changeable_task(
    tx: Transaction, caller: Identity, key: str, needs: Needs = Needs.OWNER
) -> Task:
    """A bot may stop or pause a privileged task, and rerun it if it is listed. That is all."""
    task = await task_for(tx, caller, key, needs)
    if task.privileged:
        require_person(caller, _PRIVILEGE)
    return task


async def _key_taken(tx: Transaction, caller: Identity, task: Task) -> RpcError:
    details = {}
    if task.is_seen_by(caller):
        cron = {"cron": task.chosen.cron} if task.chosen.cron else {}
        body = {"body": await tx[TaskStore].body(task.id), "createdAt": timestamp(task.created_at)}
        details["existing"] = {"status": task.status, **cron, **body}
    message = f"there already is a task {task.key!r}"
    return refusal(Reason.TASK_EXISTS, message, key=task.key, **details)
