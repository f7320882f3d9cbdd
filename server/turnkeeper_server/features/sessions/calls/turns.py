"""What a harness says about its turns and agents."""

import asyncio
from functools import partial

import anyio
from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.errors import Reason, check_limit, refusal
from turnkeeper_protocol.harness import (
    USAGE_LIMIT,
    AgentReport,
    AgentUpdate,
    Answered,
    TurnAsk,
    TurnChanges,
    TurnFinish,
    TurnUpdate,
)
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Cancelled, PermissionQuestion
from turnkeeper_protocol.wire import Empty, JsonObject, encode, epoch_ms
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import access, commands, titles, usage_limits
from turnkeeper_server.features.sessions.rules.editor import shortened
from turnkeeper_server.features.sessions.rules.shell.reading import UNREADABLE, Reading, read
from turnkeeper_server.features.sessions.service.log_limits import LogLimits
from turnkeeper_server.features.sessions.service.reply_lookup import read_ahead
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.service.waits import Subject, Waits
from turnkeeper_server.features.sessions.store.sessions import SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore

_ABSURD_USD = 1e12


class TurnCalls:
    """A call about a turn that has already ended succeeds and changes nothing."""

    def __init__(
        self, committer: Committer, service: SessionService, waits: Waits, log_limits: LogLimits
    ) -> None:
        self._log_limits = log_limits
        self._committer = committer
        self._service = service
        self._waits = waits

    def add_routes(self, router: Router) -> None:
        router.changes(methods.TURN_UPDATE, self._update)
        router.changes(methods.TURN_ASK, self._ask, prepare=_read_command)
        router.changes(methods.TURN_FINISH, self._finish, prepare=self._read_reply)
        router.changes(methods.TURN_CHANGES, self._amend)
        router.changes(methods.AGENT_REPORT, self._report)
        router.changes(methods.AGENT_UPDATE, self._update_between_turns)

    async def _update(self, tx: Transaction, call: Call, params: TurnUpdate) -> Empty:
        session = await _session_running(tx, call, params.action_id)
        if not session or not session.turn:
            return Empty()
        turn = session.turn
        stored = tx[SessionStore].loaded(session.id).turn_updates if turn.delivered else 0
        if params.seq > stored + 1 and not turn.is_log_closed:
            message = f"`seq` {params.seq} would leave a gap: the next update is {stored + 1}"
            raise refusal(Reason.INVALID_PARAMS, message, expectedSeq=stored + 1)
        fresh = params.updates[max(stored + 1 - params.seq, 0) :]
        updates = _encoded(fresh)
        if params.tokens is not None and params.tokens > (turn.tokens or 0):
            session = await self._service.apply(tx, session, commands.CountTokens(params.tokens))
        if updates and not await self._log_limits.admit(tx, session.id, turn):
            await self._note_costs(tx, session.id, fresh)
            return Empty()
        if not turn.delivered:
            await self._service.apply(tx, session, commands.Deliver(turn.action_id, turn.attempt))
        if updates:
            if turn.is_silent:
                await self._service.apply(tx, session, commands.Hear(tx.now))
            self._service.log_updates(tx, session.id, turn.action_id, updates)
            await self._note_titles(tx, session.id, fresh)
            await self._note_costs(tx, session.id, fresh)
        return Empty()

    async def _ask(
        self, tx: Transaction, call: Call, params: TurnAsk
    ) -> Answered | Later[Answered]:
        if not (session := await _session_running(tx, call, params.action_id)):
            return Answered(Cancelled())
        request_id = params.question.request_id
        if answer := await tx[SessionStore].answer(session.id, request_id):
            return Answered(answer)
        if session.turn and not await self._log_limits.admit(tx, session.id, session.turn):
            return Answered(Cancelled())
        ask = commands.Ask(params.action_id, params.question, call.prepared)
        await self._service.apply(tx, session, ask)
        if answer := tx[SessionStore].changes.answers.get((session.id, request_id)):
            return Answered(answer)
        later: Later[Answered] = asyncio.get_running_loop().create_future()
        subject: Subject = ("question", request_id)
        tx.after_commit(partial(self._waits.add, session.id, subject, call.caller, later))
        return later

    async def _read_reply(self, call: Call, params: TurnFinish) -> None:
        await read_ahead(self._committer, call.caller.name, params.action_id)

    async def _finish(self, tx: Transaction, call: Call, params: TurnFinish) -> Empty:
        if session := await _session_running(tx, call, params.action_id):
            finish = commands.Finish(
                params.action_id,
                params.stop_reason,
                params.error,
                tuple(map(str.lower, params.injected)),
                _cut(params.changes),
                _cut(params.total_changes),
                str(uuid7()) if params.stop_reason == USAGE_LIMIT else None,
                params.tokens,
            )
            await self._note_limit(tx, session, params)
            await self._service.apply(tx, session, finish)
        else:
            await self._note_late_changes(tx, call, params)
            await self._service.release_straggler(tx, call.caller.name, params.action_id)
        return Empty()

    async def _note_limit(self, tx: Transaction, session: Session, finish: TurnFinish) -> None:
        slots = await tx[SlotStore].of(session.harness)
        limit = slots.limit_of(session.agent_preset)
        if finish.stop_reason == USAGE_LIMIT:
            resets_at = epoch_ms(finish.resets_at) if finish.resets_at else None
            error = finish.error and shortened(finish.error)
            self._service.set_limit(
                tx, slots, session, usage_limits.hit(limit, resets_at, error, tx.now)
            )
        elif limit and finish.stop_reason == "end_turn" and not finish.error:
            self._service.set_limit(tx, slots, session, usage_limits.after_a_success(limit))

    async def _amend(self, tx: Transaction, call: Call, params: TurnChanges) -> Empty:
        if await _session_running(tx, call, params.action_id):
            raise refusal(
                Reason.INVALID_STATE, "the turn is running: `turn.finish` takes `changes`"
            )
        await self._note_late_changes(tx, call, params)
        return Empty()

    async def _note_late_changes(
        self, tx: Transaction, call: Call, params: TurnFinish | TurnChanges
    ) -> None:
        """Only the first word on a turn that was interrupted counts."""
        action = await tx[SessionStore].action(params.action_id) if params.changes else None
        outcome, changes = action.outcome if action else None, _cut(params.changes)
        if (
            not (action and outcome and changes)
            or outcome.changes
            or outcome.state != "interrupted"
        ):
            return
        amend = commands.Amend(params.action_id, changes, _cut(params.total_changes))
        record = await tx[SessionStore].get(action.session_id)
        # A harness may list any action as a straggler of its own.
        if record and record.session.harness == call.caller.name:
            await self._service.apply(tx, record.session, amend)
            tx[SessionStore].amend(replace(action, outcome=replace(outcome, changes=changes)))

    async def _report(self, tx: Transaction, call: Call, params: AgentReport) -> Empty:
        session = await _bound_session(tx, call, params.agent_session_id)
        if params.config_options is not None:
            size = len(encode(params.config_options))
            check_limit("`configOptions`", size, LIMITS.config_options_bytes)
            tx[SessionStore].edit().changes.config_options[session.id] = params.config_options
        if params.quota is not None:
            slots = await tx[SlotStore].of(session.harness)
            slots.change_agent(session.agent_preset, quota=params.quota, quota_at=tx.now)
        report = commands.Report(params.resume_id, params.rejected, params.may_act_unasked)
        await self._service.apply(tx, session, report)
        return Empty()

    async def _update_between_turns(
        self, tx: Transaction, call: Call, params: AgentUpdate
    ) -> Empty:
        session = await _bound_session(tx, call, params.agent_session_id)
        if updates := _encoded(params.updates):
            if not await self._log_limits.why_no_room(tx, session.id):
                self._service.log_updates(tx, session.id, None, updates)
            about_it = [
                u for u in params.updates if u.get("sessionUpdate") == "session_info_update"
            ]
            await self._note_titles(tx, session.id, about_it)
            await self._note_costs(tx, session.id, params.updates)
        return Empty()

    async def _note_titles(
        self, tx: Transaction, session_id: str, updates: list[JsonObject]
    ) -> None:
        store = tx[SessionStore]
        for command in titles.commands_for(store.loaded(session_id).session, updates):
            await self._service.apply(tx, store.loaded(session_id).session, command)

    async def _note_costs(
        self, tx: Transaction, session_id: str, updates: list[JsonObject]
    ) -> None:
        for update in updates:
            match update:
                case {
                    "sessionUpdate": "usage_update",
                    "cost": {"currency": "USD", "amount": int(total) | float(total)},
                } if 0 <= total < _ABSURD_USD:
                    await self._service.apply(
                        tx, tx[SessionStore].loaded(session_id).session, commands.Spend(total)
                    )


