"""Which questions a session's `permissions` answer, and which answers a question takes."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import (
    RULES_IN_A_LIST,
    Answer,
    Cancelled,
    CommandRules,
    Elicitation,
    Elicited,
    PermissionQuestion,
    Permissions,
    Question,
    Selected,
    spelled_out,
    with_rules,
)
from turnkeeper_protocol.wire import JsonObject, encode
from turnkeeper_server.features.sessions.rules import command_rules
from turnkeeper_server.features.sessions.rules.shell.reading import Reading

_FORM_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
}
DENIED_BY = "commands.deny: "
_ALLOWED_BY = "commands.allow: "


class Verdict(NamedTuple):
    """An answer that needs no person, and the part of `permissions` that gave it."""

    answer: Answer
    rule: str | None = None


def verdict_on(permissions: Permissions, question: Question, reading: Reading) -> Verdict | None:
    """The policy's answer, or None if a person must give one."""
    if not isinstance(question, PermissionQuestion):
        return None
    once, always = _option(question, "allow_once"), _option(question, "allow_always")
    rejection = refusal_of(question)
    if permissions == "deny":
        return Verdict(rejection)
    if permissions == "allow":
        return Verdict(allowance) if (allowance := once or always) else None
    kinds, rules = spelled_out(permissions)
    if rule := command_rules.denying(rules, reading):
        return Verdict(rejection, DENIED_BY + rule)
    if kinds == "all":
        return Verdict(once or always or rejection, "allow: all")
    # What `allow_always` covers is up to the agent, and may be more than is allowed here.
    if not once or question.caution:
        return None
    kind = question.tool_call.get("kind")
    if (kind == "execute" or question.command) and command_rules.may_deny(rules, reading):
        return None
    if kind == "execute" and (matched := command_rules.allowing(rules, reading)):
        return Verdict(once, _ALLOWED_BY + ", ".join(matched))
    return Verdict(once, f"allow: {kind}") if kind in kinds else None


def refusal_of(question: Question) -> Answer:
    if isinstance(question, Elicitation):
        return Elicited("decline")
    return _option(question, "reject_once") or _option(question, "reject_always") or Cancelled()


def as_offered(permissions: Permissions, question: Question, reading: Reading) -> Question:
    """The question with the choices that a person has."""
    if not isinstance(question, PermissionQuestion):
        return question
    rules, options = spelled_out(permissions)[1], question.options
    if rules.deny:
        # After its own "always" the agent would stop asking, and no `deny` rule would be heard.
        options = tuple(each for each in options if each.kind != "allow_always")
    offered = replace(question, options=options, suggested_rules=())
    if verdict_on(permissions, offered, reading):
        return offered
    suggested = command_rules.suggested(rules, reading)
    would_help = verdict_on(with_rules(permissions, CommandRules(suggested)), offered, reading)
    return replace(offered, suggested_rules=suggested) if would_help else offered


def widened(
    permissions: Permissions, question: Question, answer: Answer
) -> tuple[Permissions, str]:
    """With the rules that the question suggests, and those in words."""
    if not isinstance(question, PermissionQuestion) or not question.suggested_rules:
        raise _invalid("`addRules` needs a question that has `suggestedRules`")
    if not any(
        each.kind == "allow_once" and answer == Selected(each.option_id)
        for each in question.options
    ):
        raise _invalid("`addRules` goes with an option of the kind `allow_once`")
    if permissions == "deny":
        raise refusal(Reason.INVALID_STATE, "`permissions` is now `deny`, which takes no rules")
    wider = with_rules(permissions, CommandRules(question.suggested_rules))
    check_limit("the session", len(spelled_out(wider)[1].allow), RULES_IN_A_LIST, "`allow` rules")
    return wider, _ALLOWED_BY + ", ".join(question.suggested_rules)


def loosens(old: Permissions, new: Permissions) -> bool:
    """Whether `new` could let through anything that `old` would not."""
    if "deny" in (old, new):
        return new != "deny"
    (old_kinds, old_rules), (new_kinds, new_rules) = spelled_out(old), spelled_out(new)
    if command_rules.denies_less(old_rules, new_rules):
        return True
    if old_kinds == "all" or new_kinds == "all":
        return old_kinds != "all"
    if not set(new_kinds) <= set(old_kinds):
        return True
    return "execute" not in old_kinds and command_rules.allows_more(old_rules, new_rules)


def check_answer(question: Question, answer: Answer) -> None:
    match question, answer:
        case PermissionQuestion(), Selected(option_id=chosen):
            offered = [option.option_id for option in question.options]
            if chosen not in offered:
                raise _invalid(f"`optionId` must be one of {offered}, not {chosen!r}")
        case PermissionQuestion(), Elicited():
            raise _invalid("this question is a permission request: use `respondToPermission`")
        case Elicitation(), Elicited():
            check_limit("the answer", len(encode(answer)), LIMITS.question_bytes)
            if answer.action == "accept" and question.requested_schema:
                _check_form(question.requested_schema, answer.content or {})
        case Elicitation(), _:
            raise _invalid("this question is an elicitation: use `respondElicitation`")


def _option(question: PermissionQuestion, kind: str) -> Selected | None:
    return next((Selected(each.option_id) for each in question.options if each.kind == kind), None)


def _check_form(schema: JsonObject, content: JsonObject) -> None:
    # Not a JSON Schema validator: that would run an agent's regular expressions in the server.
    if isinstance(required := schema.get("required"), list):
        for name in required:
            if str(name) not in content:
                raise _invalid(f"`content` lacks the required field {name!r}")
    if isinstance(fields := schema.get("properties"), dict):
        for name, value in content.items():
            _check_field(name, fields.get(name), value)


def _check_field(name: str, schema: Any, value: Any) -> None:
    match schema:
        case {"type": str(kind)} if kind in _FORM_TYPES and type(value) not in _FORM_TYPES[kind]:
            raise _invalid(f"the field {name!r} must be of type {kind}")
        case {"enum": list(choices)} if value not in choices:
            raise _invalid(f"the field {name!r} must be one of {choices}")


def _invalid(message: str) -> RpcError:
    return refusal(Reason.INVALID_PARAMS, message)
