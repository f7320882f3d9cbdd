"""A task's fields, from names and values as people type them to the wire's."""

import re
from typing import Any, NamedTuple

import msgspec

from turnkeeper_protocol.questions import CommandRules, Permissions, with_rules
from turnkeeper_protocol.tasks import TaskCreate
from turnkeeper_protocol.validation import explained
from turnkeeper_protocol.wire import JsonObject, Wire

Pairs = list[tuple[str, Any]]

FIELD_LINE = re.compile(r"(\w[\w -]{0,40})[:\uff1a](?!//)(.*)")
# What other tools' files have, and what changes nothing about a task.
LABELS = ("name", "title", "description", "tags", "author", "requestid")
QUOTES = "\"'`\u2018\u2019\u201c\u201d"

RULE_LINES = ("allowcommands", "denycommands")
RULE_LINE_NAMES = {
    **dict.fromkeys(("allowcommand", "allowedcommand", "allowedcommands"), "allowcommands"),
    **dict.fromkeys(("denycommand", "deniedcommand", "deniedcommands"), "denycommands"),
}

_OTHER_NAMES = {"prompt": "content", "agent": "agentpreset"} | RULE_LINE_NAMES
_POLICIES = ("ask", "allow", "deny")
_TRUTH = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_PROTECT_WORDS: dict[str, list[str] | None] = {
    "false": [],
    "none": [],
    "true": None,
    "default": None,
}
_GLOB = re.compile(r""""[^"]+"|'[^']+'|(?:\{[^{}]*\}|[^\s,])+""")


class TaskFileError(ValueError):
    """Its message names the cause, for the person who wrote the file."""


class Exact(NamedTuple):
    """A value that is to be taken as it is."""

    value: Any


def loosely(name: str) -> str:
    """The same for every way to spell one field's name."""
    plain = re.sub(r"[\s_-]", "", name).lower()
    return _OTHER_NAMES.get(plain, plain)


class _RuleLines(Wire):
    """Fields that only a file has. They become part of `permissions`."""

    allow_commands: tuple[str, ...]
    deny_commands: tuple[str, ...]


FIELDS = {
    loosely(field.name): field
    for struct in (TaskCreate, _RuleLines)
    for field in msgspec.structs.fields(struct)
}


def fields_from(pairs: Pairs) -> JsonObject:
    fields: JsonObject = {}
    for name, value in pairs:
        if loosely(name) in LABELS:
            continue
        if not (field := FIELDS.get(loosely(name))):
            known = ", ".join(each.encode_name for each in FIELDS.values())
            raise TaskFileError(f"{name!r} is not a field of a task. The fields are {known}")
        if field.encode_name in fields:
            raise TaskFileError(f"{name!r} is given twice")
        plain = value.value if isinstance(value, Exact) else _plainly(field.name, value)
        try:
            typed = None if plain is None else msgspec.convert(plain, field.type, strict=False)
        except msgspec.ValidationError as error:
            shown = plain if isinstance(value, Exact) else value
            raise TaskFileError(f"{explained(error, name)}, and is {shown!r:.100}") from None
        fields[field.encode_name] = msgspec.to_builtins(typed)
    return _with_rule_lines({name: value for name, value in fields.items() if value is not None})


def _with_rule_lines(fields: JsonObject) -> JsonObject:
    lines = {verb: fields.pop(f"{verb}Commands", ()) for verb in ("allow", "deny")}
    if not any(lines.values()):
        return fields
    try:
        rules = msgspec.convert(lines, CommandRules)
    except msgspec.ValidationError as error:
        raise TaskFileError(explained(error)) from None
    permissions = msgspec.convert(fields.get("permissions", "ask"), Permissions)
    if permissions == "deny" and rules.allow:
        raise TaskFileError("`allowCommands` can't go with `permissions: deny`. Use `ask`")
    return fields | {"permissions": msgspec.to_builtins(with_rules(permissions, rules))}


def _plainly(name: str, value: Any) -> Any:
    if value in ("", "~", "null"):
        return None
    if name in ("cron", "schedule", "deadline") and isinstance(value, str):
        # No time has a quote or a `#` in it. What is only those stays, for the server to refuse.
        return " ".join(value.split()).partition(" #")[0].strip(QUOTES) or value
    if name in (
        "auto_archive",
        "scratch",
        "missed",
        "isolation",
        "sandbox",
        "land",
        "on_interrupt",
    ) and isinstance(value, str):
        return _TRUTH.get(value.lower(), value.lower())
    if name in ("after", "allow_commands", "deny_commands"):
        return _between_commas(value)
    if name == "protect" and isinstance(value, str):
        return _globs(value.strip())
    return _permissions(value) if name == "permissions" else value


def _permissions(value: Any) -> Any:
    if (
        isinstance(value, str)
        and (word := " ".join(re.findall(r"\w+", value.lower()))) in _POLICIES
    ):
        return word
    given = _lowered(value) if isinstance(value, dict) else {"allow": value}
    kinds = given.get("allow", [])
    if isinstance(kinds, str):
        kinds = [word for word in re.findall(r"\w+", kinds.lower()) if word != "allow"]
    given["allow"] = "all" if kinds == ["all"] else kinds
    if isinstance(rules := given.get("commands"), dict):
        given["commands"] = {verb: _between_commas(each) for verb, each in _lowered(rules).items()}
    return given


def _lowered(mapping: JsonObject) -> JsonObject:
    lowered = {name.lower(): value for name, value in mapping.items()}
    return lowered if len(lowered) == len(mapping) else dict(mapping)


def _between_commas(value: Any) -> Any:
    """A key or a rule may have spaces in it."""
    if not isinstance(value, str):
        return value
    items = re.split(r"[,\uff0c\n]", _without_brackets(value.strip()))
    return [item for each in items if (item := each.strip().strip(QUOTES))]


def _globs(text: str) -> list[str] | None:
    """They stand between commas or spaces, with or without a list's brackets."""
    if (word := _TRUTH.get(text.lower(), text.lower())) in _PROTECT_WORDS:
        return _PROTECT_WORDS[word]
    return [each.strip(QUOTES) for each in _GLOB.findall(_without_brackets(text))]


def _without_brackets(text: str) -> str:
    return text[1:-1] if text[:1] + text[-1:] == "[]" else text
