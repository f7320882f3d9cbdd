"""`workspace.remove`. It is here because it must look at tasks."""

from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.tidying import WorkspaceRemove
from turnkeeper_protocol.wire import Empty
from turnkeeper_server.api.call import Call
from turnkeeper_server.db.sql import Sql
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.offers import unknown
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_KEYS_NAMED = 10


async def remove_workspace(tx: Transaction, _: Call, params: WorkspaceRemove) -> Empty:
    """Its sessions go on in their folder, so that their work can still be finished and landed."""
    harnesses = (await tx[HarnessStore].all()).values()
    record = _where_added(
        [each for each in harnesses if params.harness in (None, each.name)], params.id
    )
    await _require_unneeded(tx, record.name, params.id)
    removed = record.removed_workspaces | {params.id: record.added_folder(params.id) or ""}
    changed = replace(
        record,
        added_workspaces=tuple(each for each in record.added_workspaces if each.id != params.id),
        removed_workspaces=dict([*removed.items()][-LIMITS.workspaces :]),
    )
    tx[HarnessStore].save(changed.with_workspace_times(record, tx.now))
    return Empty()


def _where_added(harnesses: list[HarnessRecord], workspace: str) -> HarnessRecord:
    offering = [each for each in harnesses if workspace in each.all_workspaces]
    if not offering:
        known = {name for each in harnesses for name in each.all_workspaces}
        raise unknown("workspace", workspace, known)
    added = [each for each in offering if each.added_folder(workspace)]
    if not added:
        raise refusal(
            Reason.INVALID_STATE,
            f"the workspace {workspace!r} comes from the configuration of the harness "
            f"{offering[0].name!r}. Take it out of that file, and restart the harness",
        )
    if len(names := [each.name for each in added]) > 1:
        message = f"several harnesses have it: {', '.join(names)}. Choose one with `harness`"
        raise refusal(Reason.AMBIGUOUS, message, harnesses=names)
    return added[0]


async def _require_unneeded(tx: Transaction, harness: str, workspace: str) -> None:
    store = tx[TaskStore]
    if (await store.queue()).config.workspace == workspace:
        message = f"{workspace!r} is the default `workspace` of tasks. Change that setting first"
        raise refusal(Reason.INVALID_STATE, message)
    keys = [
        task.key
        for task in await store.get_all(await tx.database.read(_keys_in, workspace))
        if task.harness == harness and (task.chosen.cron or task.status in ("pending", "running"))
    ]
    if keys:
        named = ", ".join(keys[:_KEYS_NAMED]) + (" and more" if keys[_KEYS_NAMED:] else "")
        message = f"tasks still run in {workspace!r}: {named}. Move, archive or delete them first"
        raise refusal(Reason.INVALID_STATE, message, keys=keys[:_KEYS_NAMED])


async def _keys_in(db: Sql, workspace: str) -> list[str]:
    sql = "SELECT key FROM tasks WHERE workspace = ? AND archived = 0 ORDER BY key"
    return [key for [key] in await db.rows(sql, workspace)]
