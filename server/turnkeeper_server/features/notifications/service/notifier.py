"""Observes sessions and tasks, and stores what people should hear in the commit of its cause."""

from collections.abc import Callable, Iterable
from functools import partial

from turnkeeper_protocol.access import WorkEnded
from turnkeeper_server.api.identity import Actor
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.notifications.model.targets import Item, Target
from turnkeeper_server.features.notifications.rules import news, pending
from turnkeeper_server.features.notifications.service import waits
from turnkeeper_server.features.notifications.store.targets import TargetOwners, TargetStore
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.sessions.store.slots import SlotStore
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.model import Run, Task, trouble_with
from turnkeeper_server.features.tasks.store.tasks import TaskStore

Addressed = dict[tuple[str, str], Item]
"""Items by the name of the person who should hear of each, and its key."""


def session_changed(
    tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
) -> None:
    names = before.owner, *before.grants, *(after.grants if after else ())
    if tx.caches[TargetOwners].may_include(*names):
        tx.follow_up(partial(_follow_session, tx, before, after, happened))


def task_changed(tx: Transaction, before: Task | None, after: Task | None) -> None:
    if (task := after or before) and tx.caches[TargetOwners].may_include(task.owner):
        tx.follow_up(partial(_follow_task, tx, before, after))
        if after and after.due_at is not None:
            # Last, since it may be about to start.
            tx.follow_up(partial(_note_waiting_tasks, tx, [after.key]), last=True)


def harness_changed(tx: Transaction, name: str, _restarted: bool) -> None:
    async def look() -> None:
        if await tx[TargetStore].owners() and not (await tx[SlotStore].of(name)).online:
            await _note_waiting_tasks(tx, (await tx[TaskStore].queue()).due_on({name}))

    if tx.caches[TargetOwners].may_have_any:
        tx.follow_up(look, last=True)


def limit_changed(tx: Transaction) -> None:
    async def look() -> None:
        if await tx[TargetStore].owners():
            harnesses = (await tx[HarnessStore].all()).keys()
            await _note_waiting_tasks(tx, (await tx[TaskStore].queue()).due_on(harnesses))

    if tx.caches[TargetOwners].may_have_any:
        tx.follow_up(look, last=True)


async def run_ended(tx: Transaction, run: Run) -> None:
    if run.result == "done" and not trouble_with(views.execution(run)):
        await _add(tx, run.owner, news.run_done(run))


async def remove_targets_of(
    tx: Transaction, names: frozenset[str], _: Actor, __: WorkEnded
) -> None:
    """Whoever is given the name next mustn't be reported to its last holder."""
    for name in names:
        for target in (await tx[TargetStore].of(name)).values():
            tx[TargetStore].delete(target)


async def pause_all_targets(tx: Transaction) -> None:
    for name in await tx[TargetStore].owners():
        await _change(tx, name, pending.paused)


async def _follow_session(
    tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
) -> None:
    await tx[TargetStore].owners()  # So that the next change knows whom to leave out.
    await _reconcile(tx, _of_session(before), _of_session(after))
    if not after:
        return
    drained = (each for each in happened if isinstance(each, events.Drained))
    if not after.run and any(each.outcome.state == "completed" for each in drained):
        await _add(tx, after.owner, news.queue_emptied(after))
    if after.waiting != before.waiting and (wait := await waits.of_session(tx, after)):
        continues = after.entries[after.queue[0]].continues if after.is_limited else None
        since = continues.since if continues else tx.now
        for name in news.editors_of(after):
            await _change(tx, name, lambda each: pending.add_wait(each, wait, since, tx.now))


async def _follow_task(tx: Transaction, before: Task | None, after: Task | None) -> None:
    await tx[TargetStore].owners()
    old, new = _of_task(before), _of_task(after)
    if after and after.failure and after.failure not in after.recent[-1:]:
        # It is no news, even if it shows again because a later run has been taken up.
        key = after.owner, news.failure_key(after)
        old.pop(key, None)
        new.pop(key, None)
    await _reconcile(tx, old, new)


async def _note_waiting_tasks(tx: Transaction, keys: list[str]) -> None:
    for task, wait in await waits.of_tasks(tx, keys, await tx[TargetStore].owners()):
        await _change(
            tx, task.owner, partial(pending.add_wait, wait=wait, since=tx.now, now=tx.now)
        )


def _of_session(session: Session | None) -> Addressed:
    return _addressed(news.editors_of(session), news.of_session(session)) if session else {}


def _of_task(task: Task | None) -> Addressed:
    return _addressed([task.owner], news.of_task(task)) if task else {}


def _addressed(names: Iterable[str], items: Iterable[Item]) -> Addressed:
    return {(name, item.key): item for item in items for name in names}


async def _reconcile(tx: Transaction, old: Addressed, new: Addressed) -> None:
    """What is new is added, and what was mended before it was sent is withdrawn."""
    for name, key in old.keys() - new.keys():
        await _change(tx, name, partial(pending.withdraw, keys=[key]))
    for (name, key), item in new.items():
        if (name, key) not in old or old[name, key].version != item.version:
            await _add(tx, name, item)


async def _add(tx: Transaction, name: str, item: Item) -> None:
    await _change(tx, name, lambda each: pending.add(each, item, tx.now))


async def _change(tx: Transaction, name: str, rule: Callable[[Target], Target]) -> None:
    for target in (await tx[TargetStore].of(name)).values():
        tx[TargetStore].save(rule(target))
