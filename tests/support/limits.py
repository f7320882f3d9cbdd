"""Usage limits, for tests that play a harness by hand."""

from turnkeeper_protocol.wire import timestamp

HOUR = 3600_000


async def hit_limit(harness, resets_at=None, turn=None):
    """End this turn, or the next one, at a usage limit."""
    turn = turn or await harness.take()
    known = {"resetsAt": timestamp(resets_at)} if resets_at else {}
    await harness.finish(turn["id"], stopReason="usage_limit", error="limit reached", **known)
    return turn
