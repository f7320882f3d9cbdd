"""A session's log, and the messages that it folds into."""

from typing import Literal

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.actions import ActionKind, ActionState, ConfigValue, FinalState
from turnkeeper_protocol.questions import Answer, Question
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.wire import Count, JsonObject, SessionParams, Timestamp, Wire


class LogHeader(Wire, tag_field="kind", kw_only=True):
    """`requestId` is the action concerned. `bot` names the program that acted, if one did."""

    seq: int
    created_at: Timestamp
    request_id: str | None = None
    actor_user_id: str | None = None
    bot: str | None = None


class ActionLogged(LogHeader, tag="action", kw_only=True):
    """An action was accepted."""

    type: ActionKind
    prompt: str | None = None
    attachments: tuple[Attachment, ...] = ()
    retry_of: str | None = None
    model: str | None = None
    config_id: str | None = None
    value: ConfigValue | None = None


class EditLogged(LogHeader, tag="edit", kw_only=True):
    """A waiting prompt's text was replaced. `attachments` is there if those were too."""

    prompt: str
    version: int
    attachments: tuple[Attachment, ...] | None = None


class QueueLogged(LogHeader, tag="queue", kw_only=True):
    """Someone reordered, paused or resumed the queue."""

    change: Literal["move", "steer", "pause", "resume"]


class DispatchFailureLogged(LogHeader, tag="dispatchFailed", kw_only=True):
    """A turn didn't reach the agent. A repeat of the same error is not logged."""

    error: str


class StartLogged(LogHeader, tag="started", kw_only=True):
    """The turn reached the agent, or may have."""


class InjectionLogged(LogHeader, tag="injected", kw_only=True):
    """A waiting prompt joined the running turn `into`, or may have."""

    into: str


class UpdateLogged(LogHeader, tag="update", kw_only=True):
    """An ACP session update, unchanged. One from between turns has no `requestId`."""

    update: JsonObject


class QuestionLogged(LogHeader, tag="question", kw_only=True):
    """The agent asked something."""

    question: Question


class AnswerLogged(LogHeader, tag="answer", kw_only=True):
    """A question closed. Without an actor, the policy or the end of the turn closed it."""

    question_id: str
    answer: Answer


class FinishLogged(LogHeader, tag="finished", kw_only=True):
    """An action reached its final state."""

    state: FinalState
    stop_reason: str | None = None
    error: str | None = None


LogEntry = (
    ActionLogged
    | EditLogged
    | QueueLogged
    | DispatchFailureLogged
    | StartLogged
    | InjectionLogged
    | UpdateLogged
    | QuestionLogged
    | AnswerLogged
    | FinishLogged
)


class HistoryRange(SessionParams):
    """With `afterSeq` the oldest page in the range, and otherwise the newest."""

    after_seq: Count | None = None
    before_seq: Count | None = None
    limit: PageLength = 100


class LogPage(Wire):
    entries: list[LogEntry]


class LogAppended(Wire):
    agent_session_id: str
    entries: list[LogEntry]


class TextPart(Wire, tag_field="type", tag="text"):
    """One message of the agent's, with the id that the agent gave it."""

    text: str
    message_id: str | None = None


class ThoughtPart(Wire, tag_field="type", tag="thought"):
    text: str
    message_id: str | None = None


class ToolCallPart(Wire, tag_field="type", tag="toolCall"):
    """An ACP tool call with its updates applied."""

    tool_call: JsonObject


class PlanPart(Wire, tag_field="type", tag="plan"):
    """The latest ACP `plan` update."""

    plan: JsonObject


class ContentPart(Wire, tag_field="type", tag="content"):
    """An ACP content block other than text."""

    content: JsonObject


Part = TextPart | ThoughtPart | ToolCallPart | PlanPart | ContentPart


class Asked(Wire, kw_only=True):
    """A question of a turn, put after `partsBefore` parts of its reply.

    Without `actorUserId`, the policy or the end of the turn gave the answer.
    """

    question: Question
    answer: Answer | None = None
    actor_user_id: str | None = None
    parts_before: int


class Message(Wire, kw_only=True):
    """One side of a turn. `state` is the turn's, and `truncated` means the log has more.

    A prompt with `injectedInto` joined that turn, after `partsBefore` parts of its reply.
    The prompt that starts a turn has that turn's `questions`.
    """

    role: Literal["user", "agent"]
    text: str
    request_id: str
    seq: int
    created_at: Timestamp
    kind: TurnKind
    state: ActionState
    error: str | None = None
    actor_user_id: str | None = None
    attachments: tuple[Attachment, ...] = ()
    parts: tuple[Part, ...] = ()
    truncated: bool = False
    injected_into: str | None = None
    parts_before: int | None = None
    questions: tuple[Asked, ...] = ()


class MessagePage(Wire):
    """Subscribe after `throughSeq` to carry on from the newest page."""

    messages: list[Message]
    through_seq: int
