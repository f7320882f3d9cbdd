"""Tasks: work that runs unattended, now or on a schedule, to a checked result."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from turnkeeper_protocol.access import Level, PageLength
from turnkeeper_protocol.changes import Changes, GitName, Isolation, Landing
from turnkeeper_protocol.limits import MOST_TOKENS
from turnkeeper_protocol.questions import Confinement, Permissions
from turnkeeper_protocol.wire import FolderPath, Id, JsonObject, Name, Params, Timestamp, Wire

RunResult = Literal["done", "failed", "stopped", "interrupted", "review"]
TaskStatus = Literal["pending", "running", RunResult]
Missed = Literal["once", "skip"]
Land = Literal["manual", "auto"]
SkipReason = Literal["missed", "deadline", "overlap", "precheck"]
OnInterrupt = Literal["continue", "stop"]
TaskWait = Literal[
    "after",
    "harnessOffline",
    "dailyCap",
    "usageLimit",
    "previousRun",
    "workspaceBusy",
    "maxConcurrent",
    "harnessBusy",
]

SKIP_MEANINGS: dict[SkipReason, str] = {
    "missed": "it couldn't start in time",
    "deadline": "its deadline had passed",
    "overlap": "the run before it wasn't over",
    "precheck": "its precheck found nothing to do",
}

Priority = Annotated[int, Meta(ge=1, le=10)]
Rounds = Annotated[int, Meta(ge=1, le=100)]
BlockedResumes = Annotated[int, Meta(ge=0, le=10)]
Attempts = Annotated[int, Meta(ge=1, le=10)]
Concurrency = Annotated[int, Meta(ge=1, le=1000)]
Milliseconds = Annotated[int, Meta(ge=1, le=365 * 24 * 3600 * 1000)]
Dollars = Annotated[float, Meta(gt=0, le=1e9)]
Cron = Annotated[str, Meta(max_length=1000)]
Moment = Annotated[str, Meta(max_length=100)]
Url = Annotated[str, Meta(max_length=2000)]
Command = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=16_384)]
Globs = Annotated[tuple[Name, ...], Meta(max_length=200)]


class SharedFields(Params, kw_only=True):
    """What both a task and the config can set. Null takes a field back to its default."""

    priority: Priority | UnsetType | None = UNSET
    """Among due tasks, the one with the highest priority starts first."""
    webhook: Url | UnsetType | None = UNSET
    """The URL to which the ending of each run is posted."""
    workspace: Name | UnsetType | None = UNSET
    """The id of the workspace in which runs work."""
    agent_preset: Name | UnsetType | None = UNSET
    """The id of the agent that was asked for."""
    max_goal_rounds: Rounds | UnsetType | None = UNSET
    """The most rounds that a run may take."""
    max_blocked_resumes: BlockedResumes | UnsetType | None = UNSET
    """How often a blocked agent is asked to find another way."""
    auto_archive: bool | UnsetType | None = UNSET
    """If true, a one-off task is archived when it ends `done`."""
    stall_threshold: Rounds | UnsetType | None = UNSET
    """How many rounds in a row without a tool call count as being blocked."""
    unknown_threshold: Rounds | UnsetType | None = UNSET
    """A run fails if its harness is away for this many times 10 seconds."""
    max_attempts: Attempts | UnsetType | None = UNSET
    """How many failed launches in a row, or failed turns in a row, fail a run."""


class TaskFields(SharedFields, kw_only=True):
    schedule: Moment | UnsetType | None = UNSET
    """The ISO 8601 time at which to run. With `cron`, it is the earliest time."""
    cron: Cron | UnsetType | None = UNSET
    """A cron expression that says when the task runs again and again."""
    deadline: Cron | UnsetType | None = UNSET
    """A cron expression. A run is stopped at its first match after the run's start."""
    timezone: Name | UnsetType | None = UNSET
    """The IANA time zone of `cron`, `deadline` and a `schedule` without an offset."""
    missed: Missed | UnsetType | None = UNSET
    """After downtime, `once` makes up the latest missed run, and `skip` doesn't."""
    timeout_ms: Milliseconds | UnsetType | None = UNSET
    """A run fails if it lasts longer than this many milliseconds."""
    question_timeout_ms: Milliseconds | UnsetType | None = UNSET
    """A question is declined if nobody answers it in this many milliseconds."""
    permissions: Permissions | UnsetType | None = UNSET
    """How the server answers the agent's permission requests."""
    check: Command | UnsetType | None = UNSET
    """A bash command that must exit with 0 for a run to be `done`."""
    max_cost_usd: Dollars | UnsetType | None = UNSET
    """The most that one run may spend, in US dollars."""
    max_tokens: Annotated[int, Meta(ge=1, le=MOST_TOKENS)] | UnsetType | None = UNSET
    """The most tokens that one run may use, cached ones included."""
    harness: Name | UnsetType | None = UNSET
    """The name of the harness that runs the task."""
    scratch: bool | UnsetType | None = UNSET
    """If true, each run gets an empty folder, even if the config names a workspace."""
    isolation: Isolation | UnsetType | None = UNSET
    """With `worktree`, each run gets a git branch and a worktree of its own."""
    sandbox: Confinement | UnsetType | None = UNSET
    """The least level of sandbox that a run accepts."""
    base: GitName | UnsetType | None = UNSET
    """The branch or commit that a worktree starts from. By default it is the workspace's `HEAD`."""
    protect: Globs | UnsetType | None = UNSET
    """Globs of the paths that the check must also pass with as they were at the start. By default
    they cover tests, their configuration and the check's own scripts."""
    land: Land | UnsetType | None = UNSET
    """With `auto`, a run lands its work as its last step. That takes a worktree and a `check`."""
    after: Annotated[tuple[Name, ...], Meta(max_length=50)] | UnsetType | None = UNSET
    """The keys of the tasks whose latest runs must be `done` before this one starts."""
    precheck: Command | UnsetType | None = UNSET
    """A bash command that runs before the agent. Exit code 0 starts the run, and 1 skips it."""
    on_interrupt: OnInterrupt | UnsetType | None = UNSET
    """Whether a run goes on when its harness restarts, or ends as `interrupted`."""


