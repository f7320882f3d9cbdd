"""Watches sessions and harnesses on behalf of runs, and tells each what concerns it."""

from collections.abc import Iterator
from functools import partial
from typing import TypeGuard

from msgspec.structs import replace

from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import CheckJob
from turnkeeper_protocol.questions import PermissionQuestion, Question, question_title
from turnkeeper_protocol.wire import Timestamp
from turnkeeper_protocol.wording import start_of
from turnkeeper_server.api.identity import GOAL_LOOP, NOBODY
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.sessions.rules.policy import DENIED_BY
from turnkeeper_server.features.sessions.service.binding import why_run_is_unserved, why_unlisted
from turnkeeper_server.features.sessions.service.reply_lookup import reply_through
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore
from turnkeeper_server.features.tasks.model import Run
from turnkeeper_server.features.tasks.rules import run_events
from turnkeeper_server.features.tasks.rules.run_events import CutShort, RunEvent
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.service.starter import RunStarter
from turnkeeper_server.features.tasks.store.tasks import TaskStore


class RunObserver:
    """Turns the events of sessions and harnesses into those of runs."""

    def __init__(self, runs: RunService, starter: RunStarter) -> None:
        self._runs = runs
        self._starter = starter

    async def pick_up(self, built_in: str | None, tx: Transaction) -> None:
        """Our built-in harness went down with this node. Each gets its full time to return."""
        for run in list((await tx[TaskStore].queue()).runs.values()):
            if run.terms.harness == built_in and run.terms.on_interrupt == "stop":
                await self._runs.tell(tx, run.id, CutShort("interrupted", "the server restarted"))
            await self._runs.tell(tx, run.id, run_events.HarnessSeen(online=True))
            if not (await tx[SlotStore].of(run.terms.harness)).online:
                await self._runs.tell(tx, run.id, run_events.HarnessSeen(online=False))
        self._starter.look_again(tx)

    def session_changed(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
    ) -> None:
        if run := before.run:
            tell = partial(self._runs.tell, tx, run.id)
            for run_event in _run_events(before, after, happened):
                tx.follow_up(partial(tell, run_event))
            for event in happened:
                if isinstance(event, events.JobEnded):
                    tx.follow_up(partial(self._job_ended, tx, run.id, before.harness, event))
                if _ends_the_round(event, before):
                    started = events.Started in map(type, happened)
                    reached = started or bool(before.turn and before.turn.delivered)
                    displaced = bool(before.turn and before.turn.was_asked_to_stop)
                    tx.follow_up(partial(self._round_ended, tx, run.id, event, reached, displaced))
        if _may_make_room(before, after):
            self._starter.look_again(tx)

    def harness_changed(self, tx: Transaction, name: str, restarted: bool) -> None:
        tx.follow_up(partial(self._harness_changed, tx, name, restarted))

    async def _harness_changed(self, tx: Transaction, name: str, restarted: bool) -> None:
        queue, online = await tx[TaskStore].queue(), (await tx[SlotStore].of(name)).online
        for run in [each for each in queue.runs.values() if each.terms.harness == name]:
            if restarted and run.terms.on_interrupt == "stop":
                await self._runs.tell(tx, run.id, CutShort("interrupted", "its harness restarted"))
            elif why := await _why_it_must_stop(tx, run):
                await self._runs.tell(tx, run.id, CutShort("stopped", why))
            if restarted:
                # A new process has none of the old one's jobs, just as an absent one has none.
                await self._runs.tell(tx, run.id, run_events.HarnessSeen(online=False))
            await self._runs.tell(tx, run.id, run_events.HarnessSeen(online))
        self._starter.look_again(tx)

    async def _job_ended(
        self, tx: Transaction, run_id: str, harness: str, ended: events.JobEnded
    ) -> None:
        order, result = ended.job.order, ended.result
        wants_protection = isinstance(order, CheckJob) and order.protect != ()
        can_protect = "protect" in (await tx[HarnessStore].all())[harness].can
        if isinstance(result, JobResult) and wants_protection and not can_protect:
            result = replace(result, unprotected=f"the harness {harness!r} keeps no checkpoints")
        await self._runs.tell(tx, run_id, run_events.JobEnded(ended.job.id, result))

    async def _round_ended(
        self,
        tx: Transaction,
        run_id: str,
        ended: events.Settled,
        reached_the_agent: bool,
        displaced: bool,
    ) -> None:
        record = await tx[SessionStore].action(ended.entry.action_id)
        seq = (record.finished_seq if record else None) or 0
        reply = None
        if record and reached_the_agent:
            reply = await reply_through(tx, record.session_id, seq)
        await self._runs.tell(
            tx, run_id, run_events.RoundEnded(ended.outcome, reply, seq, displaced)
        )


