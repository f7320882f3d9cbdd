"""Waiting out a usage limit: how long, who tries first, and the entry that takes the turn up."""

from msgspec.structs import replace

from turnkeeper_protocol.queue import Waiting
from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.features.sessions.model import (
    Continuation,
    Entry,
    Session,
    Turn,
    UsageLimit,
    content_of,
)

LONGEST_WAIT_MS = 26 * 3600_000

_FIRST_GUESS_MS = 60_000
_LONGEST_GUESS_MS = 30 * 60_000
# A service that still refuses says so within this time.
_TRIAL_MS = 30_000


def hit(old: UsageLimit | None, resets_at: int | None, error: str | None, now: int) -> UsageLimit:
    if resets_at is not None and resets_at > now:
        return UsageLimit(min(resets_at, now + LONGEST_WAIT_MS), error)
    if old and old.until > now and not old.is_on_trial:
        return old  # This turn was running already when another found the limit.
    guesses = old.guesses if old and now < old.until + _LONGEST_GUESS_MS else 0
    wait = min(_FIRST_GUESS_MS << min(guesses, 16), _LONGEST_GUESS_MS)
    return UsageLimit(now + wait, error, guesses + 1)


def after_a_dispatch(limit: UsageLimit, now: int) -> UsageLimit | None:
    """A time that the service gave is trusted. After a guess, or too early, one turn goes first."""
    if limit.is_on_trial:
        return limit
    if limit.until <= now and not limit.guesses:
        return None
    return replace(limit, until=now + _TRIAL_MS, is_on_trial=True)


def after_a_success(limit: UsageLimit) -> UsageLimit | None:
    return None if limit.is_on_trial else limit


def waiting_for(session: Session, limit: UsageLimit, now: int) -> Waiting | None:
    until = end_of_wait(session, limit)
    is_over = until <= now or session.ignores_limit
    return None if is_over else Waiting("usageLimit", limit.error, timestamp(until))


def end_of_wait(session: Session, limit: UsageLimit) -> int:
    """A prompt gets its last try when it has waited for the longest time allowed."""
    continues = session.entries[session.queue[0]].continues
    return min(limit.until, continues.since + LONGEST_WAIT_MS) if continues else limit.until


def continuation(session: Session, turn: Turn, action_id: str, now: int) -> Entry | None:
    """The entry that takes up a turn that was cut off, unless the turn is to stay a failure."""
    first, *joined = (session.entries[each] for each in (turn.action_id, *turn.joined))
    since = first.continues.since if first.continues else now
    if turn.cancelling or turn.is_withdrawn or now >= since + LONGEST_WAIT_MS:
        return None
    contents = [each.content for each in (first, *joined)]
    content = content_of(
        "\n\n".join(each.prompt for each in contents if each.prompt) or None,
        tuple(file for each in contents for file in each.attachments),
    )
    continues = Continuation(turn.action_id, since)
    return Entry(action_id, first.kind, content, first.actor, now, continues=continues)
