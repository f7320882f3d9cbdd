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
    """The ACP tool kinds to allow without asking a person."""


Permissions = Literal["ask", "allow", "deny"] | AllowKinds
Confinement = Literal["basic", "workspace"]
"""A level of sandbox that a session or a task may insist on. None of them can ask for less."""
Sandbox = Literal["off", Confinement]
SANDBOX_LEVELS: tuple[Sandbox | None, ...] = (None, "off", "basic", "workspace")
"""From the loosest to the tightest."""


def is_looser(level: Sandbox | None, than: Sandbox | None) -> bool:
    return SANDBOX_LEVELS.index(level) < SANDBOX_LEVELS.index(than)


NOT_KNOWN_TO_ASK = "its harness doesn't know how to make it ask"


class PermissionOption(Wire):
    """One answer that a permission request offers."""

    option_id: str
    """The id to answer with. Ids differ between agents."""
    name: str
    """A label for people to read."""
    kind: str
    """`allow_once`, `allow_always`, `reject_once` or `reject_always`."""


class PermissionQuestion(Wire, tag_field="kind", tag="permission"):
    """The agent asks whether it may use a tool."""

    request_id: Uuid
    """The question's id."""
    tool_call: JsonObject
    """The ACP tool call that the agent wants to make."""
    options: tuple[PermissionOption, ...]
    """The answers to choose from."""
    caution: str | None = None
    """Why the request is riskier than its kind suggests. If this is set, no list of kinds allows
    it."""


class Elicitation(Wire, tag_field="kind", tag="elicitation"):
    """A form to fill in, or an address to visit."""

    request_id: Uuid
    """The question's id."""
    message: str
    """What the agent asks, in words."""
    requested_schema: JsonObject | None = None
    """The JSON Schema of the form to fill in."""
    url: str | None = None
    """The address to visit."""


Question = PermissionQuestion | Elicitation


class Selected(Params, tag_field="kind", tag="selected"):
    option_id: str
    """The `optionId` of the option that was chosen."""


class Cancelled(Params, tag_field="kind", tag="cancelled"):
    """No choice was made. A question whose turn ends is closed with this answer."""


class Elicited(Wire, tag_field="kind", tag="elicited"):
    action: Literal["accept", "decline", "cancel"]
    """Whether the person accepted, declined or cancelled."""
    content: JsonObject | None = None
    """The values that were filled in to the form."""


Answer = Selected | Cancelled | Elicited


def question_title(question: Question) -> str:
    """A question in a few words."""
    if isinstance(question, Elicitation):
        return question.message[:200]
    return str(question.tool_call.get("title") or "a tool call")[:200]