class TaskCreate(TaskFields):
    """Without `schedule` or `cron`, the task runs now."""

    key: Name
    """The task's name, which must be unique on the server."""
    content: str
    """What the agent should do."""


class TaskUpdate(TaskFields):
    """Absent fields stay as they are, and null clears one."""

    key: Name
    """The task's key."""
    content: str | UnsetType = UNSET
    """What the agent should do from now on."""
    expected_version: Id | None = None
    """The change is refused unless `task.get` would still give this `version`."""


class TaskKey(Params):
    key: Name
    """The task's key."""


class TaskGet(TaskKey):
    """Names the task to get."""

    execution_id: Id | None = None
    """The run whose reports to include. By default it is the latest."""


class TaskAwait(TaskKey):
    """Names the task to wait for."""

    timeout_ms: Annotated[int, Meta(ge=0, le=365 * 24 * 3600 * 1000)] | None = None
    """After this many milliseconds, the reply gives the task as it is then."""


class TaskGrant(TaskKey):
    """Names the task to share."""

    name: Name
    """Who gets or loses access."""
    level: Literal["view", "edit", "none"]
    """The access to give. `none` takes it away."""


class TaskStop(TaskKey):
    """Names the task to stop."""

    execution_id: Id | None = None
    """If this is given, the call does nothing unless that run is still going."""


class TaskRerun(TaskKey):
    """Names the task to run now."""

    force: bool = False
    """Must be true to run a task that is `done`."""
    keep_schedule: bool = False
    """If true, a one-off task still runs at its set time. Otherwise this run replaces that one."""


