"""Tasks: work that runs unattended, now or on a schedule, to a checked result."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.harness import FolderPath
from turnkeeper_protocol.questions import Confinement, Permissions
from turnkeeper_protocol.wire import Id, Name, Params, Timestamp, Wire

RunResult = Literal["done", "failed", "stopped", "interrupted"]
TaskStatus = Literal["pending", "running", RunResult]
Missed = Literal["once", "skip"]
Isolation = Literal["none", "worktree"]
SkipReason = Literal["missed", "deadline", "overlap"]
TaskWait = Literal["harnessOffline", "previousRun", "workspaceBusy", "maxConcurrent", "harnessBusy"]

SKIP_MEANINGS: dict[SkipReason, str] = {
    "missed": "it couldn't start in time",
    "deadline": "its deadline had passed",
    "overlap": "the run before it wasn't over",
}

Priority = Annotated[int, Meta(ge=1, le=10)]
Rounds = Annotated[int, Meta(ge=1, le=100)]
BlockedResumes = Annotated[int, Meta(ge=0, le=10)]
Attempts = Annotated[int, Meta(ge=1, le=10)]
Concurrency = Annotated[int, Meta(ge=1, le=1000)]
Milliseconds = Annotated[int, Meta(ge=1, le=365 * 24 * 3600 * 1000)]
Cron = Annotated[str, Meta(max_length=1000)]
Moment = Annotated[str, Meta(max_length=100)]
Url = Annotated[str, Meta(max_length=2000)]
Command = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=16_384)]


class SharedFields(Params, kw_only=True):
    """What both a task and the config can set. Null takes a field back to its default."""

    priority: Priority | UnsetType | None = UNSET
    webhook: Url | UnsetType | None = UNSET
    workspace: Name | UnsetType | None = UNSET
    agent_preset: Name | UnsetType | None = UNSET
    max_goal_rounds: Rounds | UnsetType | None = UNSET
    max_blocked_resumes: BlockedResumes | UnsetType | None = UNSET
    auto_archive: bool | UnsetType | None = UNSET
    stall_threshold: Rounds | UnsetType | None = UNSET
    unknown_threshold: Rounds | UnsetType | None = UNSET
    max_attempts: Attempts | UnsetType | None = UNSET


class TaskFields(SharedFields, kw_only=True):
    schedule: Moment | UnsetType | None = UNSET
    cron: Cron | UnsetType | None = UNSET
    deadline: Cron | UnsetType | None = UNSET
    timezone: Name | UnsetType | None = UNSET
    missed: Missed | UnsetType | None = UNSET
    timeout_ms: Milliseconds | UnsetType | None = UNSET
    question_timeout_ms: Milliseconds | UnsetType | None = UNSET
    permissions: Permissions | UnsetType | None = UNSET
    check: Command | UnsetType | None = UNSET
    max_cost_usd: Annotated[float, Meta(gt=0, le=1e9)] | UnsetType | None = UNSET
    harness: Name | UnsetType | None = UNSET
    scratch: bool | UnsetType | None = UNSET
    isolation: Isolation | UnsetType | None = UNSET
    sandbox: Confinement | UnsetType | None = UNSET


class TaskCreate(TaskFields):
    """Without `schedule` or `cron`, the task runs now."""

    key: Name
    content: str


class TaskUpdate(TaskFields):
    """Absent fields stay as they are, and null clears one."""

    key: Name
    content: str | UnsetType = UNSET


class TaskKey(Params):
    key: Name


class TaskGet(TaskKey):
    """The reports are those of `executionId`, by default the latest run."""

    execution_id: Id | None = None


class TaskStop(TaskKey):
    """With `executionId`, it does nothing unless that run is still going."""

    execution_id: Id | None = None


class TaskRerun(TaskKey):
    """It takes `force` to run a task that is `done`.

    The run takes the place of a one-off's set time, unless `keepSchedule` is true.
    """

    force: bool = False
    keep_schedule: bool = False


class TaskArchive(Params):
    """With `keys`, each task has a result of its own, and a refusal is no error."""

    key: Name | None = None
    keys: Annotated[tuple[Name, ...], Meta(max_length=1000)] | None = None

    def __post_init__(self) -> None:
        if (self.key is None) == (self.keys is None):
            raise ValueError("exactly one of `key` and `keys` is required")


class TaskList(Params):
    """`archived` adds the archived tasks. `search` matches part of a key or a first line."""

    archived: bool = False
    status: TaskStatus | None = None
    workspace: Name | None = None
    search: Name | None = None
    bodies: bool = False
    cursor: Id | None = None
    limit: PageLength = 100


class TaskRuns(TaskKey):
    cursor: Id | None = None
    limit: PageLength = 100


class TaskTerms(Wire, kw_only=True):
    """A task's fields with their defaults filled in."""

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
    max_goal_rounds: int
    max_blocked_resumes: int
    stall_threshold: int
    unknown_threshold: int
    max_attempts: int
    timeout_ms: int
    question_timeout_ms: int
    max_cost_usd: float | None = None
    auto_archive: bool


