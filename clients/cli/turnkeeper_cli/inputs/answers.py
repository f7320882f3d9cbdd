"""From what a person types to an answer."""

from typing import Any

import msgspec

from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_client import Session
from turnkeeper_protocol.actions import Accepted
from turnkeeper_protocol.questions import Elicitation, PermissionQuestion, Selected
from turnkeeper_protocol.wire import JsonObject

_ALWAYS = "always"
_KINDS = {
    **dict.fromkeys(("y", "yes", "allow"), "allow_once"),
    **dict.fromkeys(("n", "no", "reject", "deny"), "reject_once"),
}
_TRUTH = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


async def answer_permission(session: Session, question: PermissionQuestion, typed: str) -> Accepted:
    """`always` allows it once, and adds the rules that the question suggests."""
    adds_rules = typed.strip().lower() == _ALWAYS and bool(question.suggested_rules)
    chosen = _chosen_option(question, "yes" if adds_rules else typed)
    return await session.answer(question.request_id, chosen, add_rules=adds_rules)


def _chosen_option(question: PermissionQuestion, typed: str) -> Selected:
    """By its number, by yes or no, or by its id."""
    word = typed.strip()
    numbered = {str(number): each for number, each in enumerate(question.options, start=1)}
    by_kind = (each for each in question.options if each.kind == _KINDS.get(word.lower()))
    by_id = (each for each in question.options if each.option_id == word)
    if option := numbered.get(word) or next(by_kind, None) or next(by_id, None):
        return Selected(option.option_id)
    raise Failure(f"{word!r} is no answer", f"Give yes, no, or 1 to {len(numbered)}.", Exit.USAGE)


def form_fields(question: Elicitation) -> dict[str, JsonObject]:
    fields = (question.requested_schema or {}).get("properties")
    if not isinstance(fields, dict):
        return {}
    return {name: schema if isinstance(schema, dict) else {} for name, schema in fields.items()}


def field_label(name: str, schema: JsonObject) -> str:
    match schema:
        case {"enum": list(choices)} | {"items": {"enum": list(choices)}}:
            hint = ", ".join(map(str, choices))
        case {"oneOf": list(options)} | {"items": {"anyOf": list(options)}}:
            hint = ", ".join(str(each.get("const")) for each in options if isinstance(each, dict))
        case _:
            hint = str(schema.get("description") or schema.get("type") or "text")
    return f"{name} ({hint})"


def field_value(name: str, schema: JsonObject, typed: str) -> Any:
    try:
        match schema.get("type"):
            case "boolean":
                return _TRUTH[typed.strip().lower()]
            case "integer":
                return msgspec.json.decode(typed, type=int)
            case "number":
                return msgspec.json.decode(typed, type=float)
            case "array":
                return [item.strip() for item in typed.split(",")]
    except (KeyError, msgspec.DecodeError):
        message = f"{name} takes a value of type {schema['type']}, not {typed!r}"
        raise Failure(message, exit_code=Exit.USAGE) from None
    return typed
