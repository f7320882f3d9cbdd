"""The morning page: what ended, and what needs a person."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.actions import Outcome
from turnkeeper_protocol.tasks import Execution, Moment, RunResult
from turnkeeper_protocol.wire import Params, Timestamp, Wire


class DigestGet(Params):
    """Chooses the period of the digest."""

    since: Moment | None = None
    """The ISO 8601 time at which the period starts. By default it is 24 hours ago."""


class RunDigest(Execution, kw_only=True):
    key: str
    """The key of the run's task."""
    last_reply: str
    """The end of the agent's last reply."""


class PromptDigest(Outcome, kw_only=True):
    """A queued prompt that ended in the period."""

    agent_session_id: str
    prompt: str
    """The start of the prompt."""
    last_reply: str
    """The end of the agent's reply."""


class Attention(Wire):
    """Something that needs a person, and stays in the digest until it is dealt with."""

    kind: Literal["question", "queue", "run", "task", "webhook", "notify", "inbox"]
    """What sort of thing needs attention."""
    text: str
    """What happened, in words."""
    agent_session_id: str | None = None
    """The session that it concerns, if any."""
    key: str | None = None
    """The key of the task that it concerns, if any."""
    id: str | None = None
    """The id to pass to `digest.dismiss`. An item without one can't be dismissed."""
    at: Timestamp | None = None
    """When it happened, if that is known. Under `waiting`, it is when the wait ends."""
    result: RunResult | None = None
    """For a run, how it ended."""


class Totals(Wire, kw_only=True):
    """Counts everything that ended in the period, listed or not."""

    runs: int
    """How many runs ended."""
    runs_done: int
    """How many of those runs are `done`."""
    prompts: int
    """How many prompts ended."""
    prompts_completed: int
    """How many of those prompts are `completed`."""
    cost_usd: float | None = None
    """The sum of the known costs of the period's turns, in US dollars, also in sessions that have
    since been deleted. Absent if none is known."""
    unknown_costs: int
    """How many runs and prompts had a turn with no known cost."""
    waits: int = 0
    """How often those runs and prompts waited for a usage limit. A turn that such a limit cut off
    doesn't count among `prompts`."""
    runs_landed: int = 0
    """How many of those runs have landed."""
    runs_in_review: int = 0
    """How many of those runs are in `review`, and haven't been discarded."""


class CapReached(Wire):
    """The day's spending has reached the cap, so no run or round starts."""

    max_cost_usd_per_day: float
    """The cap, in US dollars."""
    until: Timestamp
    """When the day ends."""


class Digest(Wire):
    """What ended in a period, and what needs a person."""

    since: Timestamp
    """When the period starts."""
    totals: Totals
    """Counts and costs for the whole period."""
    runs: list[RunDigest]
    """The runs that ended, oldest first."""
    prompts: list[PromptDigest]
    """The prompts that ended, oldest first."""
    attention: list[Attention]
    """What needs a person, however old it is."""
    truncated: bool = False
    """True if some kind of item was cut to its newest 200."""
    waiting: tuple[Attention, ...] = ()
    """The queues and runs that are waiting out a usage limit, which needs nobody."""
    daily_cap: CapReached | None = None
    """Present while `maxCostUsdPerDay` holds back runs and rounds."""


class DigestDismiss(Params):
    """Names the item to dismiss."""

    id: Annotated[str, Meta(max_length=1000)]
    """The `id` of an item under `attention`."""
