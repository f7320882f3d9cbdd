"""What an agent asks a person, the answers, and the policy that answers unasked."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.wire import JsonObject, Params, Uuid, Wire

ToolKind = Literal[
    "read",
    "edit",
    "delete",
    "move",
    "search",
    "execute",
    "think",
    "fetch",
    "switch_mode",
    "other",
]


class AllowKinds(Params):
    """Allow these kinds of tool call, and ask about the rest."""

    allow: Annotated[tuple[ToolKind, ...], Meta(max_length=32)]


Permissions = Literal["ask", "allow", "deny"] | AllowKinds
Confinement = Literal["basic"]
"""A level of sandbox that a session or a task may insist on. None of them can ask for less."""
Sandbox = Literal["off", Confinement]

NOT_KNOWN_TO_ASK = "its harness doesn't know how to make it ask"


class PermissionOption(Wire):
    """Ids differ between agents. `kind` is `allow_once`, `reject_once` or their `_always`."""

    option_id: str
    name: str
    kind: str


class PermissionQuestion(Wire, tag_field="kind", tag="permission"):
    """`caution` says why it is more than its kind suggests. No list of kinds allows such a one."""

    request_id: Uuid
    tool_call: JsonObject
    options: tuple[PermissionOption, ...]
    caution: str | None = None


class Elicitation(Wire, tag_field="kind", tag="elicitation"):
    """A form to fill in, or an address to visit."""

    request_id: Uuid
    message: str
    requested_schema: JsonObject | None = None
    url: str | None = None


Question = PermissionQuestion | Elicitation


class Selected(Params, tag_field="kind", tag="selected"):
    option_id: str


class Cancelled(Params, tag_field="kind", tag="cancelled"):
    """No choice was made. A question whose turn ends is closed with this answer."""


class Elicited(Wire, tag_field="kind", tag="elicited"):
    action: Literal["accept", "decline", "cancel"]
    content: JsonObject | None = None


Answer = Selected | Cancelled | Elicited


def question_title(question: Question) -> str:
    """A question in a few words."""
    if isinstance(question, Elicitation):
        return question.message[:200]
    return str(question.tool_call.get("title") or "a tool call")[:200]
