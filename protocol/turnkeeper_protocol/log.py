"""A session's log, and the messages that it folds into."""

from typing import Literal

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.actions import ActionKind, ActionState, ConfigValue, FinalState
from turnkeeper_protocol.changes import Changes, Undoing
from turnkeeper_protocol.questions import Answer, Question
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.wire import Count, JsonObject, SessionParams, Timestamp, Wire


class LogHeader(Wire, tag_field="kind", kw_only=True):
    """What all log entries share."""

    seq: int
    """The entry's number in the session's log, which counts from 1 without gaps."""
    created_at: Timestamp
    """When the entry was logged."""
    request_id: str | None = None
    """The id of the action that the entry is about, if any."""
    actor_user_id: str | None = None
    bot: str | None = None
    """The name of the program that acted, if one did."""


class ActionLogged(LogHeader, tag="action", kw_only=True):
    """An action was accepted."""

    type: ActionKind
    """The type of the action."""
    prompt: str | None = None
    """A prompt's text, as it was first submitted."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    retry_of: str | None = None
    """The action that this one is a copy of, if `queue.retry` made it."""
    model: str | None = None
    """The model that a `setModel` chose."""
    config_id: str | None = None
    """The option that a `setConfigOption` set."""
    value: ConfigValue | None = None
    """The value that a `setConfigOption` chose."""
    undoes: Undoing | None = None
    """What an `undo` took back."""
    continues: str | None = None
    """The action id of the turn that a usage limit cut off, if this one takes that up again."""


class EditLogged(LogHeader, tag="edit", kw_only=True):
    """A waiting prompt was edited."""

    prompt: str
    """The new text."""
    version: int
    """The entry's version after this edit."""
    attachments: tuple[Attachment, ...] | None = None
    """The new attachments, if the edit replaced them."""


class QueueLogged(LogHeader, tag="queue", kw_only=True):
    """Someone reordered, paused or resumed the queue."""

    change: Literal["move", "steer", "pause", "resume"]
    """What was done to the queue."""


class DispatchFailureLogged(LogHeader, tag="dispatchFailed", kw_only=True):
    """A turn didn't reach the agent. A repeat of the same error is not logged."""

    error: str
    """Why the harness couldn't start the turn."""


class StartLogged(LogHeader, tag="started", kw_only=True):
    """The turn reached the agent, or may have."""


class InjectionLogged(LogHeader, tag="injected", kw_only=True):
    """A waiting prompt joined the running turn, or may have."""

    into: str
    """The action id of the turn that it joined."""


class UpdateLogged(LogHeader, tag="update", kw_only=True):
    """The agent sent an update. One from between turns has no `requestId`."""

    update: JsonObject
    """The ACP session update, unchanged."""


class QuestionLogged(LogHeader, tag="question", kw_only=True):
    """The agent asked something."""

    question: Question
    """What the agent asked."""


class AnswerLogged(LogHeader, tag="answer", kw_only=True):
    """A question closed. If it names no actor, `permissions` or the turn's end closed it."""

    question_id: str
    """The `requestId` of the question."""
    answer: Answer
    """How the question was answered."""
    rule: str | None = None
    """The part of `permissions` that answered, such as `commands.deny: git push` or `allow: edit`.
    With an actor, it is what their answer added."""


class FinishLogged(LogHeader, tag="finished", kw_only=True):
    """An action reached its final state."""

    state: FinalState
    """The action's final state."""
    stop_reason: str | None = None
    """The ACP stop reason that the harness reported, if any."""
    error: str | None = None
    """What went wrong, if anything did."""
    changes: Changes | None = None
    """What it changed in the session's folder. Absent if its harness keeps no checkpoints."""
    continued_by: str | None = None
    """If a usage limit cut the turn off, the action id of the entry that takes it up again."""


class ChangesLogged(LogHeader, tag="changes", kw_only=True):
    """The harness has said what a turn changed that had already ended without it."""

    changes: Changes
    """What the turn changed in the session's folder."""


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
    | ChangesLogged
)


