"""The seven actions of `session.control`, and what becomes of an action."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.changes import Changes, Undoing
from turnkeeper_protocol.questions import Cancelled, Selected
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.wire import (
    ActionParams,
    Id,
    JsonObject,
    Name,
    SessionParams,
    Timestamp,
    Uuid,
    Wire,
)

FinalState = Literal["completed", "cancelled", "failed", "interrupted", "removed"]
ENDED_BADLY: tuple[FinalState, ...] = ("failed", "interrupted", "cancelled")
ActionState = Literal["queued", "running", FinalState]
ActionKind = Literal[
    TurnKind,
    "stop",
    "setModel",
    "setConfigOption",
    "respondToPermission",
    "respondElicitation",
    "undo",
]
ConfigValue = Annotated[str, Meta(max_length=1024)] | bool
Then = Literal["pause", "continue"]


class Action(SessionParams, tag_field="type", kw_only=True):
    """What all the actions share."""

    action_id: Uuid | None = None
    """The id to give the action. By default it is the request's id if that is a UUID, or else a new
    one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.action_id = self.action_id and self.action_id.lower()


class Prompt(Action, tag="prompt"):
    """Take a turn with this text."""

    prompt: str
    """The text for the agent."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    hold_after_failure: bool = False
    """If true, the queue pauses when there is a failed turn that the caller hasn't seen."""


class Compact(Action, tag="compact"):
    """Take a turn in which the agent shortens its context."""


class Stop(Action, tag="stop"):
    """Cancel the running turn."""

    expected_action_id: Id | None = None
    """If this is given and another turn or job is running, the stop does nothing."""
    then: Then = "pause"
    """Whether the waiting entries are paused or go on after the stop."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.expected_action_id = self.expected_action_id and self.expected_action_id.lower()


class SetModel(Action, tag="setModel"):
    """Choose the model, now and whenever the agent restarts."""

    model: Name
    """One of the values of the agent's option whose `category` is `model`."""


class SetConfigOption(Action, tag="setConfigOption"):
    """Set one of the agent's options, now and whenever it restarts."""

    config_id: Name
    """The `id` of one of the agent's `configOptions`."""
    value: ConfigValue
    """The value to choose."""


class Response(Action):
    request_id: Id
    """The `requestId` of the question to answer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.request_id = self.request_id.lower()


class RespondToPermission(Response, tag="respondToPermission"):
    """Answer a permission request."""

    answer: Selected | Cancelled
    """The option that was chosen, or that none was."""
    add_rules: bool = False
    """Also add the question's `suggestedRules` to the session's `permissions`. It goes with an
    `allow_once` option, and takes the session's owner in person."""


class RespondElicitation(Response, tag="respondElicitation"):
    """Answer an elicitation."""

    action: Literal["accept", "decline", "cancel"]
    """Whether the person accepts, declines or cancels."""
    content: JsonObject | None = None
    """The values that were filled in to the form."""


Control = (
    Prompt | Compact | Stop | SetModel | SetConfigOption | RespondToPermission | RespondElicitation
)


class Accepted(Wire):
    """The server has stored an action."""

    action_id: str
    """The action's id."""
    status: Literal["queued", "sent"]
    """`queued` while the action waits, and `sent` in every other state."""
    state: ActionState
    """The action's state at the time of this reply."""
    revision: int
    """The revision of the queue at the time of this reply."""


class Outcome(Wire, kw_only=True):
    """How an action ended."""

    action_id: str
    """The action's id."""
    state: FinalState
    """The action's final state."""
    stop_reason: str | None = None
    """The ACP stop reason that the harness reported, if any."""
    error: str | None = None
    """What went wrong, if anything did."""
    cost_usd: float | None = None
    """What the turn cost in US dollars. Absent if the agent reported no cost."""
    finished_at: Timestamp
    """When the action ended."""
    changes: Changes | None = None
    """What it changed in the session's folder. Absent if its harness keeps no checkpoints,
    and from a session's `lastOutcome`."""
    continued_by: str | None = None
    """If a usage limit cut the turn off, the action id of the entry that takes it up again."""


class ActionInfo(Wire, kw_only=True):
    """An action in any state."""

    action_id: str
    """The action's id."""
    kind: ActionKind
    """The `type` that the action was submitted with, or `undo`."""
    state: ActionState
    """The action's present state."""
    prompt: str | None = None
    """The prompt's latest text. Lists leave it out."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to. Lists leave them out."""
    actor_user_id: str | None = None
    created_at: Timestamp
    """When the action was accepted."""
    finished_at: Timestamp | None = None
    """When the action ended, if it has."""
    stop_reason: str | None = None
    """The ACP stop reason that the harness reported, if any."""
    error: str | None = None
    """What went wrong, if anything did."""
    cost_usd: float | None = None
    """What the turn cost in US dollars. Absent until it ends, or if the agent reported no cost."""
    changes: Changes | None = None
    """What it changed in the session's folder. Absent if its harness keeps no checkpoints."""
    undone_by: str | None = None
    """The id of the undo that has taken this turn back, until it is redone."""
    undoes: Undoing | None = None
    """For an undo, what it took back."""
    continues: str | None = None
    """The action id of the turn that a usage limit cut off, if this one takes that up again."""
    continued_by: str | None = None
    """If a usage limit cut the turn off, the action id of the entry that takes it up again."""


class ActionWait(ActionParams):
    """Names the action to wait for."""

    timeout_ms: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None
    """After this many milliseconds, the server answers with the action as it stands."""


class ActionList(SessionParams):
    id_prefix: Id = ""
    """Lists only the actions whose id starts with this."""
    cursor: Id | None = None
    limit: PageLength = 100


class ActionPage(Wire):
    actions: list[ActionInfo]
    """The actions on this page, newest first."""
    next_cursor: str | None = None
