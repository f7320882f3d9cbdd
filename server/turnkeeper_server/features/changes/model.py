"""What is kept of a job for the call that asked for it, and the terms of a session's work."""

from typing import NamedTuple

from msgspec import Struct

from turnkeeper_protocol.errors import ErrorObject
from turnkeeper_protocol.jobs import Check


class JobOutcome(Struct, frozen=True, omit_defaults=True):
    """The call's result as JSON, or its error."""

    result: bytes = b""
    error: ErrorObject | None = None


class Work(NamedTuple):
    """What a session's work is called, and what it must pass in order to land."""

    title: str
    check: Check | None
    timeout_ms: int
