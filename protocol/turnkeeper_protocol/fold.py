"""Folds the ACP updates of one turn into the parts of the agent's message."""

import re

from turnkeeper_protocol.log import (
    ContentPart,
    Part,
    PlanPart,
    TextPart,
    ThoughtPart,
    ToolCallPart,
)
from turnkeeper_protocol.wire import JsonObject, encode

_PART_OVERHEAD = 32
# The two characters where texts meet: a full stop and a fresh start, or a capital out of nowhere.
_NEW_SENTENCE = re.compile(r"[.!?\u3002\uff01\uff1f][^a-z0-9 \n]|[^A-Z \n(\[\"'/_-][A-Z]")


class Reply:
    """An agent's message in the making. Updates come from agents, so no shape is assumed."""

    def __init__(self) -> None:
        self.size = 0
        self._parts: list[Part] = []
        self._chunks: list[str] = []
        self._tool_calls: dict[str, JsonObject] = {}
        # By the call's id and the field's name, so that an update costs only its own size.
        self._field_sizes: dict[tuple[str, str], int] = {}
        self._plan: PlanPart | None = None
        self._parts_closed = 0
        self._said: list[str] = []
        self._last_character = " "
        self._was_interrupted = False

    def add(self, update: JsonObject) -> str:
        """Return what this adds to `text`."""
        match update.get("sessionUpdate"), update.get("content"):
            case "agent_message_chunk", {"type": "text", "text": str(text)}:
                return self._add_text(TextPart, text, update.get("messageId"))
            case "agent_thought_chunk", {"type": "text", "text": str(text)}:
                return self._add_text(ThoughtPart, text, update.get("messageId"))
            case "agent_message_chunk", dict(content):
                self._open(ContentPart(content))
                self.size += len(encode(content))
            case "tool_call" | "tool_call_update", _:
                self._add_tool_call(update)
            case "plan", _:
                self._set_plan(update)
        self._was_interrupted = True
        return ""

    def interject(self) -> int:
        """Someone else speaks, so more text starts a new part. Return how many came before."""
        self._parts_closed = len(self._parts)
        return self._parts_closed

    def parts(self) -> tuple[Part, ...]:
        self._join_chunks()
        return tuple(self._parts)

    def text(self) -> str:
        """Everything that the agent said, without its thoughts. Each message starts a line."""
        return "".join(self._said)

    def _add_text(
        self, part_type: type[TextPart | ThoughtPart], text: str, given_id: object
    ) -> str:
        if not text:
            return ""
        message_id = given_id if isinstance(given_id, str) else None
        if is_new := not self._continues(part_type, text, message_id):
            self._open(part_type("", message_id))
            self.size += len(encode(message_id)) if message_id else 0
        self._chunks.append(text)
        self._last_character, self._was_interrupted = text[-1], False
        self.size += len(encode(text)) - len('""')
        if part_type is ThoughtPart:
            return ""
        if is_new and self._said and "\n" not in (self._said[-1][-1], text[0]):
            text = f"\n\n{text}"
        self._said.append(text)
        return text

    def _continues(
        self, part_type: type[TextPart | ThoughtPart], text: str, id: str | None
    ) -> bool:
        last = self._parts[-1] if len(self._parts) > self._parts_closed else None
        if not isinstance(last, part_type):
            return False
        if id:
            return id == last.message_id
        # A tool's progress may come in mid-sentence, so it parts the text only between two.
        may_be_parted = self._was_interrupted or last.message_id
        return not (may_be_parted and _NEW_SENTENCE.match(self._last_character + text[0]))

    def _add_tool_call(self, update: JsonObject) -> None:
        call_id = given if isinstance(given := update.get("toolCallId"), str) else ""
        if call_id not in self._tool_calls:
            self._tool_calls[call_id] = {}
            self._open(ToolCallPart(self._tool_calls[call_id]))
        for name, value in tool_call_fields(update).items():
            call, size = self._tool_calls[call_id], len(encode({name: value})) - len("{}")
            has_comma = bool(call) and name not in call
            self.size += size + has_comma - self._field_sizes.get((call_id, name), 0)
            call[name] = value
            self._field_sizes[call_id, name] = size

    def _set_plan(self, update: JsonObject) -> None:
        if self._plan is None:
            self._plan = PlanPart({})
            self._open(self._plan)
        self.size += len(encode(update)) - len(encode(self._plan.plan))
        self._plan.plan = update

    def _open(self, part: Part) -> None:
        self._join_chunks()
        self._parts.append(part)
        self.size += _PART_OVERHEAD

    def _join_chunks(self) -> None:
        if self._chunks and isinstance(last := self._parts[-1], TextPart | ThoughtPart):
            last.text += "".join(self._chunks)
            self._chunks.clear()


def tool_call_fields(update: JsonObject) -> JsonObject:
    """The fields that an update sets on its tool call. In ACP, null means unchanged."""
    return {
        key: value for key, value in update.items() if value is not None and key != "sessionUpdate"
    }