def _cut(changes: Changes | None) -> Changes | None:
    """A long list is cut and not refused, since a refusal would leave its turn hanging."""
    return changes.cut(LIMITS.listed_files) if changes else None


def _encoded(updates: list[JsonObject]) -> list[bytes]:
    check_limit("the call", len(updates), LIMITS.updates_per_call, "updates")
    encoded = [encode(update) for update in updates]
    check_limit("an update", max(map(len, encoded), default=0), LIMITS.update_bytes)
    return encoded


async def _require_registered(tx: Transaction, call: Call) -> None:
    record = (await tx[HarnessStore].all()).get(call.caller.name)
    if record is None or record.connection != call.remote.id:
        raise refusal(Reason.INVALID_STATE, "call `harness.register` on this connection first")
    tx[HarnessStore].fence(record)


async def _bound_session(tx: Transaction, call: Call, session_id: str) -> Session:
    session = await _own_session(tx, call, session_id)
    await _require_registered(tx, call)
    return session


async def _own_session(tx: Transaction, call: Call, session_id: str) -> Session:
    record = await tx[SessionStore].get(session_id)
    if record is None or record.session.harness != call.caller.name:
        raise access.unseen(session_id)
    return record.session


async def _read_command(_: Call, params: TurnAsk) -> Reading:
    question = params.question
    check_limit("the question", len(encode(question)), LIMITS.question_bytes)
    if isinstance(question, PermissionQuestion) and question.command:
        return await anyio.to_thread.run_sync(read, question.command)
    return UNREADABLE


async def _session_running(tx: Transaction, call: Call, action_id: str) -> Session | None:
    """The session whose running turn this is, or None if the turn has ended."""
    await _require_registered(tx, call)
    if slot := (await tx[SlotStore].of(call.caller.name)).taken.get(action_id):
        if slot.straggler or slot.session_id is None:
            return None
        return await _own_session(tx, call, slot.session_id)
    action = await tx[SessionStore].action(action_id)
    if action is None:
        raise refusal(Reason.NOT_FOUND, f"there is no action {action_id!r}")
    await _own_session(tx, call, action.session_id)
    if action.outcome is None:
        raise refusal(Reason.INVALID_STATE, f"the action {action_id} is waiting, not running")
    return None
