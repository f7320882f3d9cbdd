"""What a harness offers, and the messages that carry a turn."""

from typing import Annotated, Literal

from msgspec import Meta, field

from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Answer, Confinement, Permissions, Question, Sandbox
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import Id, JsonObject, Name, Params, SessionParams, Timestamp, Wire

FolderPath = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=4096)]
CAP_REACHED = "max_cost"
"""The stop reason of a turn that the agent ended because of `maxCostUsd`."""
CANNOT_RUN = (126, 127)
"""A shell's exit codes for a command that isn't executable, and for one that isn't found."""
Capacity = Annotated[int, Meta(ge=1, le=10_000)]


class AgentOffer(Wire):
    """A harness's default is its first agent that isn't `onlyWhenNamed`.

    With `asks`, it asks before it changes anything. `sandbox` is its level, if the harness honours
    a session's. `reportsCost` is absent if the harness doesn't know.
    """

    id: Name
    name: Name | None = None
    only_when_named: bool = False
    asks: bool = False
    sandbox: Sandbox | None = None
    reports_cost: bool | None = None


class WorkspaceOffer(Wire):
    """`path` is for people to read. `permissions` is the default for sessions there."""

    id: Name
    path: FolderPath | None = None
    permissions: Permissions | None = None


class HarnessRegister(Params):
    """`instanceId` is new for each process. `turns` are those whose finish is unacknowledged."""

    instance_id: Name
    capacity: Capacity
    agents: Annotated[tuple[AgentOffer, ...], Meta(max_length=100)]
    workspaces: Annotated[tuple[WorkspaceOffer, ...], Meta(max_length=LIMITS.workspaces)] = ()
    users: Annotated[tuple[Name, ...], Meta(max_length=10_000)] = ()
    turns: Annotated[tuple[Id, ...], Meta(max_length=20_000)] = ()
    jobs: Annotated[tuple[Id, ...], Meta(max_length=20_000)] = ()

    def __post_init__(self) -> None:
        self.turns = tuple(action_id.lower() for action_id in self.turns)


class Registered(Wire):
    """With `patienceMs` there are other nodes. Reconnect if a ping gets no answer in it."""

    epoch: int
    patience_ms: int | None = None


class TurnStart(Wire, kw_only=True):
    """`workspacePath` is an added folder or a worktree. `resumeId` is from `agent.report`.

    `sandbox` is the least that the session accepts. `maxCostUsd` is what its run may still spend.
    """

    agent_session_id: str
    action_id: str
    agent_preset: str
    attempt: int
    kind: TurnKind
    prompt: str | None = None
    attachments: tuple[Attachment, ...] = ()
    actor_user_id: str | None = None
    workspace: str | None = None
    workspace_path: str | None = None
    settings: AgentSettings = field(default_factory=AgentSettings)
    resume_id: str | None = None
    sandbox: Confinement | None = None
    max_cost_usd: float | None = None


class TurnTaken(Wire):
    """With `canInject`, the turn may be sent `turn.inject`."""

    can_inject: bool = False


class TurnInject(Wire, kw_only=True):
    """The prompt `actionId`, for the running turn `into`."""

    into: str
    action_id: str
    prompt: str
    attachments: tuple[Attachment, ...] = ()
    actor_user_id: str | None = None


class InjectResult(Wire):
    """False means that the agent certainly doesn't have it."""

    injected: bool


class TurnCancel(Wire):
    action_id: str


class TurnParams(Params):
    action_id: Id

    def __post_init__(self) -> None:
        self.action_id = self.action_id.lower()


class TurnUpdate(TurnParams):
    """Updates count from 1 in each turn, and `seq` is the first one's number."""

    seq: Annotated[int, Meta(ge=1)]
    updates: list[JsonObject]


class TurnAsk(TurnParams):
    """The harness gives each question a new UUID, which makes asking again harmless."""

    question: Question

    def __post_init__(self) -> None:
        super().__post_init__()
        self.question.request_id = self.question.request_id.lower()


class Answered(Wire):
    answer: Answer


class TurnFinish(TurnParams):
    """`injected` lists the prompts that the turn took, in case an answer was lost."""

    stop_reason: Name | None = None
    error: str | None = None
    injected: Annotated[tuple[Id, ...], Meta(max_length=1000)] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stop_reason is None and self.error is None:
            raise ValueError("either `stopReason` or `error` is required")


class AgentReport(SessionParams):
    """Absent fields stay as they are. An empty `resumeId` forgets the agent's context.

    `mayActUnasked` says why the agent may change things without asking, and is empty if it can't.
    """

    resume_id: Annotated[str, Meta(max_length=4096)] | None = None
    config_options: list[JsonObject] | None = None
    rejected: AgentSettings | None = None
    may_act_unasked: Annotated[str, Meta(max_length=1000)] | None = None


class AgentUpdate(SessionParams):
    """ACP updates that arrived between turns."""

    updates: list[JsonObject]


class SessionConfigure(Wire):
    """`configId` is the option that was just set. Without it, the model was."""

    agent_session_id: str
    settings: AgentSettings
    config_id: str | None = None
    agent_preset: str | None = None


class SessionClose(Wire):
    agent_session_id: str


class JobStart(Wire, kw_only=True):
    """A `worktree` job makes `branch` and sets it up. A `check` job runs `command` in bash."""

    job_id: str
    kind: Literal["worktree", "check"]
    agent_session_id: str
    workspace: str | None = None
    workspace_path: str | None = None
    branch: str | None = None
    command: str | None = None
    agent_preset: str | None = None
    sandbox: Confinement | None = None


class JobResult(Wire):
    """`output` is the end of what it printed. `folder` is where a new worktree's agent works.

    `searchPath` is the PATH, for a command that couldn't be run.
    """

    exit_code: int
    output: str = ""
    folder: FolderPath | None = None
    search_path: str | None = None


class JobCancel(Wire):
    job_id: str


class WorkspaceAdd(Params):
    """`path` is absolute. Without `id`, the folder's name gives one."""

    path: FolderPath
    id: Name | None = None
    permissions: Permissions | None = None


class HarnessInfo(Wire):
    name: str
    online: bool
    capacity: int
    agents: tuple[AgentOffer, ...]
    workspaces: tuple[WorkspaceOffer, ...]


class WorkspaceChoice(Wire):
    """Its times are when it was first offered, and when that offer last changed."""

    workspace_id: str
    path: str
    title: str
    created_at: Timestamp
    updated_at: Timestamp


class PresetChoice(Wire):
    """Every agent is `trusted`: a harness's own configuration named it."""

    id: str
    is_default: bool
    name: str
    trust: Literal["trusted"]


class Options(Wire):
    """The harnesses on which the caller may start work, and all that they offer in flat lists."""

    harnesses: list[HarnessInfo]
    workspaces: list[WorkspaceChoice]
    presets: list[PresetChoice]
