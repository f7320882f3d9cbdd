"""Sessions and actions as the wire shows them."""

from typing import Any

from msgspec.structs import asdict

from turnkeeper_protocol.access import Level
from turnkeeper_protocol.actions import ActionInfo, ActionState
from turnkeeper_protocol.harness import AgentPrepare, TurnStart
from turnkeeper_protocol.questions import Elicitation, question_title
from turnkeeper_protocol.queue import Injected, QueueEntry, RunningTurn, Snapshot
from turnkeeper_protocol.quotas import AgentQuota
from turnkeeper_protocol.sessions import OpenQuestion, SessionInfo
from turnkeeper_protocol.wire import timestamp
from turnkeeper_protocol.wording import first_words
from turnkeeper_server.features.sessions.model import (
    ActionRecord,
    AgentState,
    Content,
    Entry,
    Session,
    Turn,
)
from turnkeeper_server.features.sessions.rules import notes, titles


def snapshot(session: Session) -> Snapshot:
    entries = [_queue_entry(session.entries[action_id]) for action_id in session.queue]
    running = _running_turn(session, session.turn) if session.turn else None
    return Snapshot(session.id, session.revision, entries, running, session.waiting)


def _queue_entry(entry: Entry) -> QueueEntry:
    return QueueEntry(
        action_id=entry.action_id,
        kind=entry.kind,
        prompt=entry.content.prompt,
        attachments=entry.content.attachments,
        actor_user_id=entry.actor.user,
        created_at=timestamp(entry.created_at),
        version=entry.version,
        continues=entry.continues.action_id if entry.continues else None,
    )


def _running_turn(session: Session, turn: Turn) -> RunningTurn:
    return RunningTurn(
        **asdict(_queue_entry(session.entries[turn.action_id])),
        started_at=timestamp(turn.started_at),
        questions=turn.questions,
        cancelling=turn.cancelling,
        can_inject=session.can_inject,
        injecting=session.injecting,
        injected=tuple(_queue_entry(session.entries[each]) for each in turn.joined),
        silent_since=timestamp(turn.heard_at) if turn.is_silent and turn.heard_at else None,
    )


def session_info(session: Session, level: Level) -> SessionInfo:
    """Doesn't need the session's `entries`, so a list needn't load them."""
    questions = tuple(
        OpenQuestion(
            each.request_id,
            "elicitation" if isinstance(each, Elicitation) else "permission",
            question_title(each),
        )
        for each in (session.turn.questions if session.turn else ())
    )
    branch = session.worktree.present_branch if session.worktree else None
    return SessionInfo(
        agent_session_id=session.id,
        title=session.shown_title,
        last_reply=session.last_reply and first_words(session.last_reply, titles.REPLY_CHARACTERS),
        owner=session.owner,
        level=level,
        harness=session.harness,
        agent_preset=session.agent_preset,
        workspace=session.workspace,
        task_key=session.run.task_key if session.run else None,
        permissions=session.permissions,
        may_act_unasked=session.may_act_unasked,
        sandbox=session.sandbox,
        on_failure=session.on_failure,
        created_at=timestamp(session.created_at),
        updated_at=timestamp(session.updated_at),
        revision=session.revision,
        queued=len(session.queue),
        running_action_id=session.turn.action_id if session.turn else None,
        waiting=session.waiting,
        questions=questions,
        last_outcome=session.last_outcome,
        isolation="worktree" if session.worktree else "none",
        branch=branch,
        worktree=session.workspace_path if branch else None,
        landing=session.landing,
        job=session.jobs[0].order.kind if session.jobs else None,
        job_id=session.jobs[0].id if session.jobs else None,
    )


def open_state(session: Session, action_id: str) -> ActionState | None:
    """None unless the action is waiting or running."""
    if session.turn and (session.turn.action_id == action_id or action_id in session.turn.joined):
        return "running"
    return "queued" if action_id in session.entries else None


def action_state(session: Session, record: ActionRecord) -> ActionState:
    final = record.outcome and record.outcome.state
    return open_state(session, record.action_id) or final or "queued"


def action_info(session: Session, record: ActionRecord, content: Content) -> ActionInfo:
    outcome = None if open_state(session, record.action_id) else record.outcome
    return ActionInfo(
        action_id=record.action_id,
        kind=record.kind,
        state=action_state(session, record),
        prompt=content.prompt,
        attachments=content.attachments,
        actor_user_id=record.actor.user,
        created_at=timestamp(record.created_at),
        finished_at=outcome.finished_at if outcome else None,
        stop_reason=outcome.stop_reason if outcome else None,
        error=outcome.error if outcome else None,
        cost_usd=outcome.cost_usd if outcome else None,
        changes=outcome.changes if outcome else None,
        undone_by=record.undone_by,
        undoes=record.undoes,
        continues=record.continues.action_id if record.continues else None,
        continued_by=outcome.continued_by if outcome else None,
    )


def injection_outcome(session: Session, action_id: str, was_injected: bool) -> Injected | None:
    """None while it is on its way. `was_injected` is for an action that has ended."""
    if session.injecting == action_id:
        return None
    if was_injected or (session.turn and action_id in session.turn.joined):
        return Injected(True, session.revision)
    return Injected(False, session.revision, "the turn was ending, or the agent declined it")


def turn_start(session: Session, entry: Entry, attempt: int, follows: str | None) -> TurnStart:
    return TurnStart(
        **_agent_setup(session),
        action_id=entry.action_id,
        attempt=attempt,
        kind=entry.kind,
        prompt=notes.prompt_for_agent(session, entry),
        attachments=entry.content.attachments,
        actor_user_id=entry.actor.user,
        follows=follows,
    )


def agent_prepare(session: Session, person: str) -> AgentPrepare:
    return AgentPrepare(**_agent_setup(session), actor_user_id=person)


def _agent_setup(session: Session) -> dict[str, Any]:
    return {
        "agent_session_id": session.id,
        "agent_preset": session.agent_preset,
        "workspace": session.workspace,
        "workspace_path": session.workspace_path,
        "settings": session.settings,
        "resume_id": session.resume_id,
        "sandbox": session.sandbox,
        "max_cost_usd": session.budget_usd,
        "worktree": session.worktree.made if session.worktree else None,
        "mcp_servers": session.mcp_servers,
    }


def agent_quota(harness: str, agent: str, state: AgentState, now: int) -> AgentQuota | None:
    """None if nothing that is known still holds."""
    windows = tuple(each for each in state.quota if (each.resets_at or "never") > timestamp(now))
    limited_until = (
        timestamp(state.limit.until) if state.limit and state.limit.until > now else None
    )
    if not (windows or limited_until):
        return None
    return AgentQuota(
        harness=harness,
        agent_preset=agent,
        quota=windows,
        reported_at=timestamp(state.quota_at) if windows and state.quota_at else None,
        limited_until=limited_until,
    )