class TaskReply(TaskKey):
    """Names the ended run to take up again."""

    prompt: str
    """What the agent should do about its work."""
    execution_id: Id | None = None
    """The run. By default it is the latest."""


class TaskAccept(TaskKey):
    """Names the run in `review` to accept."""

    execution_id: Id | None = None
    """The run. By default it is the latest that is in `review`."""


class TaskKeys(Params):
    """Takes exactly one of `key` and `keys`."""

    key: Name | None = None
    """The task's key."""
    keys: Annotated[tuple[Name, ...], Meta(max_length=1000)] | None = None
    """The keys of several tasks. Each gets a result of its own, and a refusal is not an error."""

    def __post_init__(self) -> None:
        if (self.key is None) == (self.keys is None):
            raise ValueError("exactly one of `key` and `keys` is required")


class TaskArchive(TaskKeys):
    """Names the tasks to archive, with exactly one of `key` and `keys`."""


class TaskList(Params):
    """Every filter given must match."""

    archived: bool = False
    """If true, archived tasks are listed too."""
    status: TaskStatus | None = None
    """Lists only the tasks that have this status."""
    workspace: Name | None = None
    """Lists only the tasks in this workspace."""
    search: Name | None = None
    """Lists only the tasks whose key or first line contains this text."""
    bodies: bool = False
    """If true, each task comes with its `body`."""
    cursor: Id | None = None
    limit: PageLength = 100
    in_review: bool = False
    """If true, lists only the tasks among whose last 20 runs one has the result `review`, and
    work that was neither landed nor discarded."""


class TaskRuns(TaskKey):
    cursor: Id | None = None
    limit: PageLength = 100


class TaskTerms(Wire, kw_only=True):
    """A task's fields with their defaults filled in. `TaskFields` describes each."""

    priority: int
    schedule: str | None = None
    cron: str | None = None
    deadline: str | None = None
    timezone: str
    missed: Missed
    webhook: str | None = None
    harness: str
    workspace: str | None = None
    scratch: bool = False
    agent_preset: str | None = None
    isolation: Isolation
    permissions: Permissions
    sandbox: Confinement | None = None
    check: str | None = None
    base: str | None = None
    protect: tuple[str, ...] | None = None
    land: Land = "manual"
    after: tuple[str, ...] = ()
    precheck: str | None = None
    on_interrupt: OnInterrupt = "continue"
    max_goal_rounds: int
    max_blocked_resumes: int
    stall_threshold: int
    unknown_threshold: int
    max_attempts: int
    timeout_ms: int
    question_timeout_ms: int
    max_cost_usd: float | None = None
    max_tokens: int | None = None
    auto_archive: bool


class Review(Wire):
    """Why a run's work needs a person's eyes."""

    paths: tuple[str, ...]
    """The protected paths that it changed. With them as they were, the check fails."""


