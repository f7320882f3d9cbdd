"""Carries a run through: lets the goal loop decide, does what it orders, and ends it."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import assert_never

from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.tasks import TaskTerms
from turnkeeper_protocol.wording import end_of
from turnkeeper_server.api.identity import GOAL_LOOP, Actor
from turnkeeper_server.engine.clock import Alarms
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.metrics import SLOW
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.changes.model import Work
from turnkeeper_server.features.sessions.model import Job as SessionJob
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.reply_lookup import reply_through
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.model import Job, Run, Task
from turnkeeper_server.features.tasks.rules import (
    goal_loop,
    prompts,
    run_events,
    run_jobs,
    timetable,
)
from turnkeeper_server.features.tasks.service.run_files import RunFiles
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.store.tasks import TaskStore

logger = logging.getLogger(__name__)

_REPORT_CHARACTERS = 4000


class RunAlarm(Notice, frozen=True):
    """When the goal loop must next look at the run by itself, or None for never."""

    run_id: str
    when: int | None


class RunService:
    """Every change to a run goes through `tell`."""

    def __init__(
        self,
        committer: Committer,
        sessions: SessionService,
        scheduler: Scheduler,
        run_files: RunFiles,
    ) -> None:
        self._committer = committer
        self._sessions = sessions
        self._scheduler = scheduler
        self._run_files = run_files
        # Awaited inside the transaction in which a run ends, or its result changes.
        self.on_end: list[Callable[[Transaction, Run], Awaitable[None]]] = []
        metrics = committer.metrics
        self._delays = metrics.seconds("run_delay", "From a run's due time to its start", SLOW)
        self._late = metrics.counter("late_runs", "Runs that started over a minute late")
        self._ended = metrics.counter("runs", "Runs that ended", "result")
        alarms = Alarms(committer.clock, lambda run_id: self._tell_later(run_id, run_events.Tick()))
        committer.notices.on(RunAlarm, lambda alarm: alarms.set(alarm.run_id, alarm.when))

    async def begin(self, tx: Transaction, run: Run, event: run_events.RunEvent) -> None:
        await tx[TaskStore].save_run(run)
        if not run.is_tentative:
            await self._make_known(tx, run)
        await self.tell(tx, run.id, event)

    async def tell(self, tx: Transaction, run_id: str, event: run_events.RunEvent) -> None:
        queue = await tx[TaskStore].queue()
        before = queue.runs.get(run_id)
        if not before and isinstance(event, run_events.MATTER_AFTER_THE_END):
            before = await tx[TaskStore].run(run_id)
        if not before:
            return
        run, orders = goal_loop.decide(before, event, tx.now, queue.settings.capped_until)
        if run_events.Skip() in orders:
            await self._skip(tx, run)
            return
        if before.is_tentative and not run.is_tentative:
            await self._make_known(tx, run)
        for order in orders:
            await self._carry_out(tx, run, order)
        if run.result and not before.result:
            await self._end(tx, run)
        elif run.result and _is_news(before, run):
            await self._report(
                tx, run, await _last_reply(tx, run), is_news=run.result != before.result
            )
        if run != before:
            await tx[TaskStore].save_run(run)
            await self._show_on_task(tx, run)
            if run.late_job != before.late_job:
                await self._scheduler.tell_dependents(tx, run.key)
            if run.result or run.is_waiting:
                self._scheduler.on_due(tx)
        tx.announce(RunAlarm(run_id, goal_loop.wake_at(run)))

    async def work_of(self, tx: Transaction, session: Session) -> Work | None:
        """For a caller who wants to undo, land, publish or discard in a run's session."""
        if not (run := await tx[TaskStore].run(session.run.id) if session.run else None):
            return None
        if not run.result:
            raise refusal(Reason.INVALID_STATE, f"the task {run.key!r} is running; stop it first")
        return Work(run_jobs.title_of(run), run_jobs.check_of(run), run.terms.timeout_ms)

    async def release_settled(self, tx: Transaction) -> None:
        """Free the slots of ended runs whose turn and job are over, or whose harness is away."""
        queue = await tx[TaskStore].queue()
        for run in [queue.runs[run_id] for run_id in queue.settling]:
            slots = await tx[SlotStore].of(run.terms.harness)
            if not run.job and not (slots.online and run.last_turn in slots.taken):
                await tx[TaskStore].save_run(replace(run, slot=None))

    async def _make_known(self, tx: Transaction, run: Run) -> None:
        self._run_files.update(tx, run, body=await tx[TaskStore].body(run.task_id))
        tx.after_commit(partial(self._count_start, run))

    async def _skip(self, tx: Transaction, run: Run) -> None:
        await tx[TaskStore].delete_run(run)
        if session := await _session_of(tx, run):
            await self._sessions.delete(tx, session)
        if task := await tx[TaskStore].get(run.key):
            await self._scheduler.change(tx, task, partial(timetable.skip_run, due_at=run.due_at))
        tx.announce(RunAlarm(run.id, None))
        self._scheduler.on_due(tx)

    async def _carry_out(self, tx: Transaction, run: Run, order: run_events.Order) -> None:
        match order:
            case run_events.SendRound(note, briefing):
                prompt, action_id = prompts.follow_up(run, note), str(uuid7())
                run.first_turn = run.first_turn or action_id
                if briefing:
                    content = await tx[TaskStore].body(run.task_id)
                    prompt = prompts.briefing(content, run, note, await _earlier_reports(tx, run))
                await self._command(tx, run, commands.Round(action_id, prompt, run.is_waiting))
            case run_events.StartJob(job):
                await self._start_job(tx, run, job)
            case run_events.CancelJob(job):
                await self._command(tx, run, commands.CancelJob(job.id))
            case run_events.TakeUpSession():
                await self._command(tx, run, commands.TakeUpRun(_budget_of(run)))
            case run_events.HoldSession(held):
                await self._command(tx, run, commands.Hold(held))
            case run_events.Decline(request_id):
                await self._command(tx, run, commands.Decline(request_id))
            case run_events.ForgetContext():
                await self._command(tx, run, commands.Report(resume_id=""))
            case run_events.Skip():
                raise AssertionError("it replaces every other order")
            case _:
                assert_never(order)

    async def _start_job(self, tx: Transaction, run: Run, job: Job) -> None:
        if session := await _session_of(tx, run):
            order = run_jobs.job_start(run, job, session)
            added = SessionJob(order, _actor(run), run.terms.timeout_ms)
            await self._command(tx, run, commands.AddJob(added))
        else:
            ended = run_events.JobEnded(job.id, "its session was deleted")
            tx.follow_up(partial(self.tell, tx, run.id, ended))

    async def _command(self, tx: Transaction, run: Run, command: commands.Command) -> None:
        if session := await _session_of(tx, run):
            await self._sessions.apply(tx, session, command, _actor(run))

    async def _end(self, tx: Transaction, run: Run) -> None:
        slots = await tx[SlotStore].of(run.terms.harness)
        own_slots = (slot for slot in slots.taken.values() if slot.session_id == run.session_id)
        # What ends the run may have ended its turn a moment before, as a harness's restart does.
        outcome = session.last_outcome if (session := await _session_of(tx, run)) else None
        ended = outcome.action_id if outcome else None
        run.last_turn = next((slot.action_id for slot in own_slots), ended)
        last_reply = await _last_reply(tx, run)
        await self._command(tx, run, commands.EndRun())
        if run.job:
            await self._command(tx, run, commands.CancelJob(run.job.id))
        run.job = run.job if slots.online and await _session_of(tx, run) else None
        await self._report(tx, run, last_reply, is_news=True)
        tx.after_commit(partial(self._count_ending, run))

    async def _report(self, tx: Transaction, run: Run, last_reply: str, *, is_news: bool) -> None:
        run.work_dir = self._run_files.on_this_node(run.work_dir)
        tx[TaskStore].save_reports(run.id, reports := views.reports(run, last_reply))
        self._run_files.update(tx, run, reports=reports)
        for observer in self.on_end if is_news else ():
            await observer(tx, run)

    async def _show_on_task(self, tx: Transaction, run: Run) -> None:
        def note(task: Task, terms: TaskTerms) -> None:
            if task.running == run.id:
                task.goal_revision = run.goal_revision
                timetable.note_run(task, terms, views.execution(run), tx.now)
            else:
                timetable.amend_run(task, views.execution(run))

        if not run.is_tentative and (task := await tx[TaskStore].get(run.key)):
            await self._scheduler.change(tx, task, note)

    def _count_start(self, run: Run) -> None:
        delay = run.started_at - run.due_at
        self._delays.observe(delay / 1000)
        self._late.inc(delay > timetable.LATE_MS)

    def _count_ending(self, run: Run) -> None:
        self._ended.labels(run.result).inc()
        logger.info(
            "a run ended", extra={"facts": {"task": run.key, "run": run.id, "result": run.result}}
        )

    def _tell_later(self, run_id: str, event: run_events.RunEvent) -> None:
        self._committer.submit_until_stored(lambda tx: self.tell(tx, run_id, event))


