"""Pauses all work in a restored backup, since any of it may have run since the backup was made."""

from typing import NamedTuple

from msgspec.structs import replace

from turnkeeper_server.api.identity import FIRST_ADMIN, NOBODY
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import issue_token
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.access.store.queries import identities
from turnkeeper_server.features.changes.service.jobs import JobService
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.queries import open_actions
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.tasks.calls.changes import TaskCalls
from turnkeeper_server.features.tasks.store.queries import armed_keys
from turnkeeper_server.features.tasks.store.tasks import TaskStore


class Paused(NamedTuple):
    """How many queues and tasks were paused, and the one token that works."""

    queues: int
    tasks: int
    admin_token: str


async def pause_everything(
    service: SessionService, jobs: JobService, tasks: TaskCalls, tx: Transaction
) -> Paused:
    for identity in await tx.database.read(identities):
        tx[IdentityStore].save(replace(identity, sign_in_codes=()))
    # Each then counts as restarted, which ends the turns that it had.
    for record in list((await tx[HarnessStore].all()).values()):
        tx[HarnessStore].save(replace(record, instance_id=""))
    busy = {each.session_id for each in await tx.database.read(open_actions)}
    busy |= {run.session_id for run in (await tx[TaskStore].queue()).runs.values()}
    sessions = [found.session for each in busy if (found := await tx[SessionStore].get(each))]
    for session in sessions:
        await service.apply_in_place(tx, session, commands.PauseQueue(None), NOBODY)
    await tasks.pause_all(tx, keys := await tx.database.read(armed_keys))
    await tasks.interrupt_all(tx, "a backup was restored")
    await jobs.cancel_all(tx)
    token = await issue_token(tx, FIRST_ADMIN, "admin")
    return Paused(sum(bool(each.queue) for each in sessions), len(keys), token)
