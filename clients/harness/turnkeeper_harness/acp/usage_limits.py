"""Tells the errors that waiting will mend from all others."""

import re
from datetime import UTC, datetime, timedelta

from turnkeeper_client import UsageLimitReached
from turnkeeper_harness.acp.agent_errors import explain, needs_login
from turnkeeper_harness.acp.quota import QuotaMeters
from turnkeeper_harness.acp.reset_times import time_in_field, time_in_words
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.wire import dig

QUOTA_EXCEEDED = -32003
OVERLOADED = -32004

_LIMIT_KINDS = ("rate_limit", "overloaded")
_VAGUE_KINDS = (None, "unknown", "server_error")
_LIMIT = re.compile(
    r"usage.?limit|rate.?limit|too many requests|(?:status|http|error|code)\W{0,4}429\b"
    r"|(?<!disk )quota (?:has been |is )?(?:exceeded|exhausted)|exceeded your current quota"
    r"|hit your [\w -]{0,30}limit|resource.exhausted|overloaded|at capacity",
    re.IGNORECASE,
)
# Services say these with the status or the code of a limit, but no reset is coming.
_LASTING = re.compile(
    r"billing|credit balance|(?:insufficient|out of|no) (?:account )?(?:balance|credits?|funds)"
    r"|insufficient_quota|spend(?:ing)? (?:limit|cap)|upgrade to plus|request too large",
    re.IGNORECASE,
)
_SAID_WITHIN = 2000
_SAME_RESET = timedelta(minutes=2)


def limit_in(error: RpcError, spec: AgentSpec, meters: QuotaMeters) -> UsageLimitReached | None:
    """An overloaded service counts as a limit with no known end, since that passes too."""
    words = explain(error)[:_SAID_WITHIN]
    if not _looks_like_a_limit(error, words, spec):
        return None
    resets_at = time_in_field(dig(error.data, "resetsAt")) or _reset(error, words, spec, meters)
    if resets_at is None and _LASTING.search(words):
        return None
    # Such data is for programs, and adds nothing to the message.
    if dig(error.data, "errorKind") or dig(error.data, "resetsAt"):
        words = error.message[:_SAID_WITHIN]
    return UsageLimitReached(f"{spec.id}: {words.removeprefix('Internal error: ')}", resets_at)


def _looks_like_a_limit(error: RpcError, words: str, spec: AgentSpec) -> bool:
    if error.code in (QUOTA_EXCEEDED, OVERLOADED, spec.limit_code):
        return True
    if (kind := dig(error.data, "errorKind")) not in _VAGUE_KINDS:
        return kind in _LIMIT_KINDS
    return not needs_login(error) and bool(_LIMIT.search(words))


def _reset(error: RpcError, words: str, spec: AgentSpec, meters: QuotaMeters) -> datetime | None:
    """A full meter is more exact than words, but may be another model's and not the cause."""
    now = datetime.now(UTC)
    said = time_in_words(words, now, spec.env.get("TZ"))
    full = meters.resets_of_full(now)
    if said:
        return next((each for each in full if abs(each - said) < _SAME_RESET), said)
    return min(full, default=None) if error.code == QUOTA_EXCEEDED else None
