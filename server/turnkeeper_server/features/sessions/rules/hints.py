"""When it is of use to start an agent while its prompt is still being written."""

from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules.slots import HarnessSlots


def would_start_at_once(session: Session, slots: HarnessSlots, now: int) -> bool:
    """Whether a prompt that came now would go straight to the agent."""
    if session.turn or session.queue or session.waiting or session.is_held:
        return False
    if session.worktree and not session.worktree.is_set_up:
        return False
    limit = slots.limit_of(session.agent_preset)
    return not (limit and limit.until > now) and slots.room_for(session) == "free"
