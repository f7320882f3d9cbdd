"""Carries a run through: lets the goal loop decide, does what it orders, and ends it."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import assert_never

import msgspec
from msgspec import Raw
from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import JobCancel, JobResult, JobStart
from turnkeeper_protocol.jobs import CheckJob, WorktreeJob
from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.tasks import TaskTerms
from turnkeeper_server.api.identity import GOAL_LOOP, Actor
from turnkeeper_server.engine.clock import Alarms
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.metrics import SLOW
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.service.connections import HarnessConnections, told
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.rules.replies import ReplyReader
from turnkeeper_server.features.sessions.service.reply_lookup import reply_through
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore
from turnkeeper_server.features.tasks import views
from turnkeeper_server.features.tasks.model import Job, Run, Task
from turnkeeper_server.features.tasks.rules import goal_loop, prompts, run_events, timetable
from turnkeeper_server.features.tasks.service.run_files import RunFiles
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.store.tasks import TaskStore

logger = logging.getLogger(__name__)

_JOB_OUTPUT_CHARACTERS = 32 * KIB


class JobOffered(Notice, frozen=True):
    """The node that has this harness's connection is to send it `job.start`."""

    harness: str
    run_id: str
    start: JobStart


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
        connections: HarnessConnections,
        scheduler: Scheduler,
        run_files: RunFiles,
    ) -> None:
        self._committer = committer
        self._sessions = sessions
        self._connections = connections
        self._scheduler = scheduler
        self._run_files = run_files
        # Awaited inside the transaction in which a run ends.
        self.on_end: list[Callable[[Transaction, Run], Awaitable[None]]] = []
        metrics = committer.metrics
        self._delays = metrics.seconds("run_delay", "From a run's due time to its start", SLOW)
        self._late = metrics.counter("late_runs", "Runs that started over a minute late")
        self._ended = metrics.counter("runs", "Runs that ended", "result")
        alarms = Alarms(committer.clock, lambda run_id: self._tell_later(run_id, run_events.Tick()))
        committer.notices.on(RunAlarm, lambda alarm: alarms.set(alarm.run_id, alarm.when))
        committer.notices.on(JobOffered, self._offer_job)

    async def begin(self, tx: Transaction, run: Run, event: run_events.RunEvent) -> None:
        await tx[TaskStore].save_run(run)
        self._run_files.update(tx, run, body=await tx[TaskStore].body(run.task_id))
        tx.after_commit(partial(self._count_start, run))
        await self.tell(tx, run.id, event)

    async def tell(self, tx: Transaction, run_id: str, event: run_events.RunEvent) -> None:
        """Once a run has given up its slot, only word of its cost still matters."""
        before = (await tx[TaskStore].queue()).runs.get(run_id)
        if not before and isinstance(event, run_events.Spent):
            before = await tx[TaskStore].run(run_id)
        if not before:
            return
        run, orders = goal_loop.decide(before, event, tx.now)
        for order in orders:
            await self._carry_out(tx, run, order)
        if run.result and not before.result:
            await self._end(tx, run)
        elif run.result and run.cost_usd != before.cost_usd:
            reports = await tx[TaskStore].reports(run.id)
            self._report(tx, run, reports.report if reports else "")
        if run != before:
            await tx[TaskStore].save_run(run)
            await self._show_on_task(tx, run)
            if run.result:
                self._scheduler.on_due(tx)
        tx.announce(RunAlarm(run_id, goal_loop.wake_at(run)))

    async def release_settled(self, tx: Transaction) -> None:
        """Free the slots of ended runs whose turn and job are over, or whose harness is away."""
        queue = await tx[TaskStore].queue()
        for run in [queue.runs[run_id] for run_id in queue.settling]:
            slots = await tx[SlotStore].of(run.terms.harness)
            if not run.job and not (slots.online and run.last_turn in slots.taken):
                await tx[TaskStore].save_run(replace(run, slot=None))

    async def _carry_out(self, tx: Transaction, run: Run, order: run_events.Order) -> None:
        match order:
            case run_events.SendRound(note, briefing):
                prompt = prompts.follow_up(note or "")
                if briefing:
                    prompt = prompts.briefing(await tx[TaskStore].body(run.task_id), run, note)
                await self._command(tx, run, commands.Round(str(uuid7()), prompt))
            case run_events.StartJob():
                if run.job and (session := await _session_of(tx, run)):
                    tx.announce(
                        JobOffered(session.harness, run.id, _job_start(run, run.job, session))
                    )
            case run_events.UseWorktree(folder):
                await self._command(tx, run, commands.UseFolder(folder))
            case run_events.LetOthersRun():
                await self._command(tx, run, commands.Hold(held=False))
            case run_events.Decline(request_id):
                await self._command(tx, run, commands.Decline(request_id))
            case _:
                assert_never(order)

    async def _command(self, tx: Transaction, run: Run, command: commands.Command) -> None:
        if session := await _session_of(tx, run):
            await self._sessions.apply(tx, session, command, Actor(run.owner, GOAL_LOOP))

    async def _end(self, tx: Transaction, run: Run) -> None:
        slots = await tx[SlotStore].of(run.terms.harness)
        own_slots = (slot for slot in slots.taken.values() if slot.session_id == run.session_id)
        run.last_turn = next((slot.action_id for slot in own_slots), None)
        last_reply = await _last_reply(tx, run)
        await self._command(tx, run, commands.EndRun())
        if run.job and slots.online:
            tx.announce(told(run.terms.harness, methods.JOB_CANCEL, JobCancel(run.job.id)))
        else:
            run.job = None
        self._report(tx, run, last_reply)
        tx.after_commit(partial(self._count_ending, run))
        for observer in self.on_end:
            await observer(tx, run)

    def _report(self, tx: Transaction, run: Run, last_reply: str) -> None:
        run.work_dir = self._run_files.on_this_node(run.work_dir)
        tx[TaskStore].save_reports(run.id, reports := views.reports(run, last_reply))
        self._run_files.update(tx, run, reports=reports)

    async def _show_on_task(self, tx: Transaction, run: Run) -> None:
        def note(task: Task, terms: TaskTerms) -> None:
            if task.running == run.id:
                task.goal_revision = run.goal_revision
                timetable.note_run(task, terms, views.execution(run), tx.now)
            else:
                timetable.amend_run(task, views.execution(run))

        if task := await tx[TaskStore].get(run.key):
            await self._scheduler.change(tx, task, note)

    def _offer_job(self, offer: JobOffered) -> None:
        job_id = offer.start.job_id

        def on_reply(reply: Raw | str) -> None:
            self._tell_later(offer.run_id, run_events.JobEnded(job_id, _job_result(reply)))

        self._connections.request(offer.harness, methods.JOB_START, job_id, offer.start, on_reply)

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


