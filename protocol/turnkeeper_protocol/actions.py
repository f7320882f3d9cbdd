"""The seven actions of `session.control`, and what becomes of an action."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.access import PageLength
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
    TurnKind, "stop", "setModel", "setConfigOption", "respondToPermission", "respondElicitation"
]
ConfigValue = Annotated[str, Meta(max_length=1024)] | bool
Then = Literal["pause", "continue"]


class Action(SessionParams, tag_field="type", kw_only=True):
    """Without `actionId`, the action takes the request's id if that is a UUID."""

    action_id: Uuid | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.action_id = self.action_id and self.action_id.lower()


class Prompt(Action, tag="prompt"):
    """Take a turn with this text.

    With `holdAfterFailure`, the queue pauses if a turn has failed that the caller hasn't seen.
    """

    prompt: str
    attachments: tuple[Attachment, ...] = ()
    hold_after_failure: bool = False


class Compact(Action, tag="compact"):
    """Take a turn in which the agent shortens its context."""


class Stop(Action, tag="stop"):
    """Cancel the running turn, unless it is another than expected."""

    expected_action_id: Id | None = None
    then: Then = "pause"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.expected_action_id = self.expected_action_id and self.expected_action_id.lower()


class SetModel(Action, tag="setModel"):
    """Choose the model, now and whenever the agent restarts."""

    model: Name


class SetConfigOption(Action, tag="setConfigOption"):
    """Set one of the agent's options, now and whenever it restarts."""

    config_id: Name
    value: ConfigValue


class Response(Action):
    request_id: Id

    def __post_init__(self) -> None:
        super().__post_init__()
        self.request_id = self.request_id.lower()


class RespondToPermission(Response, tag="respondToPermission"):
    """Answer a permission request."""

    answer: Selected | Cancelled


class RespondElicitation(Response, tag="respondElicitation"):
    """Answer an elicitation."""

    action: Literal["accept", "decline", "cancel"]
    content: JsonObject | None = None


Control = (
    Prompt | Compact | Stop | SetModel | SetConfigOption | RespondToPermission | RespondElicitation
)


class Accepted(Wire):
    """`status` is `queued` while the action waits, and `sent` in every other state."""

    action_id: str
    status: Literal["queued", "sent"]
    state: ActionState
    revision: int


class Outcome(Wire, kw_only=True):
    """How an action ended. Without `costUsd`, the agent reported no cost."""

    action_id: str
    state: FinalState
    stop_reason: str | None = None
    error: str | None = None
    cost_usd: float | None = None
    finished_at: Timestamp


class ActionInfo(Wire, kw_only=True):
    """An action in any state. Lists leave out `prompt` and `attachments`."""

    action_id: str
    kind: ActionKind
    state: ActionState
    prompt: str | None = None
    attachments: tuple[Attachment, ...] = ()
    actor_user_id: str | None = None
    created_at: Timestamp
    finished_at: Timestamp | None = None
    stop_reason: str | None = None
    error: str | None = None
    cost_usd: float | None = None


class ActionWait(ActionParams):
    """When `timeoutMs` passes, the result is the action as it stands."""

    timeout_ms: Annotated[int, Meta(ge=0, le=2**31 - 1)] | None = None


class ActionList(SessionParams):
    id_prefix: Id = ""
    cursor: Id | None = None
    limit: PageLength = 100


class ActionPage(Wire):
    actions: list[ActionInfo]
    next_cursor: str | None = None
