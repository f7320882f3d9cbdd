"""Notifications: the places where a person is told what needs them."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.wire import Id, Name, Params, Timestamp, Wire

NotifyEvent = Literal["question", "attention", "finished", "digest"]
TimeOfDay = Annotated[str, Meta(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$", max_length=5)]


class NotifyAdd(Params):
    """A place where the caller is to be told, and of what."""

    url: Annotated[str, Meta(min_length=1, max_length=2000)]
    """An Apprise URL, or the address of an ntfy topic or of a Slack or Discord webhook. It is a
    secret, and is never shown again."""
    events: Annotated[tuple[NotifyEvent, ...], Meta(min_length=1, max_length=4)] = (
        "question",
        "attention",
    )
    """What to tell of: an open `question`, something new that needs `attention`, work that has
    `finished`, and the daily `digest`."""
    delay_ms: Annotated[int, Meta(ge=0, le=24 * 3600 * 1000)] = 30_000
    """How many milliseconds a question must stay open before it is told of."""
    digest_at: TimeOfDay = "08:00"
    """The time of day of the `digest` event, as HH:MM."""
    timezone: Name | None = None
    """The IANA time zone of `digestAt` and of times in messages. By default it is the server's."""


class NotifyAdded(Wire):
    id: str
    """The id of the new target."""


class NotifyChoice(Params):
    """Names one of the caller's targets."""

    id: Id
    """The target's id."""


class NotifyTarget(Wire, kw_only=True):
    """A place where a person is told."""

    id: str
    """The target's id."""
    service: str
    """The service's name, such as `ntfy` or `Slack`."""
    host: str | None = None
    """The host that its URL names, if it names one. No other part of the URL is shown."""
    events: tuple[NotifyEvent, ...]
    """What it is told of."""
    delay_ms: int
    """How many milliseconds a question must stay open before it is told of."""
    digest_at: str
    """The time of day of the `digest` event."""
    timezone: str
    """The time zone of `digestAt` and of times in messages."""
    created_at: Timestamp
    """When it was added."""
    last_sent_at: Timestamp | None = None
    """When the service last took a message."""
    error: str | None = None
    """Why the last attempt failed, until one succeeds."""
    failing_since: Timestamp | None = None
    """When attempts began to fail."""
    paused: bool = False
    """True after a backup was restored. It is sent nothing until `notify.test` succeeds."""


class NotifyTargets(Wire):
    targets: list[NotifyTarget]
    """The caller's targets, oldest first."""
    unavailable: str | None = None
    """Why this server can send no notifications, if it can't."""


class NotifyTested(Wire):
    """How a test message went."""

    delivered: bool
    """Whether the service took it."""
    answer: str
    """What the service said, or why it couldn't be reached."""