class Execution(Wire, kw_only=True):
    """One run. `attempt` counts its launch and its retries. An absent `costUsd` is unknown.

    `warning` says that it cost more than `maxCostUsd`, or that the cap couldn't apply.
    """

    id: str
    session_id: str
    attempt: int
    due_at: Timestamp
    started_at: Timestamp
    ended_at: Timestamp | None = None
    result: RunResult | None = None
    error: str | None = None
    warning: str | None = None
    work_dir: str
    rounds: int
    blocked_resumes: int
    cost_usd: float | None = None
    branch: str | None = None
    worktree: str | None = None


class Skipped(Wire):
    """`count` due times, from `first` to `last`, that got no run."""

    first: Timestamp
    last: Timestamp
    count: int
    reason: SkipReason


class GoalRef(Wire):
    id: str
    revision: int


class Reports(Wire):
    goal: str
    result: str
    report: str


class TaskInfo(TaskTerms, kw_only=True):
    """`agent` is the one that it is bound to. `waiting` says why a due task hasn't started."""

    key: str
    status: TaskStatus
    heading: str
    body: str | None = None
    owner: str
    agent: str
    paused: bool
    next_run_at: Timestamp | None = None
    waiting: TaskWait | None = None
    rerun_waiting: bool = False
    work_dir: str | None = None
    session_id: str | None = None
    goal_ref: GoalRef | None = None
    attempts: int
    blocked_resumes: int
    executions: tuple[Execution, ...]
    skipped: tuple[Skipped, ...] = ()
    skipped_count: int = 0
    created_at: Timestamp
    updated_at: Timestamp
    archived_at: Timestamp | None = None
    reports: Reports | None = None


class TaskCreated(Wire):
    key: str


class TaskDetail(Wire):
    task: TaskInfo


class TaskPage(Wire):
    """`total` counts all that match, on every page."""

    revision: int
    tasks: list[TaskInfo]
    total: int
    next_cursor: str | None = None


class ExecutionPage(Wire):
    executions: list[Execution]
    next_cursor: str | None = None


class ArchiveResult(Wire):
    key: str
    ok: bool
    error: str | None = None


class Archived(Wire):
    results: list[ArchiveResult] | None = None


class TaskState(Wire):
    """Without `task`, it was deleted."""

    revision: int
    key: str
    task: TaskInfo | None = None


class SchedulePreview(Params):
    cron: Cron
    timezone: Name | None = None
    after: Moment | None = None
    count: Annotated[int, Meta(ge=1, le=1000)] = 5


class Times(Wire):
    times: list[Timestamp]


class ConfigFields(SharedFields, kw_only=True):
    max_concurrent: Concurrency | UnsetType | None = UNSET
    queue_dir: FolderPath | UnsetType | None = UNSET
    default_deadline: Cron | UnsetType | None = UNSET


class ConfigSet(ConfigFields, kw_only=True):
    """Absent fields stay as they are, and null restores a default.

    A new `queueDir` that holds task files is refused, unless `takeExistingFiles` is true.
    """

    take_existing_files: bool = False


class Config(Wire, kw_only=True):
    """Only admins are shown `webhook`."""

    max_concurrent: int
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
    queue_dir: str | None = None
    default_deadline: str | None = None


class Ticket(Wire):
    ticket: str
    expires_at: Timestamp
