"""Admits a call to the task that it names."""

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.methods import Needs
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.rules.access import require_enough
from turnkeeper_server.features.tasks.model import Task
from turnkeeper_server.features.tasks.store.tasks import TaskStore


def visible(caller: Identity, key: str, task: Task | None, needs: Needs = Needs.VIEW) -> Task:
    """A task that isn't shared with the caller is as unknown as one that never was."""
    if task is None or not (level := task.level_of(caller)):
        raise refusal(Reason.NOT_FOUND, f"there is no task {key!r}", key=key)
    require_enough(level, needs, "task")
    return task


async def task_for(tx: Transaction, caller: Identity, key: str, needs: Needs) -> Task:
    return visible(caller, key, await tx[TaskStore].get(key), needs)
