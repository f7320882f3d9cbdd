"""A task's fields, from names and values as people type them to the wire's."""

import re
from typing import Any

import msgspec

from turnkeeper_protocol.tasks import TaskCreate
from turnkeeper_protocol.validation import explained
from turnkeeper_protocol.wire import JsonObject

Pairs = list[tuple[str, Any]]

FIELD_LINE = re.compile(r"(\w[\w -]{0,40})[:\uff1a](?!//)(.*)")
# What other tools' files have, and what changes nothing about a task.
LABELS = ("name", "title", "description", "tags", "author", "requestid")
QUOTES = "\"'`\u2018\u2019\u201c\u201d"

_OTHER_NAMES = {"prompt": "content", "agent": "agentpreset"}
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


def loosely(name: str) -> str:
    """The same for every way to spell one field's name."""
    plain = re.sub(r"[\s_-]", "", name).lower()
    return _OTHER_NAMES.get(plain, plain)


FIELDS = {loosely(field.name): field for field in msgspec.structs.fields(TaskCreate)}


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
        try:
            plain = _plainly(field.name, value)
            typed = None if plain is None else msgspec.convert(plain, field.type, strict=False)
        except msgspec.ValidationError as error:
            raise TaskFileError(f"{explained(error, name)}, and is {value!r:.100}") from None
        fields[field.encode_name] = msgspec.to_builtins(typed)
    return {name: value for name, value in fields.items() if value is not None}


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
    if name == "after" and isinstance(value, str):
        # A key may have spaces in it.
        keys = _without_brackets(value.strip()).split(",")
        return [key for each in keys if (key := each.strip().strip(QUOTES))]
    if name == "protect" and isinstance(value, str):
        return _globs(value.strip())
    if name == "permissions" and isinstance(value, str):
        words = re.findall(r"\w+", value.lower())
        value = (
            words[0]
            if words in (["ask"], ["allow"], ["deny"])
            else [w for w in words if w != "allow"]
        )
    return {"allow": value} if name == "permissions" and isinstance(value, list) else value


def _globs(text: str) -> list[str] | None:
    """They stand between commas or spaces, with or without a list's brackets."""
    if (word := _TRUTH.get(text.lower(), text.lower())) in _PROTECT_WORDS:
        return _PROTECT_WORDS[word]
    return [each.strip(QUOTES) for each in _GLOB.findall(_without_brackets(text))]


def _without_brackets(text: str) -> str:
    return text[1:-1] if text[:1] + text[-1:] == "[]" else text
