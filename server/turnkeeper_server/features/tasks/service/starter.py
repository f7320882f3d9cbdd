"""Starts the best due tasks that have room, each in a session of its own."""

import logging
from functools import partial

from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.sessions import SessionCreate
from turnkeeper_protocol.tasks import TaskTerms
from turnkeeper_server.engine.clock import Alarms
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.person_limits import PersonLimits
from turnkeeper_server.features.access.service.tokens import known_identity
from turnkeeper_server.features.harnesses.service.offers import Binding, bind, needs_listing
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import RunRef, Worktree
from turnkeeper_server.features.sessions.rules import policy
from turnkeeper_server.features.sessions.service.binding import (
    BRANCH_PREFIX,
    new_session,
    why_unlisted,
)
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.tasks.model import Reply, Run, Task
from turnkeeper_server.features.tasks.rules import run_events, timetable, workspace_terms
from turnkeeper_server.features.tasks.rules.dependencies import starting_point
from turnkeeper_server.features.tasks.rules.task_queue import TaskQueue
from turnkeeper_server.features.tasks.rules.terms import terms_of
from turnkeeper_server.features.tasks.service.dependencies import latest_runs
from turnkeeper_server.features.tasks.service.fanout import availability
from turnkeeper_server.features.tasks.service.run_files import RunFiles, run_name
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.service.sharing import reply_still_stands
from turnkeeper_server.features.tasks.service.submission import require_abilities
from turnkeeper_server.features.tasks.store.tasks import TaskStore

logger = logging.getLogger(__name__)

_RETRY_MS = 60_000
_FIXED_BY_ITS_SESSION = (
    *("harness", "workspace", "scratch", "agent_preset"),
    *("isolation", "base", "permissions", "sandbox"),
)


class StarterAlarm(Notice, frozen=True):
    """When a usage limit ends that due tasks may be waiting for."""

    when: int


