"""Every way in which a call can fail, and every reason for closing a socket."""

import re
from enum import Enum, IntEnum
from typing import Any

from turnkeeper_protocol.wire import Wire

_MESSAGE_LENGTH = 2000
_FIELD_FIRST = re.compile(r"`(\w{1,100})")


class Reason(Enum):
    """Each member is its JSON-RPC code, its HTTP status and its meaning."""

    PARSE_ERROR = -32700, 400, "The frame is not JSON."
    INVALID_REQUEST = -32600, 400, "The frame is not a JSON-RPC 2.0 message."
    METHOD_NOT_FOUND = -32601, 404, "There is no such method."
    INVALID_PARAMS = -32602, 400, "A field is missing, unknown or has a wrong value."
    INTERNAL_ERROR = -32603, 500, "A fault in the server. Its log has the details."
    UNAUTHENTICATED = 1001, 401, "There is no valid token."
    FORBIDDEN = 1002, 403, "Too little access, or a session that the caller can't see."
    NOT_FOUND = 1003, 404, "An unknown task, action, agent, workspace, model or name."
    NOT_QUEUED = 1004, 404, "The entry isn't waiting. `data.state` says what became of it."
    NOT_EDITABLE = 1005, 422, "Only a prompt can be edited."
    EMPTY_PROMPT = 1006, 422, "The text is blank."
    QUEUE_FULL = 1007, 422, "The queue is at its limit of entries or bytes."
    ID_CONFLICT = 1008, 409, "The id or name is already used for something else."
    VERSION_CONFLICT = 1009, 409, "It was edited since. `data.version` is its version."
    NOT_PENDING = 1010, 409, "The question is no longer open."
    AMBIGUOUS = 1011, 409, "Several harnesses fit. `data.harnesses` lists them."
    TOO_LARGE = 1012, 413, "Over a limit, which the message states."
    UNAVAILABLE = 1013, 503, "Storage is failing or the server is stopping. Try again."
    INVALID_STATE = 1014, 409, "The call doesn't apply to the present state."
    BAD_CURSOR = 1015, 409, "The cursor is past the end of the log, which is `data.lastSeq`."
    TASK_EXISTS = 1016, 409, "The key is taken. `data.existing` is that task, if you can see it."
    CONFLICT = 1017, 409, "Other edits are in the way, in `data.paths`. No file was changed."
    CHECK_FAILED = 1018, 409, "The merged work fails its check, which printed `data.output`."

    def __init__(self, code: int, http_status: int, meaning: str) -> None:
        self.code = code
        self.http_status = http_status
        self.meaning = meaning

    @property
    def label(self) -> str:
        """The value of `data.reason`."""
        return self.name.lower()


_REASONS = {reason.code: reason for reason in Reason}


class CloseCode(IntEnum):
    """Websocket close codes that tell a client whether to come back."""

    RESTARTING = 1012
    UNAUTHENTICATED = 4401
    REPLACED = 4409


class ErrorObject(Wire):
    """The `error` member of a response."""

    code: int
    message: str
    data: Any = None


class RpcError(Exception):
    """A JSON-RPC error, on either side of the wire."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    @property
    def reason(self) -> Reason | None:
        return _REASONS.get(self.code)

    @property
    def retryable(self) -> bool:
        return isinstance(self.data, dict) and self.data.get("retryable") is True

    def to_wire(self) -> ErrorObject:
        return ErrorObject(self.code, self.message, self.data)


def refusal(reason: Reason, message: str, **details: Any) -> RpcError:
    """Build the error for a refused call. Messages may quote input, so they are cut short.

    A message about bad params that starts with a field's name is about that field.
    """
    if reason is Reason.INVALID_PARAMS and (field := _FIELD_FIRST.match(message)):
        details.setdefault("field", field[1])
    data = {"reason": reason.label, "retryable": reason is Reason.UNAVAILABLE, **details}
    return RpcError(reason.code, message[:_MESSAGE_LENGTH], data)


def check_limit(what: str, actual: int, limit: int, unit: str = "bytes") -> None:
    if actual > limit:
        message = f"{what}: {actual} {unit} is over the limit of {limit}"
        raise refusal(Reason.TOO_LARGE, message, limit=limit)
