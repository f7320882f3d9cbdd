"""What an export holds: the log, with each prompt's text filled in and the updates folded."""

from typing import Literal

from turnkeeper_protocol import log
from turnkeeper_protocol.queue import Attachment, TurnKind
from turnkeeper_protocol.sessions import SessionDetail
from turnkeeper_protocol.wire import Wire

ExportFormat = Literal["markdown", "json"]


class ExportedPrompt(log.LogHeader, tag="prompt", kw_only=True):
    """A prompt that started a turn, or joined one."""

    type: TurnKind
    """Whether it is a prompt or a compaction."""
    text: str
    """The prompt's final text."""
    attachments: tuple[Attachment, ...] = ()
    """Files that the prompt refers to."""
    injected_into: str | None = None
    """For an injected prompt, the action id of the turn that it joined."""
    continues: str | None = None
    """The action id of the turn that a usage limit cut off, if this one takes that up again."""
    undone_by: str | None = None
    """The id of the undo that has taken the turn back, until it is redone."""
    cost_usd: float | None = None
    """What the turn cost in US dollars. Absent if that is unknown."""


class ExportedReply(log.LogHeader, tag="reply", kw_only=True):
    """What the agent said and did between two other items."""

    parts: tuple[log.Part, ...]
    """Its texts, thoughts, tool calls and plan, in order."""
    resumes: bool = False
    """True if the reply was divided here for its size. Its first text may then go on from the
    last, and a tool call may come again with the fields that have changed since."""


Item = (
    ExportedPrompt
    | ExportedReply
    | log.QuestionLogged
    | log.AnswerLogged
    | log.FinishLogged
    | log.ChangesLogged
    | log.ActionLogged
    | log.UpdateLogged
)


class Export(Wire):
    """A whole session."""

    session: SessionDetail
    """The session as it was when the export began. The items end at its `lastSeq`."""
    items: list[Item]
    """The conversation, oldest first. An `action` is an undo or a change of the agent's settings,
    and an `update` stands in for one that couldn't be stored."""
