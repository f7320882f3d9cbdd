"""What turns have used: money, tokens and time."""

from typing import Literal

from turnkeeper_protocol.tasks import Moment
from turnkeeper_protocol.wire import Params, Wire

Grouping = Literal["day", "task", "workspace", "agent", "person"]


class UsageGet(Params):
    """Chooses the turns to count by when they ended. A time without an offset is the server's."""

    since: Moment | None = None
    """The ISO 8601 time at which the period starts. By default it has no start."""
    until: Moment | None = None
    """The ISO 8601 time before which the period ends. By default it has no end."""
    by: Grouping = "day"
    """What each row stands for."""


class Usage(Wire, kw_only=True):
    """What some turns have used."""

    cost_usd: float | None = None
    """The sum of their known costs, in US dollars. Absent if none is known."""
    unknown_costs: int
    """How many of them have no known cost. Above 0, the true cost may be more than `costUsd`."""
    tokens: int | None = None
    """The sum of the tokens that their agents reported, cached ones included. Absent if none."""
    unknown_tokens: int
    """How many of them have no count of tokens."""
    turns: int
    """How many turns there were."""
    duration_ms: int
    """How many milliseconds they took together."""


class UsageRow(Usage, kw_only=True):
    """What the turns of one day, task, workspace, agent or person have used."""

    key: str | None = None
    """The day as YYYY-MM-DD, or the name. Absent for the turns with no task, or no workspace."""


class UsageReport(Wire):
    """The caller's own usage, or for an admin everyone's."""

    total: Usage
    """What all the turns of the period have used."""
    rows: list[UsageRow]
    """The days that had turns, oldest first. Any other rows come with the costliest first."""
    timezone: str
    """The server's time zone, in which the days are counted."""
    truncated: bool = False
    """True if rows other than days were cut to the first 1,000. `total` counts them all."""
