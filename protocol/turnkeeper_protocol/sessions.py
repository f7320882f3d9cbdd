"""Sessions: making, finding, sharing and following them."""

from typing import Annotated, Literal

from msgspec import Meta, field

from turnkeeper_protocol.access import Level, PageLength, Role
from turnkeeper_protocol.actions import ConfigValue, Outcome, Then
from turnkeeper_protocol.changes import GitName, Isolation, Landing, LandingState
from turnkeeper_protocol.jobs import JobKind
from turnkeeper_protocol.questions import Confinement, Permissions
from turnkeeper_protocol.queue import Waiting
from turnkeeper_protocol.quotas import AgentQuota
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
    """The chosen model."""
    options: dict[str, ConfigValue] = field(default_factory=dict)
    """The chosen value of each option, by the option's id."""


class McpServer(Params):
    """An MCP server for a session's agent. It takes exactly one of `command` and `url`."""

    name: Name
    """The name by which the agent knows it."""
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    """The program to run on the harness, and its arguments."""
    env: dict[str, str] = field(default_factory=dict)
    """The variables to give that program."""
    url: Annotated[str, Meta(min_length=1)] | None = None
    """Where the agent reaches the server over HTTP."""
    headers: dict[str, str] = field(default_factory=dict)
    """The headers to send there."""

    def __post_init__(self) -> None:
        if (self.command is None) == (self.url is None):
            raise ValueError("exactly one of `command` and `url` is required")
        if any("\0" in each for each in (*(self.command or ()), *self.env, *self.env.values())):
            raise ValueError("`command` and `env` can't hold a NUL character")


class OpenQuestion(Wire):
    """A question in brief. The snapshot has all of it."""

    request_id: str
    """The question's id."""
    kind: Literal["permission", "elicitation"]
    """Whether it asks for permission or for information."""
    title: str
    """The question in a few words."""


class SessionInfo(Wire, kw_only=True):
    """A session, as a list shows it."""

    agent_session_id: str
    title: str | None = None
    """The title that it was given, or else its agent's, or else the start of its first prompt."""
    last_reply: str | None = None
    """The start of what the agent said in the latest turn in which it said anything."""
    owner: str
    """The person who owns the session."""
    level: Level
    """The caller's access to the session."""
    harness: str
    """The name of the harness that runs its turns."""
    agent_preset: str
    """The id of its agent."""
    workspace: str | None = None
    """The id of its workspace. Without one, the agent works in a scratch folder."""
    task_key: str | None = None
    """The key of the task, if the session belongs to a run."""
    permissions: Permissions
    """How the server answers the agent's permission requests."""
    may_act_unasked: str | None = None
    """Why the agent may change things without asking, if it may."""
    sandbox: Confinement | None = None
    """The least level of sandbox that the session accepts."""
    on_failure: Then
    """Whether the queue pauses or goes on after a turn ends badly."""
    created_at: Timestamp
    """When the session was created."""
    updated_at: Timestamp
    """When the session last changed."""
    revision: int
    """The revision of its queue's snapshot."""
    queued: int
    """How many entries are waiting."""
    running_action_id: str | None = None
    """The action id of the running turn, if there is one."""
    waiting: Waiting | None = None
    """Why the queue isn't moving, if something holds it up."""
    questions: tuple[OpenQuestion, ...] = ()
    """The questions that are waiting for an answer."""
    last_outcome: Outcome | None = None
    """How the latest turn ended."""
    isolation: Isolation = "none"
    """With `worktree`, the session works on a git branch and in a worktree of its own."""
    branch: str | None = None
    """The branch of its worktree, while it has one."""
    worktree: str | None = None
    """The folder in that worktree where the agent works, on the harness."""
    landing: Landing | None = None
    """What has become of the work in its worktree."""
    job: JobKind | None = None
    """What its harness is doing in its folder, if that is something other than a turn."""
    job_id: str | None = None
    """The id of that job. A `stop` with this as its `expectedActionId` cancels only that job."""


