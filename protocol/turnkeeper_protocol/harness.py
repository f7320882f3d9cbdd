"""What a harness offers, and the messages that carry a turn or a job."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from turnkeeper_protocol import jobs
from turnkeeper_protocol.changes import Changes, Discarded, Isolation, Landed
from turnkeeper_protocol.limits import LIMITS, MOST_TOKENS
from turnkeeper_protocol.questions import Answer, Confinement, Permissions, Question, Sandbox
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.quotas import Quota
from turnkeeper_protocol.sessions import AgentSettings, McpServer
from turnkeeper_protocol.tasks import Command
from turnkeeper_protocol.wire import (
    FolderPath,
    Id,
    JsonObject,
    Name,
    Params,
    SessionParams,
    Timestamp,
    Wire,
)

CAP_REACHED = "max_cost"
"""The stop reason of a turn that the agent ended because of `maxCostUsd`."""
USAGE_LIMIT = "usage_limit"
"""The stop reason of a turn that the agent's service cut off until its usage limit resets."""
SILENCE = "silence"
"""The stop reason of a turn that the harness cancelled because the agent had long said nothing."""
CONTEXT_LOST = "context_lost"
"""The stop reason of a turn that wasn't sent, because its agent could no longer resume."""
Tokens = Annotated[int, Meta(ge=0, le=MOST_TOKENS)]
Capacity = Annotated[int, Meta(ge=1, le=10_000)]
Ability = Literal["check", "worktree", "changes", "protect", "land", "mcp", "prune", "prepare"]
Bots = Annotated[tuple[Name, ...], Meta(max_length=1000)]
USUAL_ABILITIES: tuple[Ability, ...] = ("check", "worktree")


class AgentOffer(Wire):
    """An agent that a harness can run."""

    id: Name
    """What a session gives as its `agentPreset` to get this agent."""
    name: Name | None = None
    """A name for people to read."""
    only_when_named: bool = False
    """If true, this agent is never the default. The default is the first of the others."""
    asks: bool = False
    """True if the agent asks before it changes anything."""
    sandbox: Sandbox | None = None
    """The level of sandbox that it runs in. Absent if the harness can't honour a session's
    `sandbox`."""
    max_sandbox: Confinement = "basic"
    """The tightest `sandbox` that a session of this agent may ask for."""
    reports_cost: bool | None = None
    """Whether the agent reports what it spends. Absent if the harness doesn't know."""


class WorkspaceOffer(Wire):
    """A folder in which a harness can run agents."""

    id: Name
    """What a session gives as its `workspace` to work here."""
    path: FolderPath | None = None
    """The folder's path on the harness, for people to read."""
    permissions: Permissions | None = None
    """The default `permissions` of new sessions and tasks here."""
    can_publish: bool = False
    """True if it has a `publish` command."""
    bots: Bots = ()
    """The bots that may run tasks here, even if `users` doesn't admit them."""
    check: Command | None = None
    """The default `check` of tasks here."""
    isolation: Isolation | None = None
    """The default `isolation` of tasks here."""
    sandbox: Confinement | None = None
    """The least level of sandbox of sessions and tasks here."""


class HarnessRegister(Params):
    """What a harness offers, and the work that it still holds."""

    instance_id: Name
    """An id that is new for each process, from which the server tells a restart from a
    reconnect."""
    capacity: Capacity
    """How many turns the harness can run at once."""
    agents: Annotated[tuple[AgentOffer, ...], Meta(max_length=100)]
    """The agents that it can run."""
    workspaces: Annotated[tuple[WorkspaceOffer, ...], Meta(max_length=LIMITS.workspaces)] = ()
    """The folders that it can work in."""
    users: Annotated[tuple[Name, ...], Meta(max_length=10_000)] = ()
    """Who besides admins may create sessions and run tasks here. `*` means everyone."""
    turns: Annotated[tuple[Id, ...], Meta(max_length=20_000)] = ()
    """The action ids of the turns that it has taken, and whose `turn.finish` has had no reply
    yet."""
    jobs: Annotated[tuple[Id, ...], Meta(max_length=20_000)] = ()
    """The ids of the jobs that it is running."""
    can: Annotated[tuple[Name, ...], Meta(max_length=100)] = USUAL_ABILITIES
    """What it can do besides turns: any of `check`, `worktree`, `changes`, `protect`, `land`,
    `mcp`, `prune` and `prepare`. By default it is the first two."""

    def __post_init__(self) -> None:
        self.turns = tuple(action_id.lower() for action_id in self.turns)


class Registered(Wire):
    """The server has accepted a registration."""

    epoch: int
    """A number that rises each time the harness registers."""
    patience_ms: int | None = None
    """Present if there are other nodes. Reconnect if a ping gets no answer in this many
    milliseconds."""