class HistoryRange(SessionParams):
    """Chooses a page: the oldest in the range if `afterSeq` is given, or else the newest."""

    after_seq: Count | None = None
    """Only items whose `seq` is greater than this."""
    before_seq: Count | None = None
    """Only items whose `seq` is less than this."""
    limit: PageLength = 100


class LogPage(Wire):
    entries: list[LogEntry]
    """The log entries on this page, oldest first."""


class LogAppended(Wire):
    agent_session_id: str
    entries: list[LogEntry]
    """The next log entries, in order."""


class TextPart(Wire, tag_field="type", tag="text"):
    """One message of the agent."""

    text: str
    """What the agent said."""
    message_id: str | None = None
    """The id that the agent gave this message, if any."""


class ThoughtPart(Wire, tag_field="type", tag="thought"):
    text: str
    """What the agent thought."""
    message_id: str | None = None
    """The id that the agent gave this thought, if any."""


class ToolCallPart(Wire, tag_field="type", tag="toolCall"):
    """A use of a tool."""

    tool_call: JsonObject
    """The ACP tool call, with its updates applied."""


class PlanPart(Wire, tag_field="type", tag="plan"):
    """The agent's plan."""

    plan: JsonObject
    """The latest ACP `plan` update."""


class ContentPart(Wire, tag_field="type", tag="content"):
    """Something other than text, such as an image."""

    content: JsonObject
    """The ACP content block."""


Part = TextPart | ThoughtPart | ToolCallPart | PlanPart | ContentPart


class Asked(Wire, kw_only=True):
    """A question that the agent asked during a turn."""

    question: Question
    """What the agent asked."""
    answer: Answer | None = None
    """How it was answered. Absent while it is open."""
    actor_user_id: str | None = None
    """Who answered. Absent if `permissions` or the end of the turn did."""
    rule: str | None = None
    """The part of `permissions` that answered, or that the person's answer added."""
    parts_before: int
    """How many parts of the reply came before the question."""


class Message(Wire, kw_only=True):
    """One side of a turn: a prompt, or the agent's reply."""

    role: Literal["user", "agent"]
    """`user` for a prompt, and `agent` for a reply."""
    text: str
    """The prompt's final text, or all that the agent said without its thoughts."""
    request_id: str
    """The action id of the prompt. A reply has that of the prompt which started its turn."""
    seq: int
    """The number of the log entry at which the message begins."""
    created_at: Timestamp
    """The time of that log entry."""
    kind: TurnKind
    """Whether this belongs to a prompt or to a compaction."""
    state: ActionState
    """The state of the turn."""
    error: str | None = None
    """What went wrong in the turn, if anything did."""
    actor_user_id: str | None = None
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    parts: tuple[Part, ...] = ()
    """A reply's texts, thoughts, tool calls and plan, in order."""
    truncated: bool = False
    """True if the reply was cut short, and the log has more."""
    injected_into: str | None = None
    """For an injected prompt, the action id of the turn that it joined."""
    parts_before: int | None = None
    """For an injected prompt, how many parts of the reply came before it."""
    questions: tuple[Asked, ...] = ()
    """For the prompt that starts a turn, the questions of that turn."""
    changes: Changes | None = None
    """What the turn changed in the session's folder. Its prompt and its reply both have it."""
    undone_by: str | None = None
    """The id of the undo that has taken the turn back, until it is redone."""
    continues: str | None = None
    """The action id of the turn that a usage limit cut off, if this one takes that up again."""
    continued_by: str | None = None
    """If a usage limit cut the turn off, the action id of the entry that takes it up again."""


class MessagePage(Wire):
    """A page of the conversation."""

    messages: list[Message]
    """The messages on this page, oldest first."""
    through_seq: int
    """To carry on live from the newest page, subscribe with this as `afterSeq`."""


OMITTED = "_turnkeeper_omitted"
"""The `sessionUpdate` of the marker that stands in for what can't be stored."""


def omitted(what: str, why: str) -> JsonObject:
    return {"sessionUpdate": OMITTED, "was": what, "why": why}
