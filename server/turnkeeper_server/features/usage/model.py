"""The record of a turn's usage, which holds nothing of what was said."""

from msgspec import Struct


class TurnUsage(Struct, frozen=True, kw_only=True):
    """A row of the table `usage`. It is added to any row that its turn has already."""

    action_id: str
    session_id: str
    # The run, if the turn is one of its rounds.
    run_id: str | None
    # Who queued the turn, and who owns its session.
    person: str
    owner: str
    task: str | None
    workspace: str | None
    agent: str
    # When it ended. Until then, when it last reported anything.
    used_at: int
    # It is 1 once the turn has ended.
    turns: int = 0
    duration_ms: int = 0
    cost_usd: float | None = None
    tokens: int | None = None