class AgentSetup(Wire, kw_only=True):
    """All that a harness needs in order to start a session's agent."""

    agent_session_id: str
    agent_preset: str
    """The id of the agent to run."""
    workspace: str | None = None
    """The id of the workspace. Without it, the agent works in a scratch folder."""
    workspace_path: str | None = None
    """The folder to work in, if it is a worktree or was added with `workspace.add`."""
    settings: AgentSettings = field(default_factory=AgentSettings)
    """The model and options to apply before the turn."""
    resume_id: str | None = None
    """The id under which the agent can resume, from the latest `agent.report`."""
    sandbox: Confinement | None = None
    """The least level of sandbox that the session accepts."""
    max_cost_usd: float | None = None
    """How many US dollars the session's run may still spend."""
    worktree: jobs.Worktree | None = None
    """Present if the folder is the session's own worktree."""
    mcp_servers: tuple[McpServer, ...] = ()
    """The session's own MCP servers, for a harness that can do `mcp`."""


class AgentPrepare(AgentSetup, kw_only=True):
    """Tells a harness that someone is writing a prompt, which may never be sent."""

    actor_user_id: str
    """Who is writing it. For a bot that acts for someone, it is that person."""


class TurnStart(AgentSetup, kw_only=True):
    """Asks a harness to give a turn to an agent."""

    action_id: str
    """The turn's action id."""
    attempt: int
    """Counts the tries to dispatch this turn, from 1."""
    kind: TurnKind
    """Whether the agent should answer a prompt or shorten its context."""
    prompt: str | None = None
    """The text for the agent. A `compact` has none."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    actor_user_id: str | None = None
    follows: str | None = None
    """The action id of the session's last turn, if this one was dispatched as that one ended."""


class TurnTaken(Wire):
    """The agent has the turn."""

    can_inject: bool = False
    """If true, the server may send `turn.inject` for this turn."""


class TurnInject(Wire, kw_only=True):
    """Asks a harness to add a prompt to a running turn."""

    into: str
    """The action id of the running turn."""
    action_id: str
    """The action id of the prompt to add."""
    prompt: str
    """The text for the agent."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    actor_user_id: str | None = None


class InjectResult(Wire):
    """A harness's answer to `turn.inject`."""

    injected: bool
    """False only if the agent certainly doesn't have the prompt."""


class TurnCancel(Wire):
    action_id: str
    """The action id of the turn to cancel."""


class TurnParams(Params):
    action_id: Id
    """The turn's action id."""

    def __post_init__(self) -> None:
        self.action_id = self.action_id.lower()


class TurnUpdate(TurnParams):
    """Output of the agent during a turn."""

    seq: Annotated[int, Meta(ge=1)]
    """The number of the first update in this call. Updates count from 1 in each turn, without
    gaps."""
    updates: list[JsonObject]
    """ACP session updates, in the order in which the agent sent them."""
    tokens: Tokens | None = None
    """How many tokens the turn has used so far, if that is known."""


class TurnAsk(TurnParams):
    """A question of the agent during a turn."""

    question: Question
    """The question. Give it a new UUID as its `requestId`, which makes asking again harmless."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.question.request_id = self.question.request_id.lower()


class Answered(Wire):
    answer: Answer
    """How the question was answered."""


class TurnFinish(TurnParams):
    """Ends a turn. It needs a `stopReason`, an `error` or both."""

    stop_reason: Name | None = None
    """The ACP stop reason. Any but `end_turn` and `cancelled` fails the turn."""
    error: str | None = None
    """What went wrong. With an error, the turn fails whatever its stop reason."""
    injected: Annotated[tuple[Id, ...], Meta(max_length=1000)] = ()
    """The ids of the prompts that the turn took, in case an answer to `turn.inject` was lost."""
    changes: Changes | None = None
    """What the turn changed in its folder, from a harness that can do `changes`."""
    total_changes: Changes | None = None
    """All that the session has changed so far. It may be left out if this turn changed nothing."""
    resets_at: Annotated[datetime, Meta(tz=True)] | None = None
    """With the stop reason `usage_limit`, when the limit resets, if that is known."""
    tokens: Tokens | None = None
    """How many tokens the turn used in all, cached ones included, if that is known."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stop_reason is None and self.error is None:
            raise ValueError("either `stopReason` or `error` is required")


class TurnChanges(TurnParams):
    """What a turn changed that was cut off by the end of the harness's process."""

    changes: Changes
    """What changed from the turn's start until the harness came back."""
    total_changes: Changes | None = None
    """All that the session has changed so far."""


class AgentReport(SessionParams):
    """What a harness has learned about a session's agent. Absent fields stay as they are."""

    resume_id: Annotated[str, Meta(max_length=4096)] | None = None
    """The id under which the agent can resume. An empty one says that its context is lost."""
    config_options: list[JsonObject] | None = None
    """The ACP config options that the agent offers."""
    rejected: AgentSettings | None = None
    """The settings that the agent refused. The server drops them from the session."""
    may_act_unasked: Annotated[str, Meta(max_length=1000)] | None = None
    """Why the agent may change things without asking. An empty text says that it can't."""
    quota: Quota | None = None
    """How much of its subscription the agent has used."""


