"""The morning page: what ended, and what needs a person."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.actions import Outcome
from turnkeeper_protocol.tasks import Execution, Moment
from turnkeeper_protocol.wire import Params, Timestamp, Wire


class DigestGet(Params):
    """By default, the last 24 hours."""

    since: Moment | None = None


class RunDigest(Execution, kw_only=True):
    key: str
    last_reply: str


class PromptDigest(Outcome, kw_only=True):
    """`prompt` is the start of the prompt, and `lastReply` the end of the reply."""

    agent_session_id: str
    prompt: str
    last_reply: str


class Attention(Wire):
    """Something that stays until a person mends it. One that has an `id` can also be dismissed.

    `at` is when it happened, if that is known.
    """

    kind: Literal["question", "queue", "run", "task", "webhook", "inbox"]
    text: str
    agent_session_id: str | None = None
    key: str | None = None
    id: str | None = None
    at: Timestamp | None = None


class Totals(Wire, kw_only=True):
    """All that ended in the period. `costUsd` leaves out the `unknownCosts` runs and prompts."""

    runs: int
    runs_done: int
    prompts: int
    prompts_completed: int
    cost_usd: float | None = None
    unknown_costs: int


class Digest(Wire):
    """Oldest first. With `truncated`, only the newest 200 of some kind of item are listed."""

    since: Timestamp
    totals: Totals
    runs: list[RunDigest]
    prompts: list[PromptDigest]
    attention: list[Attention]
    truncated: bool = False


class DigestDismiss(Params):
    """`id` is that of an item under `attention`."""

    id: Annotated[str, Meta(max_length=1000)]
