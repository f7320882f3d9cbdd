"""Folds the log entries of one turn into its reply, its questions and the prompts that it took."""

from msgspec import Raw, Struct
from msgspec.structs import replace

from turnkeeper_protocol import log
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.wire import encode

_REPLY_BYTES = 4 * MIB
_QUESTIONS_BYTES = 4 * MIB


class FoldedReply(Struct, frozen=True, omit_defaults=True):
    """Fields of the agent's `Message`. The large ones stay JSON from the database to the wire."""

    seq: int
    created_at: str
    text: Raw
    parts: Raw
    truncated: bool = False


class Fold(Struct, frozen=True, omit_defaults=True):
    """What the log says of a turn. What may change after its end is in its `ActionRecord`."""

    reply: FoldedReply | None = None
    questions: tuple[log.Asked, ...] = ()
    # Each with the number of the reply's parts that came before it.
    injections: tuple[tuple[log.InjectionLogged, int], ...] = ()
    # So that a reader knows how many turns' prompts it can hold.
    prompt_weight: int = 0


class Folding:
    """A fold in the making. It has taken the entries from `start` through `seq`."""

    def __init__(self, start: log.StartLogged) -> None:
        self.start = start
        self.seq = start.seq
        self.is_truncated = False
        self._reply = Reply()
        self._first: log.UpdateLogged | None = None
        self._asked: dict[str, log.Asked] = {}
        self._room_for_questions = _QUESTIONS_BYTES
        self._injections: list[tuple[log.InjectionLogged, int]] = []

    def take(self, entry: log.LogEntry, size: int) -> None:
        self.seq, reply = entry.seq, self._reply
        match entry:
            case log.UpdateLogged() if entry.request_id == self.start.request_id:
                self.is_truncated = self.is_truncated or reply.size > _REPLY_BYTES
                if not self.is_truncated:
                    reply.add(entry.update)
                    self._first = self._first or (entry if reply.size else None)
            case log.InjectionLogged():
                self._injections.append((entry, reply.interject()))
            case log.QuestionLogged(question=question):
                asked = log.Asked(question=question, parts_before=reply.interject())
                self._room_for_questions -= size
                if self._room_for_questions >= 0:
                    self._asked[question.request_id] = asked
            case log.AnswerLogged(question_id=question_id) if question_id in self._asked:
                self._room_for_questions -= size
                self._asked[question_id] = replace(
                    self._asked[question_id],
                    answer=entry.answer,
                    actor_user_id=entry.actor_user_id,
                    rule=entry.rule,
                )

    def fold(self, prompt_weight: int) -> Fold:
        """As it stands. Entries that are taken later don't change it."""
        reply = None
        if first := self._first:
            text, parts = Raw(encode(self._reply.text())), Raw(encode(self._reply.parts()))
            reply = FoldedReply(first.seq, first.created_at, text, parts, self.is_truncated)
        return Fold(reply, (*self._asked.values(),), (*self._injections,), prompt_weight)
