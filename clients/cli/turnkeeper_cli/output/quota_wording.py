"""How much of its subscription an agent has used, in plain words."""

from collections.abc import Iterable

from turnkeeper_cli.output.wording import local_time
from turnkeeper_cli.terminal import one_line
from turnkeeper_protocol.quotas import AgentQuota, QuotaWindow


def quota_of(known: Iterable[AgentQuota], harness: str | None, agent: str) -> AgentQuota | None:
    return next((q for q in known if (q.harness, q.agent_preset) == (harness, agent)), None)


def quota_in_words(known: AgentQuota | None) -> str:
    """Nothing, if nothing is known."""
    if known is None:
        return ""
    until = known.limited_until
    limit = [f"at its usage limit until {local_time(until)}"] if until else []
    return "; ".join([*limit, *map(_window_in_words, known.quota)])


def _window_in_words(window: QuotaWindow) -> str:
    reset = f", resets {local_time(window.resets_at)}" if window.resets_at else ""
    return f"{window.used_percent:.0f}% used ({one_line(window.name, 40)}{reset})"
