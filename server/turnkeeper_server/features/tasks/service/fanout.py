"""Stores a changed task, and tells those who can see it once that is on disk."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from turnkeeper_protocol.methods import TASK_STATE
from turnkeeper_protocol.tasks import TaskState, TaskWait
from turnkeeper_server.api.remote import Message, Remote
from turnkeeper_server.engine.notices import Notice, NoticeBus, NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.changes.store import JobStore
from turnkeeper_server.features.sessions.model import Room
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.model import Task, lane_of
from turnkeeper_server.features.tasks.rules.task_queue import Availability
from turnkeeper_server.features.tasks.rules.terms import terms_of
from turnkeeper_server.features.tasks.store.tasks import TaskStore

_ADMINS = None


async def availability(tx: Transaction, harnesses: Iterable[str]) -> Availability:
    rooms: dict[str, Room] = {}
    busy_lanes: set[str] = set()
    ending_tasks, limits, crowded_by = set(), {}, {}
    for name in harnesses:
        slots = await tx[SlotStore].of(name)
        rooms[name] = slots.room_for_another()
        crowded_by[name] = slots.crowd()
        for agent, state in slots.agents.items():
            if state.limit and state.limit.until > tx.now:
                limits[name, agent] = state.limit.until
        with_jobs = await tx[JobStore].sessions_on(name)
        at_work = [each for each in with_jobs if not all(job.cancelled for job in each.jobs)]
        for slot in slots.taken.values():
            if slot.session_id and (record := await tx[SessionStore].get(slot.session_id)):
                at_work.append(session := record.session)
                if session.run and (slot.straggler or (session.turn and session.turn.cancelling)):
                    ending_tasks.add(session.run.task_id)
        busy_lanes |= {
            lane_of(name, each.workspace)
            for each in at_work
            if each.workspace and not each.worktree
        }
    return Availability(rooms, busy_lanes, ending_tasks, limits, crowded_by)


async def why_waiting(tasks: list[Task], tx: Transaction) -> dict[str, TaskWait | None]:
    """By the tasks' ids."""
    queue = await tx[TaskStore].queue()
    around = await availability(tx, {task.harness for task in tasks if task.due_at is not None})
    return {task.id: queue.why_waiting(task, around) for task in tasks}


class TaskChanged(Notice, frozen=True):
    """`state` is as the owner sees it."""

    owner: str
    state: TaskState


class TaskUnshared(Notice, frozen=True):
    """To these names, the task is as good as deleted."""

    state: TaskState
    names: tuple[str, ...]


class ConfigChanged(Notice, frozen=True):
    pass


class TaskFanout:
    """Knows who on this node follows tasks, over a socket or an event stream."""

    def __init__(self, notices: NoticeBus) -> None:
        # Each hears of a task before and after a change, inside the transaction.
        self.observers: list[Callable[[Transaction, Task | None, Task | None], None]] = []
        # On every node, after the commit. The first hears what each reader is told.
        self.on_state: Callable[[str | None, TaskState], None] = lambda *_: None
        self.on_all_outdated: Callable[[], None] = lambda: None
        for kind in (ConfigChanged, NoticesMissed):
            notices.on(kind, lambda _: self.on_all_outdated())
        notices.on(TaskChanged, self._send)
        notices.on(TaskUnshared, lambda gone: self._tell(gone.names, gone.state))
        notices.on(ConfigChanged, self._nudge_streams)
        notices.on(NoticesMissed, lambda _: self._wake(self._waits))
        # By the task's key.
        self._waits: dict[str, set[asyncio.Event]] = {}
        self._subscribers: defaultdict[str | None, set[Remote]] = defaultdict(set)
        self._streams: defaultdict[str | None, set[Callable[[], None]]] = defaultdict(set)

    def subscribe(self, remote: Remote, reader: str | None) -> None:
        if remote not in (subscribers := self._subscribers[reader]):
            subscribers.add(remote)
            remote.when_gone(lambda: subscribers.discard(remote))

    def on_change(self, remote: Remote, reader: str | None, callback: Callable[[], None]) -> None:
        """For the event stream, which reads everything afresh and needs only a nudge."""
        self._streams[reader].add(callback)
        remote.when_gone(lambda: self._streams[reader].discard(callback))

    @contextmanager
    def changes_of(self, key: str) -> Iterator[asyncio.Event]:
        """Gives an event that is set whenever the task may have changed, on any node."""
        waits = self._waits.setdefault(key, set())
        waits.add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            waits.remove(changed)
            if not waits:
                del self._waits[key]

    async def save(self, tx: Transaction, task: Task) -> None:
        task.updated_at = tx.now
        before = await tx[TaskStore].get(task.key)
        revision = await tx[TaskStore].save(task)
        for observer in self.observers:
            observer(tx, before, task)
        if before and (former := before.grants.keys() - task.grants.keys()):
            tx.announce(TaskUnshared(TaskState(revision, task.key), (*former,)))
        # A due task may be about to start. Why it waits is known only once that has been tried.
        tx.follow_up(partial(self._announce_unless_superseded, tx, task, revision), last=True)

    async def delete(self, tx: Transaction, task: Task) -> None:
        state = TaskState(await tx[TaskStore].delete(task), task.key)
        for observer in self.observers:
            observer(tx, task, None)

        async def announce() -> None:
            tx.announce(TaskChanged(task.owner, state))
            tx.announce(TaskUnshared(state, (*task.grants,)))

        tx.follow_up(announce, last=True)

    def _nudge_streams(self, _: ConfigChanged) -> None:
        for callbacks in self._streams.values():
            for callback in callbacks:
                callback()

    async def _announce_unless_superseded(self, tx: Transaction, task: Task, revision: int) -> None:
        if await tx[TaskStore].get(task.key) is task:
            terms = terms_of(task, (await tx[TaskStore].queue()).config)
            info = views.task_info(task, terms, (await why_waiting([task], tx))[task.id])
            tx.announce(TaskChanged(task.owner, TaskState(revision, task.key, info)))

    def _send(self, change: TaskChanged) -> None:
        state = change.state
        self._tell((change.owner, _ADMINS), state)
        self._wake([state.key])
        if info := state.task:
            for name, level in info.grants.items():
                self._tell([name], replace(state, task=views.shown_at(level, info)))

    def _wake(self, keys: Iterable[str]) -> None:
        for key in keys:
            for changed in self._waits.get(key, ()):
                changed.set()

    def _tell(self, readers: Iterable[str | None], state: TaskState) -> None:
        message = Message(TASK_STATE, lambda: state)
        for reader in readers:
            self.on_state(reader, state)
            for remote in self._subscribers.get(reader, ()):
                remote.channel.send_latest((TASK_STATE.name, state.key), message)
            for callback in self._streams.get(reader, ()):
                callback()
