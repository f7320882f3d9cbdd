"""What a harness is to be told after a commit, by whichever node has its connection."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import (
    SessionClose,
    SessionConfigure,
    TurnCancel,
    TurnInject,
    TurnStart,
)
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.harnesses.model import START_TIMEOUT_MS
from turnkeeper_server.features.harnesses.service.connections import told
from turnkeeper_server.features.sessions import views
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events


class TurnOffered(Notice, frozen=True):
    """The node that has this harness's connection is to send it `turn.start`."""

    harness: str
    start: TurnStart


class PromptOffered(Notice, frozen=True):
    """Likewise for `turn.inject`."""

    harness: str
    session_id: str
    attempt_id: str
    prompt: TurnInject


class TurnOrphaned(Notice, frozen=True):
    """Its session was deleted. If its offer is still unanswered at `give_up_at`, it never ran."""

    harness: str
    action_id: str
    give_up_at: int


def notice_for(event: events.Event, before: Session, session: Session) -> Notice | None:
    match event:
        case events.Dispatched(entry, attempt):
            follows = before.turn.action_id if before.turn and before.turn.delivered else None
            return TurnOffered(session.harness, views.turn_start(session, entry, attempt, follows))
        case events.InjectionOffered(attempt_id, entry, into):
            prompt = TurnInject(
                into=into,
                action_id=entry.action_id,
                prompt=entry.content.prompt or "",
                attachments=entry.content.attachments,
                actor_user_id=entry.actor.user,
            )
            return PromptOffered(session.harness, session.id, attempt_id, prompt)
        case events.CancelRequested(action_id):
            return told(session.harness, methods.TURN_CANCEL, TurnCancel(action_id))
        case events.Applied(kind="setModel" | "setConfigOption"):
            configure = SessionConfigure(
                session.id, session.settings, event.config_id, session.agent_preset
            )
            return told(session.harness, methods.SESSION_CONFIGURE, configure)
    return None


def announce_deletion(tx: Transaction, session: Session) -> None:
    if turn := session.turn:
        tx.announce(told(session.harness, methods.TURN_CANCEL, TurnCancel(turn.action_id)))
        give_up_at = turn.started_at + START_TIMEOUT_MS
        tx.announce(TurnOrphaned(session.harness, turn.action_id, give_up_at))
    tx.announce(told(session.harness, methods.SESSION_CLOSE, SessionClose(session.id)))
