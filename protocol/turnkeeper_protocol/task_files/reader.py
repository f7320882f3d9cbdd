"""Reads a task from a file: text with its fields at the top, or JSON, or YAML.

A schedule that went unread would run the task at once. So a file that plainly states one in some
other way is refused, and told the right form.
"""

import json
import re
import textwrap

from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.task_files.fields import FIELDS, Pairs, TaskFileError, fields_from, loosely
from turnkeeper_protocol.task_files.header import CLOSING, HEADER_BYTES, OPENING, split_header
from turnkeeper_protocol.task_files.prose import refuse_stray_fields
from turnkeeper_protocol.task_files.verbatim import verbatim_task
from turnkeeper_protocol.task_files.yaml_fields import is_in_braces, pairs_in_yaml
from turnkeeper_protocol.wire import JsonObject

_PLAIN_BYTES = LIMITS.task_bytes + HEADER_BYTES
# A verbatim file may have to escape every character of the longest prompt and the longest fields.
FILE_BYTES = len(r"\u0000") * (LIMITS.task_bytes + 4 * HEADER_BYTES)
SUFFIXES = (".md", ".markdown", ".txt", ".json", ".yaml", ".yml")

_JSON_PROMPT = re.compile(r'"(?:prompt|content)"\s*+:', re.IGNORECASE)
_PROMPT_IN_BRACES = re.compile(r"""[{,\n] *+["']?(?:prompt|content)["']? *+:""", re.IGNORECASE)
_OUTER_NAME = re.compile(r"""^["']?([\w-]++)["']? *+[:\uff1a]""", re.MULTILINE)


class NotATask(TaskFileError):
    """JSON or YAML that is some other program's."""

    def __init__(self, form: str) -> None:
        super().__init__(f"it is no task in {form}, since it has no `prompt` at its top level")


def read_task(data: bytes, suffix: str = "") -> JsonObject:
    """Return the params for `task.create`. They have a `key` only if the file gives one."""
    _check_size(data, FILE_BYTES)
    text = _decoded(data)
    if (task := verbatim_task(text)) is None:
        _check_size(data, _PLAIN_BYTES)
        task = _plain_task(text, suffix.lower())
    if not task["content"].strip():
        raise TaskFileError("its prompt is blank. Say what the agent is to do, below any fields")
    return task


def _plain_task(text: str, suffix: str) -> JsonObject:
    has_braces = text.lstrip().startswith("{")
    if suffix in (".yaml", ".yml") and not _is_text_under_front_matter(text):
        task = _yaml_task(text)
    elif suffix == ".json" or (has_braces and _JSON_PROMPT.search(text)):
        task = _json_task(text)
    elif has_braces and text.rstrip().endswith("}") and _PROMPT_IN_BRACES.search(text):
        task = _yaml_task(text)
    else:
        task = _text_task(text)
    return task | {"content": task.get("content", "").strip()}


def _check_size(data: bytes, most: int) -> None:
    if len(data) > most:
        raise TaskFileError(f"it is over the limit of {LIMITS.task_bytes} bytes a task")


def _decoded(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TaskFileError("it is not UTF-8 text (perhaps UTF-16 or GBK): save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _text_task(text: str) -> JsonObject:
    pairs, content = split_header(text)
    fields = fields_from(pairs)
    if content and "content" in fields:
        raise TaskFileError("it has both a `prompt` field and a text. Keep one of them")
    refuse_stray_fields(content, {loosely(name) for name in fields})
    return {"content": content} | fields


def _is_text_under_front_matter(text: str) -> bool:
    """Unlike another program's YAML of several documents, it has a field between the dashes."""
    if not (opening := OPENING.match(text)) or not (end := CLOSING.search(text, opening.end())):
        return False
    names = _outer_names(text[opening.end() : end.start()])
    return bool(text[end.end() :].strip()) and not names.isdisjoint(FIELDS)


def _outer_names(text: str) -> set[str]:
    return set(map(loosely, set(_OUTER_NAME.findall(textwrap.dedent(text)))))


def _yaml_task(text: str) -> JsonObject:
    text = CLOSING.sub("", text)
    # Before parsing, since another program's file needn't parse as a task does.
    if not (
        _PROMPT_IN_BRACES.search(text) if is_in_braces(text) else "content" in _outer_names(text)
    ):
        raise NotATask("YAML")
    return _whole_task(pairs_in_yaml(text, 0, "it"), "YAML")


def _json_task(text: str) -> JsonObject:
    if not _PROMPT_IN_BRACES.search(text) and not _JSON_PROMPT.search(text):
        raise NotATask("JSON")
    objects: list[Pairs] = []

    def keep(pairs: Pairs) -> JsonObject:
        objects.append(pairs)  # With any name that comes twice. The outermost comes last.
        return dict(pairs)

    try:
        # People type a prompt of several lines as it is.
        root = json.loads(text, object_pairs_hook=keep, strict=False)
        json.dumps(root, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise TaskFileError(f"it is not JSON: {error}") from None
    return _whole_task(objects[-1] if isinstance(root, dict) else [], "JSON")


def _whole_task(pairs: Pairs, form: str) -> JsonObject:
    if all(loosely(name) != "content" for name, _ in pairs):
        raise NotATask(form)
    return fields_from(pairs)
