"""The `action.*` calls: what became of an action."""

import asyncio

from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import ActionInfo, ActionList, ActionPage, ActionWait
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.wire import ActionParams
from turnkeeper_server.api import paging
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.sql import Position
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.model import ActionRecord, Content, Session, action_record
from turnkeeper_server.features.sessions.service.waits import Waits
from turnkeeper_server.features.sessions.store import action_queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore


class ActionCalls:
    def __init__(self, committer: Committer, waits: Waits) -> None:
        self._committer = committer
        self._database = committer.database
        self._waits = waits

    def add_routes(self, router: Router) -> None:
        router.reads(methods.ACTION_GET, self._get)
        router.reads(methods.ACTION_WAIT, self._wait)
        router.reads(methods.ACTION_LIST, self._list)

    async def _get(self, call: Call, params: ActionParams) -> ActionInfo:
        session, action_id = record_of(call).session, params.action_id
        if action_id in session.entries:
            return _open_action(session, action_id)
        record, content = await self._database.read(action_queries.action_with_content, action_id)
        # One without an outcome was accepted only after this call began.
        record = action_of(session, action_id, record if record and record.outcome else None)
        return views.action_info(session, record, content)

    async def _wait(self, call: Call, params: ActionWait) -> ActionInfo | Later[ActionInfo]:
        session = record_of(call).session
        if params.action_id not in session.entries or params.timeout_ms == 0:
            return await self._get(call, params)
        later: Later[ActionInfo] = asyncio.get_running_loop().create_future()
        self._waits.add(session.id, ("action", params.action_id), call.caller, later)
        if params.timeout_ms is not None:
            self._give_up_later(later, params, params.timeout_ms)
        return later

    def _give_up_later(self, later: Later[ActionInfo], params: ActionWait, timeout_ms: int) -> None:
        async def give_up(tx: Transaction) -> None:
            record = await tx[SessionStore].get(params.agent_session_id)
            if record and params.action_id in record.session.entries:
                info = _open_action(record.session, params.action_id)
                tx.after_commit(lambda: None if later.done() else later.set_result(info))

        timer = self._committer.clock.call_later(
            timeout_ms, lambda: self._committer.submit_until_stored(give_up)
        )
        later.add_done_callback(lambda _: timer.cancel())

    async def _list(self, call: Call, params: ActionList) -> ActionPage:
        session, after = record_of(call).session, paging.position_of(params.cursor)
        prefix = params.id_prefix.lower()
        stored = await self._database.read(
            action_queries.action_page, session.id, prefix, after, params.limit
        )
        found = {
            _position(each): each
            for each in (*(action_record(session.id, e) for e in session.entries.values()), *stored)
            if each.action_id.startswith(prefix) and _position(each) < after
        }
        page = sorted(found, reverse=True)[: params.limit]
        return ActionPage(
            [views.action_info(session, found[each], Content()) for each in page],
            paging.next_cursor(page, params.limit),
        )


def _position(record: ActionRecord) -> Position:
    return record.created_at, record.action_id


def action_of(session: Session, action_id: str, record: ActionRecord | None) -> ActionRecord:
    """Another session's action is as unknown as one that never was."""
    if record is None or record.session_id != session.id:
        raise refusal(Reason.NOT_FOUND, f"this session has no action {action_id!r}")
    return record


def _open_action(session: Session, action_id: str) -> ActionInfo:
    entry = session.entries[action_id]
    return views.action_info(session, action_record(session.id, entry), entry.content)
