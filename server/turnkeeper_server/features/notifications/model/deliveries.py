"""One webhook on its way, and when to try it again. It is stored."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from turnkeeper_protocol.webhooks import DeliveryState

GLOBAL = ""
"""The owner of the global webhook: a name that nobody has."""

_PAUSES_S = (5, 30, 120, 600, 1800, 3600)
TRIED_FOR_MS = 24 * 3600 * 1000
FOR_EVER = 2**53


def pause_after(earlier_failures: int) -> int:
    """How many milliseconds to wait after a failed attempt."""
    return _PAUSES_S[min(earlier_failures, len(_PAUSES_S) - 1)] * 1000


class Answer(NamedTuple):
    """How an attempt went. One that wasn't sent follows the receiver's answer to another."""

    error: str | None
    quiet_until: int = 0
    was_sent: bool = True


class DeliveryRecord(Struct, frozen=True, kw_only=True):
    id: str
    owner: str
    url: str
    host: str
    type: str
    text: str
    body: str
    created_at: int
    next_attempt_at: int | None
    last_attempt_at: int = 0
    state: DeliveryState = "pending"
    attempts: int = 0
    error: str | None = None
    # The receiver has asked to be sent nothing before this time.
    quiet_until: int = 0

    def after_attempt(self, answer: Answer, now: int) -> "DeliveryRecord":
        tried = replace(
            self,
            attempts=self.attempts + answer.was_sent,
            last_attempt_at=now,
            error=answer.error,
            quiet_until=answer.quiet_until,
        )
        if answer.error is None:
            return replace(tried, state="delivered", next_attempt_at=None)
        if answer.quiet_until == FOR_EVER or now >= self.created_at + TRIED_FOR_MS:
            return replace(tried, state="failed", next_attempt_at=None)
        pause = pause_after(self.attempts) if answer.was_sent else 0
        return replace(tried, next_attempt_at=max(now + pause, answer.quiet_until))
