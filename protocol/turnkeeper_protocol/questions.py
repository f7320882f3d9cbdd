"""What an agent asks a person, the answers, and the policy that answers unasked."""

import re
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


RULE_WORDS = 12
RULES_IN_A_LIST = 200
_RULE_LENGTH = 200
# A rule with a pattern, a quote or an assignment in it would silently match nothing.
_NOT_IN_A_RULE = re.compile(r"""["'`\\$|&;<>(){}\[\]*?\x00-\x1f\x7f-\x9f,\uff0c]|^ *(\w+=|~)""")


def is_rule(text: str) -> bool:
    is_short = 0 < len(text.split()) <= RULE_WORDS and len(text) <= _RULE_LENGTH
    return is_short and not _NOT_IN_A_RULE.search(text)


class CommandRules(Params):
    """Rules for shell commands. Each is the first words of a command, such as `git push`."""

    allow: Annotated[tuple[str, ...], Meta(max_length=RULES_IN_A_LIST)] = ()
    """A request is allowed if every command in it starts with one of these."""
    deny: Annotated[tuple[str, ...], Meta(max_length=RULES_IN_A_LIST)] = ()
    """A request is rejected if any command in it starts with one of these."""

    def __post_init__(self) -> None:
        for rule in (*self.allow, *self.deny):
            if not is_rule(rule):
                raise ValueError(
                    f"{rule!r:.100} is not a rule. A rule is the first words of one command, such "
                    f"as 'git push'. It has at most {RULE_WORDS} words and {_RULE_LENGTH} "
                    "characters, and no comma, quote, wildcard or other shell syntax"
                )


class AllowKinds(Params):
    """Allow these kinds of tool call and these commands, and ask about the rest."""

    allow: Annotated[tuple[ToolKind, ...], Meta(max_length=32)] | Literal["all"]
    """The ACP tool kinds to allow without asking a person. With `all`, whatever no `deny` rule
    matches is allowed, and nobody is asked."""
    commands: CommandRules | None = None
    """Rules for shell commands, which come before the kinds."""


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
    """Why the request is riskier than its kind suggests. If this is set, no list of kinds and
    no `allow` rule allows it."""
    command: str | None = None
    """The whole shell command that the tool would run, if the harness knows it for certain."""
    suggested_rules: tuple[str, ...] = ()
    """The `allow` rules that an answer with `addRules` would add. Only the server sets this."""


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


def spelled_out(
    permissions: Permissions,
) -> tuple[tuple[ToolKind, ...] | Literal["all"], CommandRules]:
    """What it allows, and its rules. `deny` has neither, just as `ask` has."""
    if isinstance(permissions, AllowKinds):
        return permissions.allow, permissions.commands or CommandRules()
    return "all" if permissions == "allow" else (), CommandRules()


def with_rules(permissions: Permissions, added: CommandRules) -> Permissions:
    """The same with more rules. `deny` rejects everything, so it takes none."""
    if permissions == "deny" or added == CommandRules():
        return permissions
    kinds, rules = spelled_out(permissions)
    allow, deny = dict.fromkeys(rules.allow + added.allow), dict.fromkeys(rules.deny + added.deny)
    return AllowKinds(kinds, CommandRules(tuple(allow), tuple(deny)))


def question_title(question: Question) -> str:
    """A question in a few words."""
    if isinstance(question, Elicitation):
        return question.message[:200]
    return str(question.tool_call.get("title") or "a tool call")[:200]
