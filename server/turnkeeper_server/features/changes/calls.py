"""The `changes.*` calls."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from uuid_utils import uuid7

from turnkeeper_protocol import jobs, methods
from turnkeeper_protocol.changes import (
    ChangesGet,
    ChangesLand,
    Diff,
    Discarded,
    Landed,
    Published,
    Undoing,
    Undone,
)
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.harness import Ability, JobStart
from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.wire import ActionParams, SessionParams
from turnkeeper_protocol.wording import end_of
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.changes import views
from turnkeeper_server.features.changes.model import Work
from turnkeeper_server.features.changes.service.waits import JobWaits
from turnkeeper_server.features.harnesses.service.offers import require_ability, require_online
from turnkeeper_server.features.harnesses.service.requests import HarnessRequests
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.sessions.calls.access_check import record_of
from turnkeeper_server.features.sessions.calls.actions import action_of
from turnkeeper_server.features.sessions.model import ActionRecord, Job, Session
from turnkeeper_server.features.sessions.rules import access, commands
from turnkeeper_server.features.sessions.rules.jobs import USUAL_TIMEOUT_MS, why_impossible
from turnkeeper_server.features.sessions.service.binding import require_served
from turnkeeper_server.features.sessions.service.reply_lookup import reply_through
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store import action_queries, queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore

P = TypeVar("P", bound=SessionParams)
R = TypeVar("R")

_REPORT_CHARACTERS = 16 * KIB


class ChangeCalls:
    """A call that starts a job returns a blank for its receipt. Its reply is the job's outcome."""

    # The tasks feature sets this. It refuses while the session's run is going.
    work_of_run: Callable[[Transaction, Session], Awaitable[Work | None]]

    def __init__(
        self, committer: Committer, sessions: SessionService, requests: HarnessRequests
    ) -> None:
        self._committer = committer
        self._sessions = sessions
        self._requests = requests
        self.waits = JobWaits(committer)

    def add_routes(self, router: Router) -> None:
        def route(
            method: methods.Method[P, R], start: Callable[[Transaction, Call, P], Awaitable[R]]
        ) -> None:
            async def outcome(tx: Transaction, call: Call, params: P, _: R) -> Later[R]:
                session_id, decode = params.agent_session_id, method.decode_result
                return await self.waits.result_of(tx, session_id, call.action_id, decode)

            is_undo = method.name == methods.CHANGES_UNDO.name
            router.changes(method, start, makes_action=is_undo, refresh=outcome, refresh_first=True)

        router.reads(methods.CHANGES_GET, self._get)
        route(methods.CHANGES_UNDO, self._undo)
        route(methods.CHANGES_LAND, self._land)
        route(methods.CHANGES_PUBLISH, self._publish)
        route(methods.CHANGES_DISCARD, self._discard)

    async def _get(self, call: Call, params: ChangesGet) -> Diff | Later[Diff]:
        session = record_of(call).session
        harness = (await self._committer.read(lambda tx: tx[HarnessStore].all()))[session.harness]
        require_ability(harness, "changes")
        if params.action_id:
            action = await self._committer.database.read(action_queries.action, params.action_id)
            if not _files_changed_by(action_of(session, params.action_id, action)):
                return Diff((), "")
        elif session.worktree and not session.worktree.made:
            return Diff((), "")
        require_online(harness)
        wanted = views.diff_read(session, harness, params)
        return self._requests.ask(harness.name, methods.DIFF_READ, wanted, "give the diff")

    async def _undo(self, tx: Transaction, call: Call, params: ActionParams) -> Undone:
        session, store = record_of(call).session, tx[SessionStore]
        await self._work_in(tx, call, "changes")
        action = action_of(session, params.action_id, await store.action(params.action_id))
        if not _files_changed_by(action):
            raise _refused(f"the action {action.action_id} changed no file that was kept")
        undoing = _undoing(action)
        turn = action_of(session, undoing.turn_id, await store.action(undoing.turn_id))
        if turn.undone_by and not undoing.redo:
            raise _refused(f"that is undone already. To redo it, undo {turn.undone_by}")
        if undoing.redo and not turn.undone_by:
            raise _refused("that has been redone already")
        if any(each.undoing and each.undoing.turn_id == turn.action_id for each in session.jobs):
            raise _refused("that turn is being undone or redone just now")
        order = jobs.UndoJob(action_id=action.action_id, **_ids(call))
        await self._start(tx, call, order, undoing=undoing)
        return Undone("")

    async def _land(self, tx: Transaction, call: Call, params: ChangesLand) -> Landed:
        work = await self._work_to_decide_on(tx, call, "land")
        order = jobs.LandJob(
            title=work.title,
            check=work.check,
            into=params.into,
            message=params.message,
            **_ids(call),
        )
        await self._start(tx, call, order, work.timeout_ms)
        return Landed("", "")

    async def _publish(self, tx: Transaction, call: Call, _: SessionParams) -> Published:
        work, record = await self._work_to_decide_on(tx, call, "publish"), record_of(call)
        reply = await reply_through(tx, record.session.id, record.last_seq)
        report = end_of(reply.text, _REPORT_CHARACTERS)
        await self._start(tx, call, jobs.PublishJob(title=work.title, report=report, **_ids(call)))
        return Published("")

    async def _discard(self, tx: Transaction, call: Call, _: SessionParams) -> Discarded:
        work = await self._work_to_decide_on(tx, call, "discard")
        await self._start(tx, call, jobs.DiscardJob(title=work.title, **_ids(call)))
        return Discarded("", "", "")

    async def _work_to_decide_on(self, tx: Transaction, call: Call, verb: str) -> Work:
        access.require_owner_in_person(call.caller, record_of(call).session, f"{verb} its work")
        return await self._work_in(tx, call, "land")

    async def _work_in(self, tx: Transaction, call: Call, ability: Ability) -> Work:
        session = record_of(call).session
        await require_served(tx, call.caller, session)
        harness = (await tx[HarnessStore].all())[session.harness]
        require_ability(harness, ability)
        work = await self.work_of_run(tx, session) if session.run else None
        if session.turn:
            raise _refused("a turn is running in this session. Wait for it, or stop it")
        require_online(harness)
        return work or Work(await _title_of(tx, session), None, USUAL_TIMEOUT_MS)

    async def _start(
        self,
        tx: Transaction,
        call: Call,
        order: JobStart,
        timeout_ms: int = USUAL_TIMEOUT_MS,
        undoing: Undoing | None = None,
    ) -> None:
        session, actor = record_of(call).session, call.caller.actor
        if why := why_impossible(session, order):
            raise _refused(why)
        job = Job(order, actor, timeout_ms, undoing)
        await self._sessions.apply(tx, session, commands.AddJob(job), actor)


def _ids(call: Call) -> dict[str, Any]:
    """The job goes by the call's id, so that a repeat of the call finds it."""
    call.id = call.id or str(uuid7())
    return {"job_id": call.id, "agent_session_id": record_of(call).session.id}


async def _title_of(tx: Transaction, session: Session) -> str:
    """Its own, or else the first line of its first prompt."""
    prompt = session.title or await tx.database.read(queries.first_prompt, session.id)
    return prompt.strip().partition("\n")[0][:200] or f"Session {session.id[:8]}"


def _files_changed_by(action: ActionRecord) -> bool:
    """It refuses if that isn't known."""
    if not (outcome := action.outcome):
        raise _refused(f"the action {action.action_id} hasn't ended yet")
    if not (changes := outcome.changes) or changes.error:
        why = f": {changes.error}" if changes else ""
        raise _refused(f"the action {action.action_id} has no checkpoint{why}")
    return changes.total_files > 0


def _undoing(action: ActionRecord) -> Undoing:
    if earlier := action.undoes:
        return Undoing(action.action_id, earlier.turn_id, redo=not earlier.redo)
    return Undoing(action.action_id, action.action_id)


def _refused(why: str) -> RpcError:
    return refusal(Reason.INVALID_STATE, why)
