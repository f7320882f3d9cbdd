"""Finds the work that waits for a usage limit or for an offline harness."""

from collections.abc import Container

from msgspec.structs import replace

from turnkeeper_protocol.console import session_link, task_link
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.notifications.model.deliveries import FOR_EVER
from turnkeeper_server.features.notifications.model.targets import Item, Target, Wait
from turnkeeper_server.features.notifications.rules import news
from turnkeeper_server.features.notifications.rules.wording import Line, wait_in_words
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore
from turnkeeper_server.features.tasks.model import Task
from turnkeeper_server.features.tasks.service.fanout import why_waiting
from turnkeeper_server.features.tasks.store.tasks import TaskStore

# Other commits wait meanwhile.
_MOST_LOOKED_AT = 1000


async def of_session(tx: Transaction, session: Session) -> Wait | None:
    reason = session.waiting.reason if session.waiting else None
    return await _wait(tx, reason, session.harness, session.agent_preset)


async def of_tasks(
    tx: Transaction, keys: list[str], owners: Container[str]
) -> list[tuple[Task, Wait]]:
    found = [await tx[TaskStore].get(key) for key in keys[:_MOST_LOOKED_AT]]
    tasks = [each for each in found if each and each.owner in owners]
    reasons = await why_waiting(tasks, tx)
    return [
        (each, wait)
        for each in tasks
        if (wait := await _wait(tx, reasons[each.id], each.harness, each.agent))
    ]


async def as_it_stands(tx: Transaction, target: Target, item: Item) -> Item | None:
    """An item about a wait gets its text now. It is None if none of the owner's work waits."""
    if not (noted := item.wait):
        return item
    waiting: list[tuple[Wait | None, Line]] = []
    for session_id in (await tx[SlotStore].of(noted.harness)).sessions()[:_MOST_LOOKED_AT]:
        record = await tx[SessionStore].get(session_id)
        if record and target.owner in news.editors_of(session := record.session):
            line = Line(news.name_of(session), session_link("", session.id))
            waiting.append((await of_session(tx, session), line))
    due = (await tx[TaskStore].queue()).due_on({noted.harness})
    for task, its_wait in await of_tasks(tx, due, [target.owner]):
        waiting.append((its_wait, Line(f"Task {task.key}", task_link("", task.key))))
    same = [
        (wait, line)
        for wait, line in waiting
        if wait and (wait.agent, wait.epoch) == (noted.agent, noted.epoch)
    ]
    if not same:
        return None
    wait = same[0][0]
    text, link = wait_in_words(wait, [line for _, line in same], target.timezone)
    return replace(item, wait=wait, text=text, link=link)


async def _wait(tx: Transaction, reason: str | None, harness: str, agent: str) -> Wait | None:
    if reason == "harnessOffline":
        return Wait(harness, FOR_EVER, epoch=(await tx[HarnessStore].all())[harness].epoch)
    if reason == "usageLimit" and (limit := (await tx[SlotStore].of(harness)).limit_of(agent)):
        return Wait(harness, limit.until, agent, not (limit.guesses or limit.is_on_trial))
    return None