async def _why_it_must_stop(tx: Transaction, run: Run) -> str | None:
    harness = (await tx[HarnessStore].all())[run.terms.harness]
    if why := why_unlisted(harness, run.rerun_by, run.terms.workspace):
        return why
    record = await tx[SessionStore].get(run.session_id)
    return await why_run_is_unserved(tx, record.session) if record else None


def _may_make_room(before: Session, after: Session | None) -> bool:
    """A turn holds a slot, and a turn or a job holds its workspace."""
    if before.turn and not (after and after.turn and before.turn.action_id in after.entries):
        return True
    return bool(before.jobs) and not (after and after.jobs == before.jobs)


def _ends_the_round(event: events.Event, before: Session) -> TypeGuard[events.Settled]:
    """A round that a usage limit cuts off goes on in the entry that continues it."""
    if not isinstance(event, events.Settled):
        return False
    return event.entry.action_id == before.round_id and not event.outcome.continued_by


def _limited_until(session: Session) -> Timestamp | None:
    return session.waiting.until if session.waiting and session.is_limited else None


def _run_events(
    before: Session, after: Session | None, happened: list[events.Event]
) -> Iterator[RunEvent]:
    if after is None:
        yield CutShort("stopped", "its session was deleted")
        for job in before.jobs:
            yield run_events.JobEnded(job.id, "its session was deleted")
        return
    total = next((each.changes for each in happened if isinstance(each, events.Totalled)), None)
    if total or after.worktree != before.worktree:
        branch = after.worktree.present_branch if after.worktree else None
        yield run_events.WorkSeen(branch, branch and after.workspace_path, after.landing, total)
    if (until := _limited_until(after)) != _limited_until(before):
        yield run_events.LimitSeen(until)
    was_cut = not {events.CancelRequested, events.JobCancelled}.isdisjoint(map(type, happened))
    still_open = after.turn.questions if after.turn else ()
    for event in happened:
        match event:
            case events.Applied(kind="stop") if was_cut:
                yield CutShort("stopped", f"{event.actor.bot or event.actor.user} stopped its turn")
            case events.Returned(error=str(error)):
                yield run_events.LaunchFailed(error, was_resuming=bool(after.resume_id))
            case events.Asked(question=question) if question in still_open:
                yield run_events.QuestionOpened(question.request_id, _what_it_lacks(question))
            case events.QuestionClosed(rule=str(rule)) if rule.startswith(DENIED_BY):
                asked = next(each.question for each in happened if isinstance(each, events.Asked))
                yield run_events.CommandRejected(_subject_of(asked), rule.removeprefix(DENIED_BY))
            case events.QuestionClosed(request_id=request_id, actor=actor):
                by_a_person = actor != NOBODY and actor.bot != GOAL_LOOP
                yield run_events.QuestionClosed(request_id, by_a_person)
            case events.Spent(usd, action_id):
                yield run_events.Spent(usd, action_id, mid_turn=after.turn is not None)
            case events.Counted(tokens, action_id):
                yield run_events.Counted(tokens, action_id, mid_turn=action_id in after.entries)
            case events.Settled(entry=entry, outcome=outcome) if outcome.continued_by:
                if entry.action_id == before.round_id:
                    yield run_events.RoundCutOff()
            case events.FilesChanged(action_id):
                yield run_events.FilesChanged(action_id)
            case events.ContextLost():
                yield run_events.ContextLost(round_is_waiting=after.round_id in after.queue)


def _subject_of(question: Question) -> str:
    if isinstance(question, PermissionQuestion) and question.command:
        return start_of(" ".join(question.command[:1000].split()), 200)
    return question_title(question)


def _what_it_lacks(question: Question) -> str:
    if isinstance(question, PermissionQuestion):
        kind = str(question.tool_call.get("kind") or "other")[:40]
        rules = " and ".join(map(repr, question.suggested_rules))
        advice = rules and f" (it would be allowed by {rules} in `commands.allow`)"
        return f"the {kind} permission, for: {_subject_of(question)}{advice}"
    return f"an answer to: {question_title(question)}"
