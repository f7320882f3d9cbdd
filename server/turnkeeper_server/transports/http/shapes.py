"""The bodies of `/api/queue/*`. Unlike on the websocket, what is absent here is null."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from turnkeeper_protocol import tasks
from turnkeeper_protocol.changes import Changes, Landing
from turnkeeper_protocol.harness import PresetChoice, WorkspaceChoice
from turnkeeper_protocol.wire import NoParams, Params, Timestamp

S = TypeVar("S", bound="Shape")

RequestId = Annotated[str, Meta(min_length=1, max_length=1000)]


class Shape(msgspec.Struct, rename="camel"):
    pass


def shaped(kind: type[S], source: object) -> S:
    """The fields of a result that a shape has."""
    return msgspec.convert(source, kind, from_attributes=True)


class ExecutionRow(Shape, omit_defaults=True):
    """The last three are there only where they apply."""

    id: str
    session_id: str
    attempt: int
    started_at: Timestamp
    ended_at: Timestamp | None
    result: tasks.RunResult | None
    changes: Changes | None = None
    landing: Landing | None = None
    review: tasks.Review | None = None


class TaskCommon(Shape):
    key: str
    status: tasks.TaskStatus
    work_dir: str | None
    session_id: str | None
    attempts: int
    blocked_resumes: int
    executions: list[ExecutionRow]
    created_at: Timestamp
    updated_at: Timestamp
    archived_at: Timestamp | None
    cron: str | None
    schedule: str | None
    deadline: str | None
    max_goal_rounds: int
    max_blocked_resumes: int
    timeout_ms: int
    priority: int
    webhook: str | None
    workspace: str | None
    agent_preset: str | None
    auto_archive: bool
    stall_threshold: int
    unknown_threshold: int
    max_attempts: int


class CompactTaskRow(TaskCommon):
    goal_ref: tasks.GoalRef | None


class TaskRow(CompactTaskRow):
    body: str


class ReportTexts(Shape):
    """Null until the latest run has ended."""

    goal: str | None = None
    result: str | None = None
    report: str | None = None


class TaskWithReports(TaskCommon):
    body: str
    reports: ReportTexts | None


class StateConfig(Shape):
    max_concurrent: int
    webhook: str | None
    queue_dir: str | None
    workspace: str | None


class State(Shape):
    revision: int
    tasks: list[Any]
    config: StateConfig


class Detail(Shape):
    ok: bool
    task: TaskWithReports


class Waited(Detail):
    ended: bool


class OptionLists(Shape):
    workspaces: list[WorkspaceChoice]
    presets: list[PresetChoice]


class ConfigValues(Shape):
    max_goal_rounds: int
    max_blocked_resumes: int
    auto_archive: bool
    stall_threshold: int
    unknown_threshold: int
    max_attempts: int
    agent_preset: str | None
    priority: int
    webhook: str | None
    workspace: str | None
    queue_dir: str | None
    default_deadline: str | None


class ConfigSaved(ConfigValues):
    ok: bool = True


class Created(Shape):
    ok: bool
    key: str


class Done(Shape):
    """`results` comes with an action that gave `keys`, and the counts with a scan."""

    ok: bool
    results: list[tasks.ArchiveResult] | UnsetType = UNSET
    accepted: int | UnsetType = UNSET
    rejected: int | UnsetType = UNSET
    unsteady: int | UnsetType = UNSET


class Existing(Shape, kw_only=True):
    status: tasks.TaskStatus
    cron: str | None = None
    body: str
    created_at: Timestamp


class NotOk(Shape, kw_only=True):
    """`key` and `existing` come with a taken key."""

    ok: bool
    key: str | UnsetType = UNSET
    error: str
    existing: Existing | UnsetType = UNSET


class CreateBody(tasks.TaskCreate):
    request_id: RequestId


class StopAction(tasks.TaskKey, tag_field="kind", tag="stop"):
    pass


class ArchiveAction(tasks.TaskArchive, tag_field="kind", tag="archive"):
    pass


class RestoreAction(tasks.TaskKeys, tag_field="kind", tag="restore"):
    pass


class DeleteAction(tasks.TaskKeys, tag_field="kind", tag="delete"):
    pass


class RerunAction(tasks.TaskRerun, tag_field="kind", tag="rerun"):
    pass


class UpdateAction(tasks.TaskUpdate, tag_field="kind", tag="update"):
    pass


class PauseAction(tasks.TaskKey, tag_field="kind", tag="pause"):
    pass


class ResumeAction(tasks.TaskKey, tag_field="kind", tag="resume"):
    pass


class ReplyAction(tasks.TaskReply, tag_field="kind", tag="reply"):
    pass


class AcceptAction(tasks.TaskAccept, tag_field="kind", tag="accept"):
    pass


class GrantAction(tasks.TaskGrant, tag_field="kind", tag="grant"):
    pass


class ForceScan(NoParams, tag_field="kind", tag="force-scan"):
    pass


class SetConcurrency(Params, tag_field="kind", tag="set-concurrency"):
    max_concurrent: tasks.Concurrency


class ActionBody(Params):
    request_id: RequestId
    action: (
        StopAction
        | ArchiveAction
        | RestoreAction
        | DeleteAction
        | RerunAction
        | UpdateAction
        | PauseAction
        | ResumeAction
        | ReplyAction
        | AcceptAction
        | GrantAction
        | ForceScan
        | SetConcurrency
    )
