"""Reads an agent's errors, whose shapes and words differ from one agent to the next."""

import re

from turnkeeper_harness.agents.traits import is_refused_login
from turnkeeper_protocol.errors import Reason, RpcError
from turnkeeper_protocol.wire import encode

AUTH_REQUIRED = -32000

_DETAIL_DEPTH = 8
_MAIN_KEYS = ("details", "message", "error", "detail")

_ID = r"""['"`]?(?:[a-z_-]*\d[\w-]*|[a-f-]+)\b['"`]?"""
_SESSION = rf"(?:session|conversation|thread)(?: with)?(?:[ _]?id| identifier)?(?::? ?{_ID})?"
# Matched from the start, since after any other subject it may be, say, an MCP server's session.
_GONE = re.compile(
    r"(?:(?:[a-z ]*error|invalid (?:params|request)|resource not found"
    rf"|(?:failed to|could not|cannot) (?:load|resume) (?:the )?{_SESSION}): )*(?:the )?(?:"
    rf"{_SESSION} (?:(?:was |is )?not found|does(?: not|n't) exist|no longer exists"
    r"|(?:was|has been) deleted)"
    r"|no (?:session|conversation|thread|rollout) found"
    rf"|(?:no such|unknown|(?:could not|cannot) find) {_SESSION}(?! \w)\b"
    rf"|resource not found(?:$|: {_SESSION}(?:$|: uri:)))",
    re.IGNORECASE,
)
_GONE_SAID_WITHIN = 300


def error_from(sent: object) -> RpcError:
    """Whatever an agent has put in a response's `error`, in the standard shape."""
    fields = dict(sent) if isinstance(sent, dict) else {"message": sent}
    code, data = fields.pop("code", None), fields.pop("data", None)
    message = words_in(fields.pop("message", None)) or words_in(fields) or "Error"
    if type(code) is int:
        return RpcError(code, message, data)
    if label := words_in(code):
        message += f" ({label})"
    return RpcError(Reason.INTERNAL_ERROR.code, message, data)


def explain(error: RpcError) -> str:
    """Agents often say only "Internal error", and keep the cause in `data`."""
    detail = words_in(error.data)
    return f"{error.message}: {detail}" if detail not in error.message else error.message


def needs_login(error: RpcError) -> bool:
    return error.code == AUTH_REQUIRED or is_refused_login(explain(error))


def says_session_is_gone(error: RpcError, session_id: str) -> bool:
    """No code tells: agents use each for passing faults too. In doubt it is no."""
    # Ids have no fixed form, so ours is swapped for one that the pattern knows.
    own_id = re.compile(rf"(?<![\w-]){re.escape(session_id)}(?![\w-])")
    return bool(_GONE.match(own_id.sub("0", explain(error)[:_GONE_SAID_WITHIN])))


def words_in(data: object, depth: int = 0) -> str:
    if data is None or depth > _DETAIL_DEPTH:
        return ""
    if isinstance(data, list):
        return "; ".join(filter(None, (words_in(each, depth + 1) for each in data)))
    if not isinstance(data, dict):
        return data if isinstance(data, str) else encode(data).decode()
    said = {name: words for name, each in data.items() if (words := words_in(each, depth + 1))}
    main = next((said[each] for each in _MAIN_KEYS if each in said), None)
    return main or ", ".join(f"{name}: {words}" for name, words in said.items())