class Execution(Wire, kw_only=True):
    """One run of a task."""

    id: str
    """The run's id."""
    session_id: str
    """The id of the session in which the run works."""
    attempt: int
    """1 at first, and one more for each retry after a failed launch or turn."""
    due_at: Timestamp
    """When the run was due."""
    started_at: Timestamp
    """When the run started."""
    ended_at: Timestamp | None = None
    """When the run ended, if it has."""
    result: RunResult | None = None
    """How the run ended, if it has."""
    error: str | None = None
    """Why the run didn't end `done`."""
    warning: str | None = None
    """Says that the run passed `maxCostUsd` or `maxTokens`, that such a cap couldn't apply, or
    that a `deny` rule rejected a command."""
    work_dir: str
    """The folder on the server that holds the run's reports. The agent doesn't work there."""
    rounds: int
    """How many rounds the run has had."""
    blocked_resumes: int
    """How often the agent was asked to find another way."""
    cost_usd: float | None = None
    """What the run has cost in US dollars. Absent if that is unknown."""
    tokens: int | None = None
    """The tokens that its agent has reported for it. Absent if it has reported none."""
    branch: str | None = None
    """The git branch of the run's worktree, if it has one."""
    worktree: str | None = None
    """The folder in that worktree where the agent works, on the harness."""
    changes: Changes | None = None
    """What all its turns changed, with the first 20 files. Absent if its harness keeps no
    checkpoints."""
    landing: Landing | None = None
    """What has become of the work in its worktree."""
    review: Review | None = None
    """Present if it ended `review`, also once that has been accepted."""
    sandbox_notice: str | None = None
    """What the sandbox last blocked in a round, and the way on, if that could be told."""
    unprotected: str | None = None
    """Why its check wasn't protected, if it should have been."""
    rechecking: bool = False
    """True from a later change in an ended run's session until its check has run again."""
    limited_until: Timestamp | None = None
    """Until when it waits for its agent's usage limit, if it does."""
    capped_until: Timestamp | None = None
    """Until when its next round is held back by `maxCostUsdPerDay`, if it is."""
    waits: int = 0
    """How often it has waited for a usage limit."""
    waited_ms: int = 0
    """How many milliseconds those waits and any for the daily cap took, once they are over."""


class Skipped(Wire):
    """Due times that got no run."""

    first: Timestamp
    """The first of these due times."""
    last: Timestamp
    """The last of these due times."""
    count: int
    """How many due times there were."""
    reason: SkipReason
    """Whether they were missed, their deadline had passed, the run before was still going, or
    the precheck found nothing to do."""


class Awaited(Wire):
    """A task that another is waiting for."""

    key: str
    """The task's key."""
    problem: str | None = None
    """Why it won't become `done` by itself. Absent while it is pending or running."""


class GoalRef(Wire):
    id: str
    """`goal-` followed by the id of the latest run."""
    revision: int
    """A number that rises with each round of that run, and when it ends."""


class Reports(Wire):
    goal: str
    """The text of `goal.txt`: the task's first line, the result and the time."""
    result: str
    """The text of `result.json`: the facts of the run."""
    report: str
    """The text of `report.md`: the agent's last reply."""
    check: str | None = None
    """The end of what the check printed when it last ran."""


class TaskInfo(TaskTerms, kw_only=True):
    """A task with its settings, its state and its latest runs."""

    key: str
    """The task's key."""
    status: TaskStatus
    """Whether the task is waiting or running, or else how its last run ended."""
    heading: str
    """The first line of its content, up to 200 characters."""
    body: str | None = None
    """Its whole content, where the call includes that."""
    owner: str
    """The person who owns the task."""
    level: Level
    """The caller's access to the task. Only an owner is shown its `webhook`."""
    grants: dict[str, Literal["view", "edit"]] = field(default_factory=dict)
    """The level that each name was given with `task.grant`."""
    agent: str
    """The id of the agent that the task is bound to."""
    paused: bool
    """Whether the task is paused."""
    next_run_at: Timestamp | None = None
    """When the next run is due, if one is planned."""
    waiting: TaskWait | None = None
    """Why the task hasn't started although it is due."""
    waits_for: tuple[Awaited, ...] = ()
    """With `waiting` `after`, the tasks that hold it up."""
    rerun_waiting: bool = False
    """True if a rerun was asked for and hasn't started yet."""
    work_dir: str | None = None
    """The folder on the server that holds the latest run's reports."""
    session_id: str | None = None
    """The id of the latest run's session."""
    goal_ref: GoalRef | None = None
    """Identifies the latest run and how far it has got."""
    attempts: int
    """The latest run's `attempt`, or 0 if there has been no run."""
    blocked_resumes: int
    """How often the agent was asked to find another way in the latest run."""
    executions: tuple[Execution, ...]
    """The latest runs, oldest first."""
    skipped: tuple[Skipped, ...] = ()
    """The last 50 records of due times that got no run."""
    skipped_count: int = 0
    """How many due times have got no run in all."""
    created_at: Timestamp
    """When the task was created."""
    updated_at: Timestamp
    """When the task last changed."""
    archived_at: Timestamp | None = None
    """When the task was archived, if it is."""
    reports: Reports | None = None
    """The reports of one run, where the call includes them and that run has ended."""

    @property
    def has_ended(self) -> bool:
        """While its check runs again, the result that it shows may be about to change."""
        is_rechecking = bool(self.executions) and self.executions[-1].rechecking
        return self.status not in ("pending", "running") and not is_rechecking


