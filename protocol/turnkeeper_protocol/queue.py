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
WaitReason = Literal[
    "paused", HaltReason, "harnessOffline", "harnessBusy", "dispatchFailed", "usageLimit", "editing"
]

FAILURE_REASONS: tuple[HaltReason, ...] = ("turnFailed", "interrupted")
WAIT_MEANINGS: dict[WaitReason, str] = {
    "paused": "paused",
    "stopped": "paused by a stop",
    "turnFailed": "paused because a turn failed",
    "interrupted": "paused because a turn was cut off",
    "harnessOffline": "waiting for its harness, which is offline",
    "harnessBusy": "waiting for its harness, which is full or is working in its folder",
    "dispatchFailed": "the agent couldn't be started",
    "usageLimit": "waiting for the agent's usage limit to reset",
    "editing": "waiting for someone to finish editing the next prompt",
}


class Attachment(Params):
    """A file that a prompt refers to. It reaches the agent as a `resource_link` block."""

    uri: Annotated[str, Meta(min_length=1, max_length=4096)]
    """Any URI that the agent can open, or one that `attachment.upload` gave for this session."""
    name: Annotated[str, Meta(min_length=1, max_length=512)]
    """The file's name."""
    mime_type: Annotated[str, Meta(max_length=256)] | None = None
    """The file's media type, such as `image/png`."""
    size: Count | None = None
    """The file's size in bytes."""


class QueueEntry(Wire, kw_only=True):
    """An action that takes a turn."""

    action_id: str
    """The action's id."""
    kind: TurnKind
    """Whether it is a prompt or a compaction."""
    prompt: str | None = None
    """The prompt's latest text. A compaction has none."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    actor_user_id: str | None = None
    """The person who submitted or last edited it, or for whom a bot did."""
    created_at: Timestamp
    """When the action was accepted."""
    version: int = 0
    """How often the entry has been edited. It is left out while it is 0."""
    continues: str | None = None
    """The action id of the turn that a usage limit cut off, if this entry takes that up again."""


class RunningTurn(QueueEntry, kw_only=True):
    """The entry that has been sent to the harness."""

    started_at: Timestamp
    """When the server dispatched the turn."""
    questions: tuple[Question, ...] = ()
    """The questions that are waiting for an answer."""
    cancelling: bool = False
    """True from a stop or a steer until the turn has ended."""
    can_inject: bool = False
    """True if `queue.inject` can offer this turn a prompt now."""
    injecting: str | None = None
    """The action id of a prompt that is on its way to this turn."""
    injected: tuple[QueueEntry, ...] = ()
    """The prompts that have joined this turn."""
    silent_since: Timestamp | None = None
    """When the agent last sent anything, if that is over two minutes ago and it asks nothing."""


class Waiting(Wire):
    """Why the next entry can't start."""

    reason: WaitReason
    """The cause of the wait."""
    error: str | None = None
    """The error behind the wait, if there is one."""
    until: Timestamp | None = None
    """When the wait ends by itself, if that is known."""


class Snapshot(Wire):
    """The whole queue of a session."""

    agent_session_id: str
    revision: int
    """A number that rises with each change to the snapshot."""
    entries: list[QueueEntry]
    """The waiting entries, in the order in which they will run."""
    running: RunningTurn | None = None
    """The running turn, if there is one."""
    waiting: Waiting | None = None
    """Why the queue isn't moving, if something holds it up."""


class Revision(Wire):
    """The result of a change to the queue."""

    revision: int
    """The revision of the first snapshot that shows the call's effect."""


class Retried(Wire):
    """The result of `queue.retry`."""

    action_id: str
    """The action id of the copy."""
    revision: int
    """The revision of the first snapshot that shows the copy."""
    injected: tuple[str, ...] = ()
    """The action ids of the copies of the prompts that had joined the turn."""


class Injected(Wire):
    """The result of `queue.inject`."""

    injected: bool
    """True if the prompt joined the turn. If false, the prompt kept its place in the queue."""
    revision: int
    """The revision of the queue at the time of this reply."""
    why: str | None = None
    """Why the prompt wasn't injected, in words."""


class QueueEdit(ActionParams):
    """A change to a waiting prompt."""

    prompt: str
    """The new text."""
    expected_version: Count | None = None
    """The edit is refused unless the entry has this version. An unedited entry has 0."""
    attachments: tuple[Attachment, ...] | None = None
    """The new attachments. If this is left out, the entry keeps its own."""


class QueueRetry(ActionParams):
    """Names the turn to run again."""

    keep_pause: bool = False
    """If true, a pause that someone set with `queue.pause` stays."""


class QueueMove(ActionParams):
    """Names the entry to move, and its new place."""

    before_action_id: Id | None = None
    """The entry that it should come before. If this is left out, it goes to the end."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.before_action_id = self.before_action_id and self.before_action_id.lower()


class QueuePause(SessionParams):
    until: Annotated[datetime, Meta(tz=True)] | None = None
    """When the queue should resume by itself. The time must have an offset."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.until and not 1970 <= self.until.year < 9999:
            raise ValueError("`until` must be between the years 1970 and 9998")
