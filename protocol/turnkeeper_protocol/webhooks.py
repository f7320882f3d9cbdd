"""Webhooks: what is posted, the signing secrets, and the record of deliveries."""

from typing import Literal

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.changes import Changes, Landing
from turnkeeper_protocol.tasks import Review, RunResult
from turnkeeper_protocol.wire import Id, Params, Timestamp, Wire

DeliveryState = Literal["pending", "delivered", "failed"]


class Event(Wire, kw_only=True):
    """`text` is one line for Slack and its like, and `content` the same for Discord.

    `url` is the page in the console that it is about.
    """

    text: str
    content: str = ""
    timestamp: Timestamp = ""
    url: str | None = None


class RunEnded(Event, kw_only=True):
    """Posted when a run ends, and when its result changes later."""

    type: Literal["task.done", "task.failed", "task.stopped", "task.interrupted", "task.review"]
    key: str
    status: RunResult
    result: RunResult
    error: str | None
    attempts: int
    blocked_resumes: int
    finished_at: Timestamp
    execution_id: str
    agent_session_id: str
    warning: str | None = None
    changes: Changes | None = None
    landing: Landing | None = None
    review: Review | None = None


class SessionNews(Event, kw_only=True):
    """Posted to the global webhook."""

    type: Literal["session.question", "session.paused", "session.drained"]
    agent_session_id: str
    action_id: str
    created_at: Timestamp


class SecretChoice(Params):
    """Chooses a signing secret."""

    scope: Literal["own", "global"] = "own"
    """`own` is the secret for the caller's tasks. `global`, for admins, is the global webhook's."""


class Secret(Wire):
    secret: str
    """The secret, as Standard Webhooks libraries take it."""


class DeliveryList(Params):
    state: DeliveryState | None = None
    """Lists only the deliveries in this state."""
    cursor: Id | None = None
    limit: PageLength = 100


class Delivery(Wire, kw_only=True):
    """One event to be posted to one URL."""

    id: str
    """The `webhook-id` header of every attempt."""
    type: str
    """The event's type, such as `task.failed`."""
    text: str
    """The event in one line."""
    url: str
    """Where it is posted."""
    state: DeliveryState
    """Whether it is still being tried, was delivered, or was given up."""
    attempts: int
    """How many attempts have been made."""
    created_at: Timestamp
    """When the event happened."""
    next_attempt_at: Timestamp | None = None
    """When it will be tried next, if it will."""
    error: str | None = None
    """Why the last attempt failed."""


class DeliveryPage(Wire):
    deliveries: list[Delivery]
    """The deliveries on this page, newest first."""
    next_cursor: str | None = None
