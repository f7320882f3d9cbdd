"""What the rules decided. The journal stores these, and `SessionService` acts on them."""

from typing import Literal

from msgspec import Struct

from turnkeeper_protocol.actions import ActionKind, ConfigValue, Outcome
from turnkeeper_protocol.changes import Changes, Undoing
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.questions import Answer, Question
from turnkeeper_protocol.queue import Attachment
from turnkeeper_server.api.identity import Actor
from turnkeeper_server.features.sessions.model import Entry, Job


class Queued(Struct, frozen=True):
    entry: Entry
    retry_of: str | None = None


class Edited(Struct, frozen=True):
    entry: Entry
    new_attachments: tuple[Attachment, ...] | None = None


class Rearranged(Struct, frozen=True):
    change: Literal["move", "steer", "pause", "resume"]
    actor: Actor
    action_id: str | None = None


class Applied(Struct, frozen=True):
    """An action that takes no turn is complete as soon as it is accepted."""

    action_id: str
    kind: ActionKind
    actor: Actor
    model: str | None = None
    config_id: str | None = None
    value: ConfigValue | None = None
    undoes: Undoing | None = None
    changes: Changes | None = None


class Dispatched(Struct, frozen=True):
    entry: Entry
    attempt: int


class Returned(Struct, frozen=True):
    """A turn went back to the queue, with the harness's `error` if it was refused."""

    entry: Entry
    error: str | None
    is_news: bool


class Started(Struct, frozen=True):
    entry: Entry


class InjectionOffered(Struct, frozen=True):
    attempt_id: str
    entry: Entry
    into: str


class InjectionEnded(Struct, frozen=True):
    """Without `into`, the entry stays in the queue."""

    entry: Entry
    into: str | None


class CancelRequested(Struct, frozen=True):
    action_id: str


class Asked(Struct, frozen=True):
    action_id: str
    question: Question


class QuestionClosed(Struct, frozen=True):
    action_id: str
    request_id: str
    answer: Answer
    actor: Actor
    rule: str | None = None


class Settled(Struct, frozen=True):
    """`actor` is whoever removed the entry."""

    entry: Entry
    outcome: Outcome
    actor: Actor
    injected: bool = False


class Spent(Struct, frozen=True):
    """`action_id` is the running turn, or else the last: an agent may report just after its end."""

    usd: float
    action_id: str | None


class Counted(Struct, frozen=True):
    """A turn's tokens have risen by this many. Its final count may correct them downwards."""

    tokens: int
    action_id: str


class ContextLost(Struct, frozen=True):
    """The agent's next turn starts afresh."""


class Drained(Struct, frozen=True):
    """The last of a backlog of entries has had its turn."""

    outcome: Outcome


class Amended(Struct, frozen=True):
    """What a turn changed has become known only after its end."""

    action_id: str
    changes: Changes


class FilesChanged(Struct, frozen=True):
    """A turn or an undo has changed files, or may have."""

    action_id: str


class Totalled(Struct, frozen=True):
    """All that the session has changed so far."""

    changes: Changes


class JobAdded(Struct, frozen=True):
    job: Job


class JobOffered(Struct, frozen=True):
    job: Job


class JobCancelled(Struct, frozen=True):
    """The harness is to kill it. It ends when the harness answers."""

    job: Job


class JobEnded(Struct, frozen=True):
    """A string says why there is no result."""

    job: Job
    result: JobResult | str


Event = (
    Queued
    | Edited
    | Rearranged
    | Applied
    | Dispatched
    | Returned
    | Started
    | InjectionOffered
    | InjectionEnded
    | CancelRequested
    | Asked
    | QuestionClosed
    | Settled
    | Spent
    | Counted
    | ContextLost
    | Drained
    | Amended
    | FilesChanged
    | Totalled
    | JobAdded
    | JobOffered
    | JobCancelled
    | JobEnded
)
