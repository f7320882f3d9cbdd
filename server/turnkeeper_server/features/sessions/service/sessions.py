"""Carries a command through: decide, store, and after the commit tell whoever should know."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_server.api.identity import NOBODY, Actor
from turnkeeper_server.engine.clock import Alarms
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import LogRow, Session, UsageLimit
from turnkeeper_server.features.sessions.rules import commands, events, usage_limits
from turnkeeper_server.features.sessions.rules import queue as rules
from turnkeeper_server.features.sessions.rules.editor import NotQueued
from turnkeeper_server.features.sessions.rules.slots import HarnessSlots
from turnkeeper_server.features.sessions.service import harness_notices
from turnkeeper_server.features.sessions.service.fanout import SessionFanout
from turnkeeper_server.features.sessions.service.journal import Journal
from turnkeeper_server.features.sessions.service.observers import Observers
from turnkeeper_server.features.sessions.service.purge import Purge
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore

_DELETIONS_REMEMBERED = 500


class SessionAlarm(Notice, frozen=True):
    """When the session's rules must next run by themselves, or None for never."""

    session_id: str
    when: int | None


HarnessObserver = Callable[[Transaction, str, bool], None]
"""Hears in the transaction that a harness came, went or has more room, and if it restarted."""


class SessionService:
    """Every change to a session goes through here."""

    def __init__(self, committer: Committer, fanout: SessionFanout) -> None:
        self._committer = committer
        self._fanout = fanout
        self.purge = Purge(committer)
        self._alarms = Alarms(
            committer.clock, lambda id: committer.submit_until_stored(partial(self._wake, id))
        )
        # Hears the id of each session that was made or changed, after the commit.
        self.on_saved: Callable[[str], None] = lambda _: None
        # Likewise of each whose turn has ended.
        self.on_turn_ended: Callable[[str], None] = lambda _: None
        self.observers = Observers()
        self.harness_observers: list[HarnessObserver] = []
        self.limit_observers: list[Callable[[Transaction], None]] = []
        committer.notices.on(
            SessionAlarm, lambda alarm: self._alarms.set(alarm.session_id, alarm.when)
        )
        committer.disk.on_room_again.append(lambda: committer.submit_until_stored(self._go_on))

    async def set_stored_alarms(self, tx: Transaction) -> None:
        for session_id, wake_at in await tx.database.read(queries.wake_times):
            self._alarms.set(session_id, wake_at)

    def create(self, tx: Transaction, session: Session) -> None:
        tx[SessionStore].save(session)
        tx.after_commit(partial(self.on_saved, session.id))
        tx.after_commit(
            partial(self._fanout.watchers.send_state, session.id, session, session.readers)
        )

    async def apply(
        self, tx: Transaction, session: Session, command: commands.Command, actor: Actor = NOBODY
    ) -> Session:
        """Return the session as this command left it."""
        slots = await tx[SlotStore].of(session.harness)
        try:
            after = self._step(tx, slots, session, command, actor)
        except NotQueued as missing:
            raise await _not_queued(tx, session, missing.action_id) from None
        if slots.next_in_line():
            await self.serve_line(tx, slots)
        return after

    async def apply_in_place(
        self, tx: Transaction, session: Session, command: commands.Command, actor: Actor
    ) -> Session:
        """Like `apply`, but no other session moves up until the caller calls `serve_line`."""
        return self._step(tx, await tx[SlotStore].of(session.harness), session, command, actor)

    async def apply_to_all(
        self,
        tx: Transaction,
        slots: HarnessSlots,
        session_ids: list[str],
        command: commands.Command,
    ) -> None:
        """Give one command to several sessions of a harness, before any moves up in line."""
        for session_id in session_ids:
            if record := await tx[SessionStore].get(session_id):
                self._step(tx, slots, record.session, command, NOBODY)
        await self.serve_line(tx, slots)

    async def serve_line(self, tx: Transaction, slots: HarnessSlots) -> None:
        while (session_id := slots.next_in_line()) and (
            record := await tx[SessionStore].get(session_id)
        ):
            self._step(tx, slots, record.session, commands.Tick(), NOBODY)

    def log_updates(
        self, tx: Transaction, session_id: str, action_id: str | None, updates: list[bytes]
    ) -> None:
        """Add the next updates of a turn, or with no `action_id` those from between turns."""
        journal = Journal(store := tx[SessionStore], session_id)
        for number, update in enumerate(updates, start=store.loaded(session_id).turn_updates + 1):
            journal.record_update(action_id, number if action_id else None, update)
        tx.after_commit(partial(self._fanout.subscriptions.log_grew, journal.close()))

    async def delete(self, tx: Transaction, session: Session) -> None:
        slots = await tx[SlotStore].of(session.harness)
        await tx[SessionStore].delete(session)
        tx.after_commit(self.purge.wake)
        if session.turn:
            tx.after_commit(partial(self.on_turn_ended, session.id))
        slots.forget(session)
        harness = (await tx[HarnessStore].all())[session.harness]
        deleted = (*harness.deleted_sessions, session.id)[-_DELETIONS_REMEMBERED:]
        tx[HarnessStore].save(replace(harness, deleted_sessions=deleted))
        tx.after_commit(partial(self._fanout.session_deleted, session.id, session.readers))
        tx.announce(SessionAlarm(session.id, None))
        harness_notices.announce_deletion(tx, session)
        self.observers.tell(tx, session, None, [])
        await self.serve_line(tx, slots)

    async def release_straggler(self, tx: Transaction, harness: str, action_id: str) -> None:
        """The harness has said its last word on a turn: a finish, or a refusal."""
        slots = await tx[SlotStore].of(harness)
        slots.release_straggler(action_id)
        await self.serve_line(tx, slots)
        self.harness_changed(tx, harness)

    def set_limit(
        self, tx: Transaction, slots: HarnessSlots, session: Session, limit: UsageLimit | None
    ) -> None:
        """For the session's agent on its harness. Whoever waits there is told after this job."""
        if limit != slots.limit_of(session.agent_preset):
            slots.change_agent(session.agent_preset, limit=limit)
            tx.follow_up(lambda: self.apply_to_all(tx, slots, slots.sessions(), commands.Tick()))
            for observer in self.limit_observers:
                observer(tx)

    def harness_changed(self, tx: Transaction, name: str, *, restarted: bool = False) -> None:
        for observer in self.harness_observers:
            observer(tx, name, restarted)

    def _step(
        self,
        tx: Transaction,
        slots: HarnessSlots,
        before: Session,
        command: commands.Command,
        actor: Actor,
    ) -> Session:
        room, limit = slots.room_for(before), slots.limit_of(before.agent_preset)
        after, happened = rules.decide(before, command, actor, room, tx.now, limit)
        if after is not before:
            (store := tx[SessionStore]).save(after)
            journal = Journal(store, after.id)
            for event in happened:
                journal.record(event)
            slots.follow(before, after)
            if limit and events.Dispatched in map(type, happened):
                self.set_limit(tx, slots, after, usage_limits.after_a_dispatch(limit, tx.now))
            tx.after_commit(partial(self._fan_out, before, after, happened, journal.close()))
            if after.wake_at != before.wake_at:
                tx.announce(SessionAlarm(after.id, after.wake_at))
            for event in happened:
                if notice := harness_notices.notice_for(event, before, after):
                    tx.announce(notice)
            self.observers.tell(tx, before, after, happened)
        return after

    def _fan_out(
        self, before: Session, after: Session, happened: list[events.Event], rows: list[LogRow]
    ) -> None:
        self.on_saved(after.id)
        if before.last_outcome is not after.last_outcome:
            self.on_turn_ended(after.id)
        self._fanout.subscriptions.log_grew(rows)
        self._fanout.session_changed(before, after, happened)

    async def _go_on(self, tx: Transaction) -> None:
        """No turn has started while the disk was full."""
        for name in [*await tx[HarnessStore].all()]:
            await self.serve_line(tx, await tx[SlotStore].of(name))
            self.harness_changed(tx, name)

    async def _wake(self, session_id: str, tx: Transaction) -> None:
        record = await tx[SessionStore].get(session_id)
        if record and record.session.turn and record.session.turn.delivered:
            heard_at = await tx[SessionStore].last_update_at(session_id)
            await self.apply(tx, record.session, commands.Hear(heard_at))
        if session := await self.apply_if_present(session_id, commands.Tick(), tx):
            # Even if unchanged: the clock may have gone back since the alarm rang.
            tx.after_commit(partial(self._alarms.set, session_id, session.wake_at))

    async def apply_if_present(
        self, session_id: str, command: commands.Command, tx: Transaction
    ) -> Session | None:
        if record := await tx[SessionStore].get(session_id):
            await self.apply(tx, record.session, command)
            return tx[SessionStore].loaded(session_id).session
        return None


async def _not_queued(tx: Transaction, session: Session, action_id: str) -> RpcError:
    record = await tx[SessionStore].action(action_id)
    if record is None or record.session_id != session.id:
        return refusal(Reason.NOT_QUEUED, f"this session has no entry {action_id!r}")
    state = views.action_state(session, record)
    message = f"the entry {action_id} is no longer waiting: its state is {state}"
    return refusal(Reason.NOT_QUEUED, message, state=state)