class TaskCreated(Wire):
    key: str
    """The new task's key."""


class TaskDetail(Wire):
    task: TaskInfo
    """The task, with its body and one run's reports."""
    fields: JsonObject | None = None
    """The fields that someone has set, as `task.create` takes them, without any default."""
    version: str | None = None
    """A text that changes with each `task.update`, and with nothing else."""


class TaskPage(Wire):
    """A page of tasks."""

    revision: int
    """A number that rises whenever any task changes."""
    tasks: list[TaskInfo]
    """The tasks on this page, newest first."""
    total: int
    """How many tasks match, on all pages together."""
    next_cursor: str | None = None


class ExecutionPage(Wire):
    executions: list[Execution]
    """The runs on this page, newest first."""
    next_cursor: str | None = None


class ArchiveResult(Wire):
    key: str
    """The task's key."""
    ok: bool
    """Whether the task was archived, restored or deleted, as was asked."""
    error: str | None = None
    """Why it wasn't."""


class Archived(Wire):
    results: list[ArchiveResult] | None = None
    """The result for each task, if the call gave `keys`."""


class TaskState(Wire):
    """Tells a subscriber that a task has changed."""

    revision: int
    """A number that rises whenever any task changes."""
    key: str
    """The task's key."""
    task: TaskInfo | None = None
    """The task as it is now. Absent if it was deleted."""


class SchedulePreview(Params):
    cron: Cron
    """The cron expression to try."""
    timezone: Name | None = None
    """The IANA time zone to read it in. By default it is the server's."""
    after: Moment | None = None
    """The ISO 8601 time to start from. By default it is now."""
    count: Annotated[int, Meta(ge=1, le=1000)] = 5
    """How many times to give."""


class Times(Wire):
    times: list[Timestamp]
    """The next times at which the expression fires, in order."""


class ConfigFields(SharedFields, kw_only=True):
    max_concurrent: Concurrency | UnsetType | None = UNSET
    """The most runs that may go on at once."""
    max_cost_usd_per_day: Dollars | UnsetType | None = UNSET
    """Once all turns together have cost this many US dollars in a day, no run or round starts."""
    queue_dir: FolderPath | UnsetType | None = UNSET
    """The folder to use as the inbox, in place of `inbox/` in the data folder."""
    default_deadline: Cron | UnsetType | None = UNSET
    """The `deadline` of tasks that set none."""


class ConfigSet(ConfigFields, kw_only=True):
    """A change to the config. Absent fields stay as they are, and null restores a default."""

    take_existing_files: bool = False
    """Must be true to choose a `queueDir` that already holds task files, which then run."""


class Config(Wire, kw_only=True):
    """The settings and defaults for tasks. `ConfigFields` describes each."""

    max_concurrent: int
    max_cost_usd_per_day: float | None = None
    priority: int
    max_goal_rounds: int
    max_blocked_resumes: int
    auto_archive: bool
    stall_threshold: int
    unknown_threshold: int
    max_attempts: int
    agent_preset: str | None = None
    workspace: str | None = None
    webhook: str | None = None
    """The global webhook's URL. Only admins are shown it."""
    queue_dir: str | None = None
    default_deadline: str | None = None


class Ticket(Wire):
    ticket: str
    """Pass this as `?ticket=` to open the HTTP event stream."""
    expires_at: Timestamp
    """When the ticket stops working."""
