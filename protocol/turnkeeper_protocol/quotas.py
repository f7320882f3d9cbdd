"""How much of its subscription an agent has used, and the usage limits that work waits for."""

from typing import Annotated

from msgspec import Meta

from turnkeeper_protocol.wire import Name, Timestamp, Wire


class QuotaWindow(Wire):
    """One of the periods over which a service counts an agent's use."""

    name: Name
    """What the period is called, such as `5 hours` or `week`."""
    used_percent: Annotated[float, Meta(ge=0)]
    """How much of its allowance is used. 100 means all of it."""
    resets_at: Annotated[Timestamp, Meta(max_length=40)] | None = None
    """When the count starts afresh, if that is known."""


Quota = Annotated[tuple[QuotaWindow, ...], Meta(max_length=16)]


class AgentQuota(Wire, kw_only=True):
    """What is known of the quota of one agent on one harness."""

    harness: str
    """The harness's name."""
    agent_preset: str
    """The agent's id."""
    quota: tuple[QuotaWindow, ...] = ()
    """What the agent last reported, without the periods that have started afresh since."""
    reported_at: Timestamp | None = None
    """When it reported that."""
    limited_until: Timestamp | None = None
    """Until when its work waits for a usage limit, if it does."""


class QuotaList(Wire):
    agents: list[AgentQuota]
    """The agents that have reported a quota, or are at a usage limit."""
