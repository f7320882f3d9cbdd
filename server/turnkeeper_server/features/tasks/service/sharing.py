"""Shares a task, and with it the sessions of its runs."""

from msgspec.structs import replace

from turnkeeper_protocol.errors import check_limit
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.tasks import TaskGrant
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import access
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.tasks.model import ShareRuns, Task
from turnkeeper_server.features.tasks.rules import timetable
from turnkeeper_server.features.tasks.service.chores import Chores
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.store.tasks import TaskStore


class Sharing:
    """Each run's session holds a copy of the task's readers, so that it needs no task to admit."""

    def __init__(self, chores: Chores, scheduler: Scheduler) -> None:
        self._chores = chores
        self._scheduler = scheduler

    async def grant(self, tx: Transaction, before: Task, grant: TaskGrant) -> None:
        access.require_grantable(await known_identity(tx, grant.name), before.owner, "task")
        task = replace(before, grants=dict(before.grants))
        if grant.level == "none":
            task.grants.pop(grant.name, None)
        else:
            task.grants[grant.name] = grant.level
        check_limit("the task", len(task.grants), LIMITS.grants, "grants")
        if task.grants.keys() != before.grants.keys():
            await self._chores.begin(tx, ShareRuns(task.id, task.key, (*task.grants,)))
        if task.waiting_reply and not await reply_still_stands(tx, task):
            timetable.call_off(task)
        await self._scheduler.change(tx, task, lambda *_: None, always=task != before)


def may_reply(person: Identity, task: Task, session: Session) -> bool:
    levels = {task.level_of(person), access.level_of(person, session)}
    return not levels.isdisjoint(("edit", "owner"))


async def reply_still_stands(tx: Transaction, task: Task) -> bool:
    """While a reply waits, its author may lose access, or its session be deleted."""
    reply = task.waiting_reply
    run = await tx[TaskStore].run(reply.run_id) if reply else None
    record = await tx[SessionStore].get(run.session_id) if run else None
    if not (reply and record):
        return False
    author = await known_identity(tx, reply.author)
    return author.revoked_at is None and may_reply(author, task, record.session)
