"""Sessions: making, finding, sharing and following them."""

from typing import Annotated, Literal

from msgspec import Meta, field

from turnkeeper_protocol.access import Level, PageLength, Role
from turnkeeper_protocol.actions import ConfigValue, Outcome, Then
from turnkeeper_protocol.questions import Confinement, Permissions
from turnkeeper_protocol.queue import Waiting
from turnkeeper_protocol.wire import (
    Count,
    Id,
    JsonObject,
    Name,
    Params,
    SessionParams,
    Timestamp,
    Wire,
)

Title = Annotated[str, Meta(max_length=500)]


class AgentSettings(Wire):
    """What `setModel` and `setConfigOption` have chosen."""

    model: str | None = None
    options: dict[str, ConfigValue] = field(default_factory=dict)


class OpenQuestion(Wire):
    """A question in brief. The snapshot has all of it."""

    request_id: str
    kind: Literal["permission", "elicitation"]
    title: str


class SessionInfo(Wire, kw_only=True):
    """`level` is the caller's, and `queued` counts the waiting entries.

    `mayActUnasked` says why `permissions` may not hold the agent back, if it may not.
    """

    agent_session_id: str
    title: str | None = None
    owner: str
    level: Level
    harness: str
    agent_preset: str
    workspace: str | None = None
    task_key: str | None = None
    permissions: Permissions
    may_act_unasked: str | None = None
    sandbox: Confinement | None = None
    on_failure: Then
    created_at: Timestamp
    updated_at: Timestamp
    revision: int
    queued: int
    running_action_id: str | None = None
    waiting: Waiting | None = None
    questions: tuple[OpenQuestion, ...] = ()
    last_outcome: Outcome | None = None


class Person(Wire):
    """Someone named on a session, with the level that they really have. An admin's is `owner`."""

    name: str
    level: Level
    role: Role
    revoked: bool = False


class SessionDetail(SessionInfo, kw_only=True):
    """`configOptions` are the ACP options that the agent last reported."""

    grants: dict[str, Level]
    people: list[Person]
    settings: AgentSettings
    config_options: list[JsonObject]
    last_seq: int


class SessionCreate(Params):
    """With `reuse`, the caller's newest session serves if it is as described."""

    agent_preset: Name | None = None
    workspace: Name | None = None
    harness: Name | None = None
    title: Title | None = None
    permissions: Permissions | None = None
    on_failure: Then = "pause"
    reuse: bool = False
    sandbox: Confinement | None = None


class SessionUpdate(SessionParams):
    """Absent fields stay as they are. An empty title clears it."""

    title: Title | None = None
    permissions: Permissions | None = None
    on_failure: Then | None = None
    sandbox: Confinement | None = None


class SessionGrant(SessionParams):
    name: Name
    level: Literal["view", "edit", "none"]


class SessionList(Params):
    """Every filter given must match. `ofTasks` chooses the sessions of runs, or the rest."""

    harness: Name | None = None
    workspace: Name | None = None
    of_tasks: bool | None = None
    id_prefix: Id = ""
    cursor: Id | None = None
    limit: PageLength = 100


class SessionPage(Wire):
    sessions: list[SessionInfo]
    next_cursor: str | None = None


class SessionSubscribe(SessionParams):
    """With `afterSeq`, the log from there on is sent too."""

    after_seq: Count | None = None


class SessionState(Wire):
    """Without `session`, the session is gone, or the caller can no longer see it."""

    agent_session_id: str
    session: SessionInfo | None = None


class SubscriptionEnded(Wire):
    agent_session_id: str
