"""Looks up the tasks that a task comes after."""

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.tasks import Awaited
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.tasks.model import Run, Task
from turnkeeper_server.features.tasks.rules import dependencies
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_TASKS_SEARCHED = 1000


async def waits_for(tx: Transaction, task: Task) -> tuple[Awaited, ...]:
    """A reply goes on with a run that has begun, and so waits for nothing."""
    if task.due_at is None or not task.chosen.after or task.waiting_reply:
        return ()
    awaited = [
        dependencies.awaited(key, other, await _latest_run(tx, other), tx.now)
        for key, other in (await _named_by(tx, task)).items()
    ]
    return tuple(filter(None, awaited))


async def latest_runs(tx: Transaction, task: Task) -> list[Run]:
    others = (await _named_by(tx, task)).values()
    return [run for each in others if (run := await _latest_run(tx, each))]


async def require_sound(tx: Transaction, task: Task, caller: Identity) -> None:
    """Refuse a key that the task's owner or the caller doesn't know, and a circle."""
    for key, other in (await _named_by(tx, task)).items():
        if key != task.key and not (other and other.is_seen_by(caller)):
            message = f"`after` names {key!r}, but there is no such task"
            raise refusal(Reason.NOT_FOUND, message, field="after")
    paths: list[tuple[str, ...]] = [(task.key, key) for key in task.chosen.after or ()]
    seen: set[str] = set()
    while paths:
        path = paths.pop()
        if path[-1] == task.key:
            raise refusal(Reason.INVALID_PARAMS, f"`after` makes a circle: {' → '.join(path)}")
        if path[-1] not in seen and (other := await tx[TaskStore].get(path[-1])):
            seen.add(other.key)
            paths += [(*path, key) for key in other.chosen.after or ()]
        if len(seen) > _TASKS_SEARCHED:
            message = f"`after` leads to over {_TASKS_SEARCHED} tasks"
            raise refusal(Reason.TOO_LARGE, message, limit=_TASKS_SEARCHED)


async def _named_by(tx: Transaction, task: Task) -> dict[str, Task | None]:
    """One that is hidden from it counts as absent. It may have taken a deleted one's key."""
    if not task.chosen.after:
        return {}
    # An admin's bot sees less than the admin does.
    readers = [await known_identity(tx, name) for name in (task.owner, task.creator)]
    found = {key: await tx[TaskStore].get(key) for key in task.chosen.after}
    return {
        key: each if each and all(map(each.is_seen_by, readers)) else None
        for key, each in found.items()
    }


async def _latest_run(tx: Transaction, task: Task | None) -> Run | None:
    return await tx[TaskStore].run(task.recent[-1].id) if task and task.recent else None