class AgentUpdate(SessionParams):
    """Output of the agent between turns."""

    updates: list[JsonObject]
    """ACP session updates, in the order in which the agent sent them."""


class SessionConfigure(Wire):
    """Tells a harness that a session's settings have changed."""

    agent_session_id: str
    settings: AgentSettings
    """All of the session's settings, after the change."""
    config_id: str | None = None
    """The option that was just set. If it is absent, the model was set."""
    agent_preset: str | None = None
    """The id of the session's agent."""


class SessionClose(Wire):
    agent_session_id: str


JobStart = (
    jobs.WorktreeJob
    | jobs.CheckJob
    | jobs.UndoJob
    | jobs.CommitJob
    | jobs.LandJob
    | jobs.PublishJob
    | jobs.DiscardJob
    | jobs.PruneJob
)


class JobResult(Wire):
    """How a job ended."""

    exit_code: int
    """The exit code of the command that the job ran, which is 0 if it succeeded."""
    output: str = ""
    """The end of what that command printed."""
    folder: FolderPath | None = None
    """After a `worktree` job, the folder in which the agent should work."""
    search_path: str | None = None
    """The PATH that was searched, if the command couldn't be run."""
    refused: jobs.Refused | None = None
    """Present if the job couldn't be done."""
    worktree: jobs.Worktree | None = None
    """After a `worktree` job, what was made."""
    second_check: jobs.SecondCheck | None = None
    """After a `check` job that passed, the second check, if one was needed."""
    unprotected: str | None = None
    """After a `check` job that passed, why the protected paths couldn't be looked at."""
    changes: Changes | None = None
    """After an `undo` job, what the undo changed."""
    total_changes: Changes | None = None
    """All that the session has changed, if the job found that out."""
    commit: str | None = None
    """After a `commit` or `publish` job, the commit that holds the work."""
    landed: Landed | None = None
    """After a `land` job, where the work went. Absent if there was nothing to land."""
    discarded: Discarded | None = None
    """After a `discard` job, how to get the work back."""
    worktree_kept: bool = False
    """True if the worktree stays after a landing, because it holds something that didn't land."""


class JobCancel(Wire):
    job_id: str
    """The id of the job to kill."""


class WorkspaceAdd(Params):
    """A folder to offer on the built-in harness. If it is on offer, absent fields stay the same."""

    path: FolderPath
    """The folder's absolute path."""
    id: Name | None = None
    """The id to give the workspace. By default it comes from the folder's name."""
    permissions: Permissions | None = None
    """The default `permissions` of new sessions and tasks there."""
    bots: Bots | UnsetType = UNSET
    """The bots that may run tasks there. The runs of one that is left out are stopped."""
    check: Command | UnsetType | None = UNSET
    """The default `check` of tasks there. Null clears it."""
    isolation: Isolation | UnsetType | None = UNSET
    """The default `isolation` of tasks there. Null clears it."""
    sandbox: Confinement | UnsetType | None = UNSET
    """The least level of sandbox of new sessions and tasks there. Null clears it."""


class HarnessInfo(Wire):
    name: str
    """The harness's name."""
    online: bool
    """Whether it is connected now."""
    capacity: int
    """How many turns it can run at once."""
    agents: tuple[AgentOffer, ...]
    """The agents that it offers."""
    workspaces: tuple[WorkspaceOffer, ...]
    """The workspaces that it offers."""
    can: tuple[str, ...]
    """What it can do besides turns, as it said when it registered."""
    added_workspaces: tuple[str, ...] = ()
    """The ids of the workspaces that come from `workspace.add`, and not from its configuration."""


class WorkspaceChoice(Wire):
    """A workspace, as a form would list it."""

    workspace_id: str
    """What to give as `workspace`."""
    path: str
    """The folder's path on its harness, or an empty text if the harness gave none."""
    title: str
    """A name for people to read."""
    created_at: Timestamp
    """When the workspace was first offered."""
    updated_at: Timestamp
    """When that offer last changed."""


class PresetChoice(Wire):
    """An agent, as a form would list it."""

    id: str
    """What to give as `agentPreset`."""
    is_default: bool
    """Whether this is its harness's default agent."""
    name: str
    """A name for people to read."""
    trust: Literal["trusted"]
    """Always `trusted`, because a harness's own configuration named the agent."""


class Options(Wire):
    """Where the caller may start work."""

    harnesses: list[HarnessInfo]
    """The harnesses that the caller may use."""
    workspaces: list[WorkspaceChoice]
    """The workspaces of all those harnesses."""
    presets: list[PresetChoice]
    """The agents of all those harnesses."""
