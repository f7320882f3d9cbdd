"""Between an agent's permission requests and elicitations, and Turnkeeper's questions."""

import shlex
from uuid import uuid4

import msgspec

from turnkeeper_harness.acp.abridging import fitted
from turnkeeper_protocol.fold import tool_call_fields
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.questions import (
    Answer,
    Elicitation,
    Elicited,
    PermissionQuestion,
    Question,
    Selected,
)
from turnkeeper_protocol.wire import JsonObject, dig, encode

PERMISSION = "session/request_permission"
ELICITATION = "elicitation/create"

_TOOL_CALLS_KEPT = 256
_TOOL_CALL_BYTES = LIMITS.question_bytes * 3 // 4
# With one of these in its input, a request is for more than its command's words say.
_BEYOND_THE_COMMAND = {
    "url": "it asks for access to the network",
    "additionalPermissions": "it asks for more rights than the agent has",
    "env": "it sets variables for the command",
}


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
        return fitted(call, _TOOL_CALL_BYTES)


def question_from(method: str, params: JsonObject, tool_calls: ToolCalls) -> Question:
    """Raises `msgspec.ValidationError` if the agent's request is malformed."""
    # Our own id, since agents number their requests from 0 again after a restart.
    fields = params | {"requestId": str(uuid4())}
    for ours in ("kind", "caution", "command", "suggestedRules"):
        fields.pop(ours, None)
    if method == ELICITATION:
        return msgspec.convert(fields, Elicitation)
    question = msgspec.convert(fields, PermissionQuestion)
    call = tool_calls.completed(question.tool_call)
    if call.get("kind") == "execute":
        cautions = (why for key, why in _BEYOND_THE_COMMAND.items() if dig(call, "rawInput", key))
        question.caution = next(cautions, None)
    command = _command_in(call)
    if command and (size := len(encode(command))) < _TOOL_CALL_BYTES - KIB:
        question.command, call = command, fitted(call, _TOOL_CALL_BYTES - size)
    question.tool_call = call
    return question


def _command_in(call: JsonObject) -> str | None:
    """Never from the title, which may be cut short or reworded."""
    if call.get("kind") not in ("execute", "other", None):
        return None
    match dig(call, "rawInput", "command"):
        case str(command):
            return command
        case list(words) if all(isinstance(each, str) for each in words):
            return shlex.join(words)
    return None


def reply_to(method: str, answer: Answer) -> JsonObject:
    match answer:
        case Selected(option_id=option_id):
            return {"outcome": {"outcome": "selected", "optionId": option_id}}
        case Elicited(action="accept", content=content):
            return {"action": "accept", "content": content}
        case Elicited(action=action):
            return {"action": action}
    return {"action": "cancel"} if method == ELICITATION else {"outcome": {"outcome": "cancelled"}}