def _actor(run: Run) -> Actor:
    return Actor(run.reply.author if run.reply else run.owner, GOAL_LOOP)


def _budget_of(run: Run) -> float | None:
    cap = run.terms.max_cost_usd
    return None if cap is None else round(max(cap - (run.cost_usd or 0), 0), 9)


def _is_news(before: Run, after: Run) -> bool:
    """Whether an ended run's reports must be written again."""
    if after.is_pruned and not before.is_pruned:
        return False  # That would bring back a folder that is being pruned too.
    return views.execution(before) != views.execution(after)


async def _earlier_reports(tx: Transaction, run: Run) -> dict[str, str]:
    found = {}
    for run_id in run.after_runs:
        earlier, reports = await tx[TaskStore].run(run_id), await tx[TaskStore].reports(run_id)
        if earlier and reports:
            found[earlier.key] = end_of(reports.report, _REPORT_CHARACTERS)
    return found


async def _session_of(tx: Transaction, run: Run) -> Session | None:
    record = await tx[SessionStore].get(run.session_id)
    return record.session if record else None


async def _last_reply(tx: Transaction, run: Run) -> str:
    """What the running round has said so far, or else the last round that said anything."""
    if not (record := await tx[SessionStore].get(run.session_id)):
        reports = await tx[TaskStore].reports(run.id)
        return views.reply_in(reports) if reports else ""
    turn = record.session.turn
    mid_round = turn and turn.delivered and turn.action_id == record.session.round_id
    for seq in filter(None, (record.last_seq if mid_round else None, run.reply_seq)):
        reply = await reply_through(tx, run.session_id, seq)
        if reply.text:
            return reply.text
    return ""
