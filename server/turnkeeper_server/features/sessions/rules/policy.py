"""Which questions a session's `permissions` answer, and which answers a question takes."""

from typing import Any

from turnkeeper_protocol.errors import Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import (
    AllowKinds,
    Answer,
    Cancelled,
    Elicitation,
    Elicited,
    PermissionQuestion,
    Permissions,
    Question,
    Selected,
)
from turnkeeper_protocol.wire import JsonObject, encode

_FORM_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
}


def automatic_answer(permissions: Permissions, question: Question) -> Answer | None:
    """The policy's answer, or None if a person must give one."""
    if not isinstance(question, PermissionQuestion):
        return None
    match permissions:
        case "allow":
            return _option(question, "allow_once") or _option(question, "allow_always")
        case "deny":
            rejection = _option(question, "reject_once") or _option(question, "reject_always")
            return rejection or Cancelled()
        case AllowKinds(allow=kinds) if (
            question.tool_call.get("kind") in kinds and not question.caution
        ):
            # What `allow_always` covers is up to the agent, and may be more than these kinds.
            return _option(question, "allow_once")
    return None


def loosens(old: Permissions, new: Permissions) -> bool:
    """Whether `new` could let through anything that `old` would not."""
    if old == "allow" or new == "deny":
        return False
    if old == "deny" or new == "allow":
        return True
    return not _allowed_kinds(new) <= _allowed_kinds(old)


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


def _allowed_kinds(permissions: Permissions) -> set[str]:
    return set(permissions.allow) if isinstance(permissions, AllowKinds) else set()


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
