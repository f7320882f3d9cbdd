"""The form of a task file that can hold any task, since nothing in it is guessed or tidied.

Its front matter has `verbatim: true`. The text below is then the prompt exactly as it stands, and
a value that is written as JSON is taken exactly too.
"""

import re

import msgspec

from turnkeeper_protocol.task_files.fields import Exact, Pairs, TaskFileError, fields_from
from turnkeeper_protocol.task_files.header import CLOSING, HEADER_BYTES, OPENING
from turnkeeper_protocol.task_files.yaml_fields import pairs_in_yaml
from turnkeeper_protocol.wire import JsonObject

MARK = "verbatim: true"

_MARK_LINE = re.compile(r"^verbatim: *+true[ \t]*+$", re.MULTILINE | re.IGNORECASE)
_JSON_LINE = re.compile(r'^([\w-]{1,40}): *+(["\[{].*+)', re.MULTILINE)
_MORE_LINES_THAN_FIELDS = 100


def verbatim_task(text: str) -> JsonObject | None:
    """None if the text isn't in this form."""
    if not (opening := OPENING.match(text)) or not (end := CLOSING.search(text, opening.end())):
        return None
    header, marks = _MARK_LINE.subn("", text[opening.end() : end.start()], count=1)
    if not marks:
        return None
    fields = fields_from(_pairs(header, text.count("\n", 0, opening.end())))
    body = text[end.end() + 1 :].removesuffix("\n")
    if body.strip() and "content" in fields:
        raise TaskFileError("it has both a `prompt` field and a text. Keep one of them")
    return {"content": body} | fields


def _pairs(header: str, lines_above: int) -> Pairs:
    exact: Pairs = []

    def take_if_json(line: re.Match[str]) -> str:
        try:
            exact.append((line[1], Exact(msgspec.json.decode(line[2]))))
        except (msgspec.DecodeError, RecursionError):
            return line[0]
        return ""

    rest = _JSON_LINE.sub(take_if_json, header, count=_MORE_LINES_THAN_FIELDS)
    if len(rest) > HEADER_BYTES:
        raise TaskFileError("its front matter is too long, or a long value in it is not JSON")
    return exact + pairs_in_yaml(rest, lines_above, "its front matter")
