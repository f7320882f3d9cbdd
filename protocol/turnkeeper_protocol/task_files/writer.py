"""Writes a task as a file that reads back as the same task, in the plainest form that does."""

import textwrap
from collections.abc import Iterator
from typing import Any

import msgspec

from turnkeeper_protocol.escaping import escaped, escaped_code, escaped_json
from turnkeeper_protocol.task_files.fields import TaskFileError
from turnkeeper_protocol.task_files.reader import read_task
from turnkeeper_protocol.task_files.verbatim import MARK
from turnkeeper_protocol.wire import JsonObject

# So that all the plain lines together fit in a header.
_LONGEST_PLAIN_LINE = 8000


def write_task(task: JsonObject) -> str:
    """From the params of `task.create`. The file has no character that could drive a terminal."""
    fields = dict(task)
    is_showable = escaped(task["content"]) == task["content"]
    body = fields.pop("content") if is_showable else ""
    lines = [_line(name, value) for name, value in fields.items()]
    plain = _file(lines, body)
    return plain if _reads_as(plain, task) else _file([MARK, *lines], body)


def _line(name: str, value: Any) -> str:
    for form in _plain_forms(value):
        line = f"{name}: {form}"
        is_fit = len(line) <= _LONGEST_PLAIN_LINE and escaped_code(line) == line
        if is_fit and _reads_as(_file([MARK, line], "x"), {"content": "x", name: value}):
            return line
    return f"{name}: {escaped_json(value)}"


def _plain_forms(value: Any) -> Iterator[str]:
    """As a person would type it."""
    match value:
        case str() if "\n" in value:
            yield "|-\n" + textwrap.indent(value, "  ")
        case str():
            yield value
        case [_, *_]:
            yield ", ".join(value)
        case {"allow": kinds}:
            yield from _plain_forms(kinds)


def _file(lines: list[str], body: str) -> str:
    return "\n".join(["---", *lines, "---", body, ""])


def _reads_as(text: str, task: JsonObject) -> bool:
    try:
        return as_json(read_task(text.encode())) == as_json(task)
    except TaskFileError:
        return False


def as_json(fields: JsonObject) -> JsonObject:
    """In the one form in which equal fields compare as equal: with lists, not tuples or structs."""
    return msgspec.json.decode(msgspec.json.encode(fields), type=JsonObject)
