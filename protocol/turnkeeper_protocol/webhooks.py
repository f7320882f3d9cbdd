"""Webhooks: what is posted, the signing secrets, and the record of deliveries."""

from typing import Literal

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.tasks import RunResult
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
    """Posted when a run ends."""

    type: Literal["task.done", "task.failed", "task.stopped", "task.interrupted"]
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


class SessionNews(Event, kw_only=True):
    """Posted to the global webhook."""

    type: Literal["session.question", "session.paused", "session.drained"]
    agent_session_id: str
    action_id: str
    created_at: Timestamp


class SecretChoice(Params):
    """The caller's own secret signs their tasks' webhooks. The global one is for admins."""

    scope: Literal["own", "global"] = "own"


class Secret(Wire):
    secret: str


class DeliveryList(Params):
    state: DeliveryState | None = None
    cursor: Id | None = None
    limit: PageLength = 100


class Delivery(Wire, kw_only=True):
    """`id` is the `webhook-id` header of every attempt."""

    id: str
    type: str
    text: str
    url: str
    state: DeliveryState
    attempts: int
    created_at: Timestamp
    next_attempt_at: Timestamp | None = None
    error: str | None = None


class DeliveryPage(Wire):
    deliveries: list[Delivery]
    next_cursor: str | None = None
