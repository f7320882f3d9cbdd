"""The runs that hold slots, and the due tasks in the order that they may take one. Pure."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import count
from typing import NamedTuple

from turnkeeper_protocol.tasks import TaskWait
from turnkeeper_server.features.sessions.model import Room
from turnkeeper_server.features.tasks.model import Run, Task, TaskSettings
from turnkeeper_server.features.tasks.rules.terms import config_of


class Availability(NamedTuple):
    """Each harness's room, the workspaces in use, and the tasks whose last turn is still ending.

    `limits` says until when each limited agent waits, by the names of its harness and itself.
    `crowded_by` says, of a harness for which sessions wait, who has their share there.
    """

    rooms: Mapping[str, Room]
    busy_lanes: Set[str]
    ending_tasks: Set[str]
    limits: Mapping[tuple[str, str], int]
    crowded_by: Mapping[str, Set[str]]

    def has_room_for(self, line: "_Line") -> bool:
        """Someone who has less than their share of a crowded harness may join its line."""
        crowd = self.crowded_by.get(line.harness)
        has_room = self.rooms[line.harness] == "free" or bool(crowd and line.owner not in crowd)
        return has_room and (line.harness, line.agent) not in self.limits


class _Line(NamedTuple):
    """What decides whether a task can start. Tasks for which all this is equal wait together."""

    owner: str
    authors: frozenset[str]
    harness: str
    agent: str
    lane: str | None


class _Waiter(NamedTuple):
    """What the queue needs to know of a due task."""

    task_id: str
    key: str
    line: _Line
    priority: int | None
    due_at: int
    after: tuple[str, ...]
    is_in_line: bool


_Rank = tuple[int, int, str, str]


class TaskQueue:
    """Tasks that need the same things share a line, so a choice looks only at the lines' heads."""

    def __init__(self, settings: TaskSettings, runs: Iterable[Run], due: Iterable[Task]) -> None:
        self.runs: dict[str, Run] = {}
        self.settling: set[str] = set()
        # By owner, when they last got a slot.
        self._served: dict[str, tuple[int, str]] = {}
        for run in runs:
            self.follow_run(run)
        self._waiters: dict[str, _Waiter] = {}
        # By a task's key, the keys of the due tasks that come after it.
        self._dependents: dict[str, set[str]] = {}
        self.adopt(settings)
        for task in due:
            self.follow(task)

    def adopt(self, settings: TaskSettings) -> None:
        """Take a new config, whose default priority may reorder the lines."""
        self.settings, self.config = settings, config_of(settings.config)
        self._lines: dict[_Line, list[_Rank]] = {}
        for waiter in self._waiters.values():
            self._join(waiter)

    @property
    def could_start_one(self) -> bool:
        return bool(self._lines) and self.has_room

    @property
    def has_room(self) -> bool:
        """A run that waits keeps its workspace, but doesn't count."""
        if self.settings.capped_until:
            return False
        return sum(not run.is_waiting for run in self.runs.values()) < self.config.max_concurrent

    def next_to_go_on(self) -> Run | None:
        """A run whose wait is over, if there is room for it."""
        ready = [run for run in self.runs.values() if run.is_waiting and not run.limited_until]
        return min(ready, key=lambda run: run.id) if ready and self.has_room else None

    def due_after(self, key: str) -> list[str]:
        return sorted(self._dependents.get(key, ()))

    @property
    def wanted_harnesses(self) -> set[str]:
        return {line.harness for line in self._lines}

    def due_on(self, harnesses: Set[str]) -> list[str]:
        return [waiter.key for waiter in self._waiters.values() if waiter.line.harness in harnesses]

    def follow(self, task: Task) -> None:
        self.withdraw(task.key)
        if task.due_at is not None:
            priority = task.chosen.priority or None
            waiter = _Waiter(
                task.id,
                task.key,
                _Line(task.owner, frozenset(task.authors), task.harness, task.agent, task.lane),
                priority,
                task.due_since or task.due_at,
                task.chosen.after or (),
                not task.waits_for,
            )
            self._waiters[task.key] = waiter
            for key in waiter.after:
                self._dependents.setdefault(key, set()).add(task.key)
            self._join(waiter)

    def withdraw(self, key: str) -> None:
        if not (waiter := self._waiters.pop(key, None)):
            return
        for earlier in set(waiter.after):
            self._dependents[earlier].remove(key)
            if not self._dependents[earlier]:
                del self._dependents[earlier]
        if waiter.is_in_line:
            line = self._lines[waiter.line]
            del line[bisect_left(line, self._rank(waiter))]
            if not line:
                del self._lines[waiter.line]

    def follow_run(self, run: Run) -> None:
        if run.slot is None:
            self.runs.pop(run.id, None)
            self.settling.discard(run.id)
        else:
            self.runs[run.id] = run
            got_slot = run.taken_up_at or run.started_at, run.id
            self._served[run.owner] = max(got_slot, self._served.get(run.owner, got_slot))
            if run.result:
                self.settling.add(run.id)

    def replace_part(
        self,
        run_ids: Set[str],
        keys: Set[str],
        settings: TaskSettings,
        runs: list[Run],
        due: list[Task],
    ) -> None:
        """Take over another node's changes to these runs and tasks."""
        self.runs = {run.id: run for run in self.runs.values() if run.id not in run_ids}
        self.settling -= run_ids
        for key in keys:
            self.withdraw(key)
        if settings.config != self.settings.config:
            self.adopt(settings)
        self.settings = settings
        for run in runs:
            self.follow_run(run)
        for task in due:
            self.follow(task)

    def free_slot(self) -> int:
        taken = {run.slot for run in self.runs.values()}
        return next(number for number in count() if number not in taken)

    def next_to_start(self, around: Availability, passed_over: Set[str]) -> str | None:
        """The key of the best task that nothing holds up. `passed_over` are tasks' ids.

        A slot goes to the owner who holds the fewest, and of those to who has gone without longest.
        """
        best: dict[str, _Rank] = {}
        for owner, head in self._heads(around, passed_over) if self.could_start_one else ():
            best[owner] = min(head, best.get(owner, head))
        held = Counter(run.owner for run in self.runs.values() if not run.is_waiting)

        def claim(owner: str) -> tuple[object, ...]:
            return held[owner], self._served.get(owner, ()), best[owner][1:]

        return best[min(best, key=claim)][-1] if best else None

    def why_waiting(self, task: Task, around: Availability) -> TaskWait | None:
        # One that was read a moment ago may have started since.
        if task.due_at is None or task.key not in self._waiters:
            return None
        if task.waits_for:
            return "after"
        if around.rooms[task.harness] == "offline":
            return "harnessOffline"
        if self.settings.capped_until:
            return "dailyCap"
        if (task.harness, task.agent) in around.limits:
            return "usageLimit"
        if task.id in self._unsettled(around):
            return "previousRun"
        if task.lane in self._taken_lanes(around):
            return "workspaceBusy"
        return "harnessBusy" if self.could_start_one else "maxConcurrent"

    def _heads(self, around: Availability, passed_over: Set[str]) -> Iterator[tuple[str, _Rank]]:
        taken = self._taken_lanes(around)
        unsettled = self._unsettled(around).union(passed_over)
        revoked = self.settings.being_revoked
        for line, ranks in self._lines.items():
            if around.has_room_for(line) and line.lane not in taken and not revoked & line.authors:
                startable = (rank for rank in ranks if rank[2] not in unsettled)
                if head := next(startable, None):
                    yield line.owner, head

    def _unsettled(self, around: Availability) -> set[str]:
        return {self.runs[run_id].task_id for run_id in self.settling}.union(around.ending_tasks)

    def _taken_lanes(self, around: Availability) -> set[str]:
        return {run.lane for run in self.runs.values() if run.lane}.union(around.busy_lanes)

    def _join(self, waiter: _Waiter) -> None:
        if waiter.is_in_line:
            insort(self._lines.setdefault(waiter.line, []), self._rank(waiter))

    def _rank(self, waiter: _Waiter) -> _Rank:
        """Priority 10 first, then the longest due, then the oldest, since ids go by time."""
        return -(waiter.priority or self.config.priority), waiter.due_at, waiter.task_id, waiter.key
