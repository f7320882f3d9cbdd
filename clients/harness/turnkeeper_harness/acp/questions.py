"""Between an agent's permission requests and elicitations, and Turnkeeper's questions."""

from uuid import uuid4

import msgspec

from turnkeeper_protocol.fold import tool_call_fields
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import (
    Answer,
    Elicitation,
    Elicited,
    PermissionQuestion,
    Question,
    Selected,
)
from turnkeeper_protocol.wire import JsonObject, encode

PERMISSION = "session/request_permission"
ELICITATION = "elicitation/create"

_TOOL_CALLS_KEPT = 256
_TOOL_CALL_BYTES = LIMITS.question_bytes * 3 // 4


class ToolCalls:
    """The unfinished tool calls of a turn. A permission request may carry only an id."""

    def __init__(self) -> None:
        self._calls: dict[str, JsonObject] = {}

    def note(self, update: JsonObject) -> None:
        call_id, call = str(update.get("toolCallId")), self.completed(update)
        self._calls.pop(call_id, None)
        if update.get("status") not in ("completed", "failed"):
            self._calls[call_id] = call
        if len(self._calls) > _TOOL_CALLS_KEPT:
            del self._calls[next(iter(self._calls))]

    def completed(self, partial: JsonObject) -> JsonObject:
        """The call with all that is known of it, less the largest fields if it is too big."""
        call = self._calls.get(str(partial.get("toolCallId")), {}) | tool_call_fields(partial)
        sizes = {key: len(encode(value)) for key, value in call.items()}
        while sum(sizes.values()) > _TOOL_CALL_BYTES:
            largest = max(sizes, key=sizes.__getitem__)
            call[largest] = f"[{sizes.pop(largest)} bytes left out]"
        return call


def question_from(method: str, params: JsonObject, tool_calls: ToolCalls) -> Question:
    """Raises `msgspec.ValidationError` if the agent's request is malformed."""
    # Our own id, since agents number their requests from 0 again after a restart.
    fields = params | {"requestId": str(uuid4())}
    fields.pop("kind", None)
    fields.pop("caution", None)
    if method == ELICITATION:
        return msgspec.convert(fields, Elicitation)
    question = msgspec.convert(fields, PermissionQuestion)
    question.tool_call = tool_calls.completed(question.tool_call)
    return question


def reply_to(method: str, answer: Answer) -> JsonObject:
    match answer:
        case Selected(option_id=option_id):
            return {"outcome": {"outcome": "selected", "optionId": option_id}}
        case Elicited(action="accept", content=content):
            return {"action": "accept", "content": content}
        case Elicited(action=action):
            return {"action": action}
    return {"action": "cancel"} if method == ELICITATION else {"outcome": {"outcome": "cancelled"}}