class RunStarter:
    """`faulty` are the tasks, by id, that are passed over for now since starting them failed."""

    def __init__(
        self,
        committer: Committer,
        sessions: SessionService,
        scheduler: Scheduler,
        runs: RunService,
        run_files: RunFiles,
        person_limits: PersonLimits,
    ) -> None:
        self._person_limits = person_limits
        self.faulty: dict[str, Task] = {}
        self._committer = committer
        self._sessions = sessions
        self._scheduler = scheduler
        self._runs = runs
        self._run_files = run_files
        alarms = Alarms(
            committer.clock, lambda _: committer.submit_until_stored(self._start_all_that_can)
        )
        committer.notices.on(StarterAlarm, lambda alarm: alarms.set("limit", alarm.when))

    def look_again(self, tx: Transaction) -> None:
        """Something may have made room, or come due."""
        tx.follow_up(lambda: self._start_all_that_can(tx))

    async def _start_all_that_can(self, tx: Transaction) -> None:
        await self._runs.release_settled(tx)
        queue = await tx[TaskStore].queue()
        while waiting_run := queue.next_to_go_on():
            await self._runs.tell(tx, waiting_run.id, run_events.SlotRegained())
        while queue.could_start_one:
            around = await availability(tx, queue.wanted_harnesses)
            if around.limits:
                tx.announce(StarterAlarm(min(around.limits.values())))
            key = queue.next_to_start(around, self.faulty.keys())
            if not key or not (task := await tx[TaskStore].get(key)):
                return
            # The job that made room, such as a turn's finish, isn't to blame for a fault here.
            start = partial(self._start_if_still_due, tx, task, queue)
            await tx.isolate(start, on_fault=partial(self._pass_over, task))

    def _pass_over(self, task: Task) -> None:
        logger.exception("starting a task failed, and is tried again in a minute")
        self.faulty[task.id] = task
        self._committer.clock.call_later(_RETRY_MS, partial(self._try_again, task.id))

    def _try_again(self, task_id: str) -> None:
        del self.faulty[task_id]
        self._committer.submit_until_stored(self._start_all_that_can)

    async def _start_if_still_due(self, tx: Transaction, task: Task, queue: TaskQueue) -> None:
        # The scheduler's own alarm may lag: after a sleep, the deadline may have passed.
        if await self._scheduler.change(tx, task, lambda *_: None):
            return
        harness = (await tx[HarnessStore].all())[task.harness]
        is_revoked = task.rerun_by and (await known_identity(tx, task.rerun_by)).revoked_at
        if is_revoked or why_unlisted(harness, task.rerun_by, task.workspace):
            await self._scheduler.change(tx, task, lambda t, _: timetable.call_off(t))
        elif reply := task.waiting_reply:
            await self._take_up(tx, task, reply, terms_of(task, queue.config), queue.free_slot())
        elif task.owed_at is None and await tx[TaskStore].has_run(task.id, task.due_at):
            await self._scheduler.change(tx, task, lambda t, _: timetable.already_run(t))
        else:
            await self._start(tx, task, terms_of(task, queue.config), queue.free_slot())

    async def _take_up(
        self, tx: Transaction, task: Task, reply: Reply, terms: TaskTerms, slot: int
    ) -> None:
        """On the task's present terms, so that a mended check or a raised limit applies."""
        run = await tx[TaskStore].run(reply.run_id)
        if not run or not await reply_still_stands(tx, task):
            await self._scheduler.change(tx, task, timetable.stop)
            return
        terms = replace(terms, **{name: getattr(run.terms, name) for name in _FIXED_BY_ITS_SESSION})
        deadline_at = timetable.deadline_after(terms, tx.now)
        await self._scheduler.change(tx, task, lambda t, _: timetable.begin_run(t, run.id))
        await self._runs.tell(
            tx, run.id, run_events.TakenUp(reply, terms, slot, task.lane, deadline_at)
        )

    async def _start(self, tx: Transaction, task: Task, terms: TaskTerms, slot: int) -> None:
        wanted = SessionCreate(
            task.agent, task.workspace, task.harness, task.key, task.permissions, "continue"
        )
        wanted.sandbox = terms.sandbox
        first: run_events.RunEvent = run_events.Began()
        creator = await known_identity(tx, task.creator)
        harness = (await tx[HarnessStore].all())[task.harness]
        listed_bot = creator.name if await needs_listing(tx, creator, harness) else None
        try:
            # Asked anew for each run: the offer, or the harness's `users`, may have changed.
            binding = await bind(tx, creator, wanted, for_task=True)
            require_abilities(binding.harness, task.chosen)
            await self._person_limits.require_bytes(tx, task.owner)
            if listed_bot and not task.privileged:
                _require_present_defaults(task, binding)
        except RpcError as error:
            binding = Binding(harness, task.agent, None)
            first = run_events.CutShort("failed", f"it can't start: {error.message}")

        run_id, isolated = str(uuid7()), terms.isolation == "worktree"
        name = run_name(task.key, run_id, tx.now)
        session = new_session(binding, task.owner, wanted, tx.now)
        session.run = RunRef(run_id, task.id, task.key, (*task.grants,), listed_bot)
        session.held = True
        session.budget_usd = terms.max_cost_usd
        earlier = await latest_runs(tx, task)
        if isolated:
            base, merge = starting_point(task, earlier)
            session.worktree = Worktree(branch=f"{BRANCH_PREFIX}{name}", base=base, merge=merge)
        self._sessions.create(tx, session)
        run = Run(
            id=run_id,
            task_id=task.id,
            key=task.key,
            heading=task.heading,
            owner=task.owner,
            session_id=session.id,
            terms=terms,
            work_dir=self._run_files.folder_for(name, tx.now),
            due_at=task.due_at or tx.now,
            cron_time=task.due_at if task.owed_at is None else None,
            started_at=tx.now,
            deadline_at=timetable.deadline_after(terms, tx.now),
            slot=slot,
            lane=task.lane,
            is_tentative=bool(terms.precheck),
            after_runs=tuple(each.id for each in earlier),
            rerun_by=task.rerun_by,
        )
        await self._scheduler.change(tx, task, lambda t, _: timetable.begin_run(t, run_id))
        await self._runs.begin(tx, run, first)


def _require_present_defaults(task: Task, binding: Binding) -> None:
    """Or a bot could go on rerunning a task that it made before the workspace was tightened."""
    loosens = policy.loosens(binding.default_permissions, task.permissions)
    if loosens or workspace_terms.is_outdated(task, binding.workspace):
        message = "its workspace's terms have changed since a bot made it. Submit it again"
        raise refusal(Reason.FORBIDDEN, message)
