"""The queue's snapshot, and the calls that rearrange it."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.questions import Question
from turnkeeper_protocol.wire import (
    ActionParams,
    Count,
    Id,
    Params,
    SessionParams,
    Timestamp,
    Wire,
)

TurnKind = Literal["prompt", "compact"]
HaltReason = Literal["stopped", "turnFailed", "interrupted"]
WaitReason = Literal["paused", HaltReason, "harnessOffline", "harnessBusy", "dispatchFailed"]

FAILURE_REASONS: tuple[HaltReason, ...] = ("turnFailed", "interrupted")
WAIT_MEANINGS: dict[WaitReason, str] = {
    "paused": "paused",
    "stopped": "paused by a stop",
    "turnFailed": "paused because a turn failed",
    "interrupted": "paused because a turn was cut off",
    "harnessOffline": "waiting for its harness, which is offline",
    "harnessBusy": "waiting for room on its harness",
    "dispatchFailed": "the agent couldn't be started",
}


class Attachment(Params):
    """A file that a prompt refers to. It reaches the agent as a `resource_link` block."""

    uri: Annotated[str, Meta(min_length=1, max_length=4096)]
    name: Annotated[str, Meta(min_length=1, max_length=512)]
    mime_type: Annotated[str, Meta(max_length=256)] | None = None
    size: Count | None = None


class QueueEntry(Wire, kw_only=True):
    """An action that takes a turn. `version` counts its edits."""

    action_id: str
    kind: TurnKind
    prompt: str | None = None
    attachments: tuple[Attachment, ...] = ()
    actor_user_id: str | None = None
    created_at: Timestamp
    version: int = 0


class RunningTurn(QueueEntry, kw_only=True):
    """`cancelling` is true from a stop or steer until the turn settles.

    `injected` are the prompts that have joined it, and `injecting` is the id of one on its way.
    """

    started_at: Timestamp
    questions: tuple[Question, ...] = ()
    cancelling: bool = False
    can_inject: bool = False
    injecting: str | None = None
    injected: tuple[QueueEntry, ...] = ()


class Waiting(Wire):
    """Why the next entry can't start. `until` is when the wait ends by itself, if known."""

    reason: WaitReason
    error: str | None = None
    until: Timestamp | None = None


class Snapshot(Wire):
    """The whole queue, with `entries` in dispatch order."""

    agent_session_id: str
    revision: int
    entries: list[QueueEntry]
    running: RunningTurn | None = None
    waiting: Waiting | None = None


class Revision(Wire):
    """The revision of the first snapshot that shows the call's effect."""

    revision: int


class Retried(Wire):
    """`actionId` is the copy's. `injected` are the copies of prompts that had joined the turn."""

    action_id: str
    revision: int
    injected: tuple[str, ...] = ()


class Injected(Wire):
    """If `injected` is false, the prompt kept its place in the queue, and `why` says why."""

    injected: bool
    revision: int
    why: str | None = None


class QueueEdit(ActionParams):
    """Without `attachments`, the entry keeps its own."""

    prompt: str
    expected_version: Count | None = None
    attachments: tuple[Attachment, ...] | None = None


class QueueRetry(ActionParams):
    """With `keepPause`, a pause that someone set with `queue.pause` stays."""

    keep_pause: bool = False


class QueueMove(ActionParams):
    """Without `beforeActionId` the entry goes to the end."""

    before_action_id: Id | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.before_action_id = self.before_action_id and self.before_action_id.lower()


class QueuePause(SessionParams):
    until: Annotated[datetime, Meta(tz=True)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.until and not 1970 <= self.until.year < 9999:
            raise ValueError("`until` must be between the years 1970 and 9998")
