"""The `queue.*` calls."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from functools import partial
from typing import TypeVar

from uuid_utils import uuid7

from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import ENDED_BADLY
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.log import FinishLogged
from turnkeeper_protocol.queue import Injected, QueueEdit, QueueRetry, Retried, Revision, Snapshot
from turnkeeper_protocol.wire import ActionParams, Empty, SessionParams, epoch_ms
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.calls.actions import action_of
from turnkeeper_server.features.sessions.calls.attachments import require_stored
from turnkeeper_server.features.sessions.model import ActionRecord
from turnkeeper_server.features.sessions.rules import access, commands
from turnkeeper_server.features.sessions.service.binding import require_served
from turnkeeper_server.features.sessions.service.reply_lookup import entries_back_from
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.service.waits import Subject, Waits
from turnkeeper_server.features.sessions.store.sessions import SessionStore

P = TypeVar("P")


class QueueCalls:
    def __init__(self, committer: Committer, service: SessionService, waits: Waits) -> None:
        self._committer = committer
        # Each connection, with the id of a session in which it has held an entry.
        self._holders: set[tuple[Remote, str]] = set()
        self._waits = waits
        self._service = service

    def add_routes(self, router: Router) -> None:
        def route(method: methods.Method[P, Revision], to: Callable[[P], commands.Command]) -> None:
            async def handle(tx: Transaction, call: Call, params: P) -> Revision:
                return Revision(await self._apply(tx, call, to(params)))

            router.changes(method, handle)

        router.changes(methods.QUEUE_EDIT, self._edit)
        route(methods.QUEUE_REMOVE, lambda p: commands.Remove(p.action_id))
        route(methods.QUEUE_STEER, lambda p: commands.Steer(p.action_id))
        route(methods.QUEUE_MOVE, lambda p: commands.Move(p.action_id, p.before_action_id))
        route(
            methods.QUEUE_PAUSE,
            lambda p: commands.PauseQueue(epoch_ms(p.until) if p.until else None),
        )
        route(methods.QUEUE_RESUME, lambda _: commands.Resume())
        route(methods.QUEUE_CLEAR, lambda _: commands.Clear())
        router.changes(methods.QUEUE_HOLD, self._hold)
        route(methods.QUEUE_RELEASE, lambda p: commands.ReleaseEntry(p.action_id))
        router.changes(methods.QUEUE_RETRY, self._retry, makes_action=True)
        router.changes(
            methods.QUEUE_INJECT, self._inject, refresh=self._injection_outcome, refresh_first=True
        )
        router.changes(methods.ACTION_SEEN, self._seen)
        router.reads(methods.QUEUE_GET, self._get)

    async def _get(self, call: Call, _: SessionParams) -> Snapshot:
        return views.snapshot(record_of(call).session)

    async def _edit(self, tx: Transaction, call: Call, params: QueueEdit) -> Revision:
        await require_served(tx, call.caller, record_of(call).session)
        await require_stored(tx, params.agent_session_id, params.attachments or ())
        edit = commands.Edit(
            params.action_id, params.prompt, params.expected_version, params.attachments
        )
        return Revision(await self._apply(tx, call, edit))

    async def _hold(self, tx: Transaction, call: Call, params: ActionParams) -> Revision:
        revision = await self._apply(tx, call, commands.HoldEntry(params.action_id, call.remote.id))
        if call.remote.has_socket:
            tx.after_commit(partial(self._release_when_gone, call.remote, params.agent_session_id))
        return Revision(revision)

    def _release_when_gone(self, remote: Remote, session_id: str) -> None:
        def release() -> None:
            self._holders.remove((remote, session_id))
            left = commands.HolderLeft(remote.id)
            self._committer.submit_until_stored(
                partial(self._service.apply_if_present, session_id, left)
            )

        if (remote, session_id) not in self._holders:
            self._holders.add((remote, session_id))
            remote.when_gone(release)

    async def _seen(self, tx: Transaction, call: Call, params: ActionParams) -> Empty:
        await self._apply(tx, call, commands.See(params.action_id))
        return Empty()

    async def _retry(self, tx: Transaction, call: Call, params: QueueRetry) -> Retried:
        session = record_of(call).session
        original = action_of(
            session, params.action_id, await tx[SessionStore].action(params.action_id)
        )
        if (state := views.action_state(session, original)) not in ENDED_BADLY:
            message = (
                f"only a failed, cancelled or interrupted turn can be retried, not a {state} one"
            )
            raise refusal(Reason.INVALID_STATE, message, state=state)
        if original.outcome and (continued_by := original.outcome.continued_by):
            message = f"a usage limit cut that turn off, and {continued_by} takes it up again"
            raise refusal(Reason.INVALID_STATE, message, state=state)
        await require_served(tx, call.caller, session)
        joined = await _joined(tx, original)
        ids = [call.action_id, *(str(uuid7()) for _ in joined)]
        copies = [
            (await _copy_of(tx, each, copy_id), each.action_id)
            for each, copy_id in zip([original, *joined], ids, strict=True)
        ]
        revision = await self._apply(tx, call, commands.Retry(tuple(copies), params.keep_pause))
        return Retried(call.action_id, revision, tuple(ids[1:]))

    async def _inject(self, tx: Transaction, call: Call, params: ActionParams) -> Injected:
        """Provisional: without a `why`, it is on its way."""
        inject = commands.Inject(params.action_id, str(uuid7()))
        session = await self._service.apply(tx, record_of(call).session, inject, call.caller.actor)
        why = None if session.injecting == params.action_id else session.why_no_injection
        return Injected(False, session.revision, why)

    async def _injection_outcome(
        self, tx: Transaction, call: Call, params: ActionParams, first: Injected
    ) -> Injected | Later[Injected]:
        if first.why:
            return first
        record = await tx[SessionStore].get(params.agent_session_id)
        if not record or not access.level_of(call.caller, record.session):
            raise access.unseen(params.agent_session_id)
        action = await tx[SessionStore].action(params.action_id)
        was_injected = bool(action and action.injected)
        if outcome := views.injection_outcome(record.session, params.action_id, was_injected):
            return outcome
        later: Later[Injected] = asyncio.get_running_loop().create_future()
        subject: Subject = ("injection", params.action_id)
        tx.after_commit(partial(self._waits.add, record.session.id, subject, call.caller, later))
        return later

    async def _apply(self, tx: Transaction, call: Call, command: commands.Command) -> int:
        session = await self._service.apply(tx, record_of(call).session, command, call.caller.actor)
        return session.revision


async def _copy_of(tx: Transaction, original: ActionRecord, copy_id: str) -> commands.Enqueue:
    content = await tx[SessionStore].content(original.action_id)
    return commands.Enqueue(copy_id, "compact" if original.kind == "compact" else "prompt", content)


async def _joined(tx: Transaction, turn: ActionRecord) -> list[ActionRecord]:
    """The prompts that were injected into a turn. Their endings stand just before its own."""
    found: list[ActionRecord] = []
    seq = 0 if turn.injected else (turn.finished_seq or 1) - 1
    async with aclosing(
        entries_back_from(tx.database, turn.session_id, seq, tx[SessionStore].changes.log)
    ) as log:
        async for entry, _ in log:
            record = (
                await tx[SessionStore].action(str(entry.request_id))
                if isinstance(entry, FinishLogged)
                else None
            )
            if not (record and record.injected):
                break
            found.insert(0, record)
    return found