def _job_start(run: Run, job: Job, session: Session) -> JobStart:
    names = ("workspace", "workspace_path", "agent_preset", "sandbox")
    place = {name: getattr(session, name) for name in names}
    place |= {"job_id": job.id, "agent_session_id": session.id}
    if job.kind == "worktree":
        return WorktreeJob(branch=str(run.branch), **place)
    return CheckJob(command=str(run.terms.check), **place)


async def _session_of(tx: Transaction, run: Run) -> Session | None:
    record = await tx[SessionStore].get(run.session_id)
    return record.session if record else None


async def _last_reply(tx: Transaction, run: Run) -> str:
    """What the running round has said so far, or else the last round that said anything."""
    if not (record := await tx[SessionStore].get(run.session_id)):
        return ""
    turn = record.session.turn
    mid_round = turn and turn.delivered and turn.action_id == record.session.round_id
    for seq in filter(None, (record.last_seq if mid_round else None, run.reply_seq)):
        reply = await reply_through(
            tx.database, run.session_id, seq, ReplyReader(), tx[SessionStore].changes.log
        )
        if reply.text:
            return reply.text
    return ""


def _job_result(reply: Raw | str) -> JobResult | str:
    try:
        result = reply if isinstance(reply, str) else methods.JOB_START.decode_result(reply)
    except msgspec.DecodeError as error:
        return f"its answer is malformed: {error}"
    if isinstance(result, JobResult):
        result.output = result.output[-_JOB_OUTPUT_CHARACTERS:]
    return result
