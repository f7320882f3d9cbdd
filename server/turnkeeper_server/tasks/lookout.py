"""Watches sessions and harnesses on behalf of runs, and tells each what concerns it."""

from collections.abc import Iterator
from functools import partial

from turnkeeper_protocol.questions import PermissionQuestion, Question, question_title
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.harnesses.links import Links
from turnkeeper_server.harnesses.offers import still_serves
from turnkeeper_server.sessions import events
from turnkeeper_server.sessions.replies import ReplyReader
from turnkeeper_server.sessions.reply_lookup import reply_through
from turnkeeper_server.sessions.state import GOAL_LOOP, NOBODY, Session
from turnkeeper_server.tasks import happenings
from turnkeeper_server.tasks.happenings import CutShort, Happening
from turnkeeper_server.tasks.runner import Runner
from turnkeeper_server.tasks.starter import Starter


class Lookout:
    def __init__(self, runner: Runner, starter: Starter, links: Links) -> None:
        self._runner = runner
        self._starter = starter
        self._links = links

    async def pick_up(self, built_in: str | None, tx: Transaction) -> None:
        """Our built-in harness went down with this node. Others get their full time to return."""
        for run in list((await tx.tasks.board()).runs.values()):
            if run.terms.harness == built_in:
                await self._runner.tell(tx, run.id, CutShort("interrupted", "the server restarted"))
            await self._runner.tell(tx, run.id, happenings.HarnessSeen(online=True))
            if not (await tx.pool(run.terms.harness)).online:
                await self._runner.tell(tx, run.id, happenings.HarnessSeen(online=False))
        self._starter.look_again(tx)

    def session_changed(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
    ) -> None:
        if run := before.run:
            tell = partial(self._runner.tell, tx, run.id)
            for happening in _happenings(after, happened):
                tx.follow_up(partial(tell, happening))
            for event in happened:
                if isinstance(event, events.Settled) and event.entry.action_id == before.round_id:
                    started = events.Started in map(type, happened)
                    reached = started or bool(before.turn and before.turn.delivered)
                    displaced = bool(before.turn and before.turn.cancelling)
                    tx.follow_up(partial(self._round_ended, tx, run.id, event, reached, displaced))
        if before.turn and not (after and before.turn.action_id in after.entries and after.turn):
            self._starter.look_again(tx)

    def harness_changed(self, tx: Transaction, name: str, *, restarted: bool = False) -> None:
        tx.follow_up(partial(self._harness_changed, tx, name, restarted))

    async def _harness_changed(self, tx: Transaction, name: str, restarted: bool) -> None:
        board, online = await tx.tasks.board(), (await tx.pool(name)).online
        for run in [each for each in board.runs.values() if each.terms.harness == name]:
            if restarted:
                await self._runner.tell(
                    tx, run.id, CutShort("interrupted", "its harness restarted")
                )
            elif not await still_serves(tx, (await tx.harnesses())[name], run.owner):
                why = f"its harness no longer lists {run.owner!r} among its `users`"
                await self._runner.tell(tx, run.id, CutShort("stopped", why))
            # A new process has none of the old one's jobs, just as an absent one has none for us.
            await self._runner.tell(tx, run.id, happenings.HarnessSeen(online and not restarted))
        wanted = {run.job.id for run in board.runs.values() if run.job and not run.result}
        tx.after_commit(partial(self._links.cancel_jobs_other_than, name, wanted))
        self._starter.look_again(tx)

    async def _round_ended(
        self,
        tx: Transaction,
        run_id: str,
        ended: events.Settled,
        reached_the_agent: bool,
        displaced: bool,
    ) -> None:
        record = await tx.action(ended.entry.action_id)
        seq = (record.finished_seq if record else None) or 0
        reply = None
        if record and reached_the_agent:
            reader = ReplyReader()
            reply = await reply_through(tx.database, record.session_id, seq, reader, tx.changes.log)
        await self._runner.tell(
            tx, run_id, happenings.RoundEnded(ended.outcome, reply, seq, displaced)
        )


def _happenings(after: Session | None, happened: list[events.Event]) -> Iterator[Happening]:
    if after is None:
        yield CutShort("stopped", "its session was deleted")
        return
    still_open = after.turn.questions if after.turn else ()
    for event in happened:
        match event:
            case events.Applied(kind="stop") if events.CancelRequested in map(type, happened):
                yield CutShort("stopped", f"{event.actor.bot or event.actor.user} stopped its turn")
            case events.Returned(error=str(error)):
                yield happenings.LaunchFailed(error)
            case events.Asked(question=question) if question in still_open:
                yield happenings.QuestionOpened(question.request_id, _what_it_lacks(question))
            case events.QuestionClosed(request_id=request_id, actor=actor):
                by_a_person = actor != NOBODY and actor.bot != GOAL_LOOP
                yield happenings.QuestionClosed(request_id, by_a_person)
            case events.Spent(usd, action_id):
                yield happenings.Spent(usd, action_id, mid_turn=after.turn is not None)
            case events.ContextLost():
                yield happenings.ContextLost(round_is_waiting=after.round_id in after.queue)


def _what_it_lacks(question: Question) -> str:
    if isinstance(question, PermissionQuestion):
        kind = str(question.tool_call.get("kind") or "other")[:40]
        return f"the {kind} permission, for: {question_title(question)}"
    return f"an answer to: {question_title(question)}"