class Person(Wire):
    """Someone who owns a session or has a grant on it."""

    name: str
    """Their name."""
    level: Level
    """The access that they really have. An admin's is always `owner`."""
    role: Role
    """Their role."""
    revoked: bool = False
    """True if their tokens have been revoked."""


class SessionDetail(SessionInfo, kw_only=True):
    """A session with its grants and its agent's settings."""

    grants: dict[str, Level]
    """The level that each name was given, including the owner's."""
    people: list[Person]
    """The same names, with their roles and the access that they really have."""
    settings: AgentSettings
    """The model and options that have been chosen."""
    config_options: list[JsonObject]
    """The ACP options that the agent last reported. The one with `category` `model` is the
    model."""
    last_seq: int
    """The number of the newest log entry, or 0 if the log is empty."""
    quota: AgentQuota | None = None
    """What is known of its agent's quota."""


class SessionCreate(Params):
    """Describes a new session."""

    agent_preset: Name | None = None
    """The id of the agent. By default it is the harness's default agent."""
    workspace: Name | None = None
    """The id of the workspace. Without it, the agent works in a scratch folder."""
    harness: Name | None = None
    """The harness to use. It is needed only if several offer the agent and the workspace."""
    title: Title | None = None
    """A title for people to read."""
    permissions: Permissions | None = None
    """How to answer permission requests. By default it is the workspace's setting, or else
    `ask`."""
    on_failure: Then = "pause"
    """Whether the queue pauses or goes on after a turn ends badly."""
    reuse: bool = False
    """If true and a `workspace` is given, return the caller's newest such session if it is as
    described."""
    sandbox: Confinement | None = None
    """The least level of sandbox that the session accepts."""
    isolation: Isolation = "none"
    """With `worktree`, the session gets a git branch and a worktree of its own."""
    base: GitName | None = None
    """The branch or commit that the worktree starts from. By default it is the workspace's
    `HEAD`."""


class SessionUpdate(SessionParams):
    """A change to a session. Absent fields stay as they are."""

    title: Title | None = None
    """The new title. An empty one clears it."""
    permissions: Permissions | None = None
    """How to answer permission requests from now on."""
    on_failure: Then | None = None
    """Whether the queue pauses or goes on after a turn ends badly."""
    sandbox: Confinement | None = None
    """The least level of sandbox that the session accepts from now on."""
    mcp_servers: Annotated[tuple[McpServer, ...], Meta(max_length=100)] | None = None
    """The MCP servers that the agent gets from its next turn on, besides the workspace's. Only an
    owner may set them, in person, and only the harness is ever shown them."""


class SessionGrant(SessionParams):
    name: Name
    """Who gets or loses access."""
    level: Literal["view", "edit", "none"]
    """The access to give. `none` takes it away."""


class SessionList(Params):
    """Every filter given must match."""

    harness: Name | None = None
    """Lists only the sessions on this harness."""
    workspace: Name | None = None
    """Lists only the sessions in this workspace."""
    of_tasks: bool | None = None
    """If true, lists only the sessions of runs. If false, lists only the others."""
    landing: LandingState | None = None
    """Lists only the sessions whose `landing` has this state."""
    id_prefix: Id = ""
    """Lists only the sessions whose id starts with this."""
    cursor: Id | None = None
    limit: PageLength = 100


class SessionPage(Wire):
    sessions: list[SessionInfo]
    """The sessions on this page, newest first."""
    next_cursor: str | None = None


class SessionSubscribe(SessionParams):
    """Names the session to follow."""

    after_seq: Count | None = None
    """If given, the server also sends every log entry after this one. Give 0 for the whole log."""


class SessionState(Wire):
    """Tells a watcher that a session has changed."""

    agent_session_id: str
    session: SessionInfo | None = None
    """The session as it is now. Absent if it was deleted, or the caller can no longer see it."""


class SubscriptionEnded(Wire):
    agent_session_id: str
