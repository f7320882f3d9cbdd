"""Reads a task from a file: text with its fields at the top, or JSON, or YAML.

A schedule that went unread would run the task at once. So a file that plainly states one in some
other way is refused, and told the right form.
"""

import json
import re
from typing import Any

from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.task_files.fields import (
    FIELD_LINE,
    FIELDS,
    LABELS,
    TaskFileError,
    fields_from,
    loosely,
)
from turnkeeper_protocol.task_files.yaml_fields import pairs_in_yaml
from turnkeeper_protocol.wire import JsonObject

HEADER_BYTES = 64 * KIB
FILE_BYTES = LIMITS.task_bytes + HEADER_BYTES
SUFFIXES = (".md", ".markdown", ".txt", ".json", ".yaml", ".yml")

Pairs = list[tuple[str, Any]]

_OPENING = re.compile(r"\s*+---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_COMMENT = re.compile(r"\s*+<!--(.*?)(-->|\Z)", re.DOTALL)
_TITLE = re.compile(r"\s*+(?:#++ [^\n]*+|[^\n]++\n=++[ \t]*+)\n")
_FIRST_WORD = re.compile(r"\W*+([\w-]*)")
_FENCE = re.compile(r" {0,3}(```|~~~)")
# With any Markdown around it, but not indented as code is.
_STATEMENT = re.compile(
    r" {0,3}(?:[<!*_`#>|-][<!*_`#>|\s-]{0,9})?([A-Za-z][\w -]{0,40}?)[*_`\s]{0,9}[:=\uff1a|](.*)"
)
# How each field's value plainly looks, where a sentence that starts with its name doesn't.
_PLAIN_TIME = r"\d{4}-\d\d?-\d|@[a-z]+$|[\d*][\d*/,-]*(?: +[\w*/,-]+){4}$"
_PLAIN_VALUES = {
    **dict.fromkeys(("cron", "schedule", "deadline"), _PLAIN_TIME),
    **{name: r"[\d.]+$" for name in FIELDS if name.startswith("max") or name.endswith("ms")},
    "permissions": r"(?:ask|allow|deny|\[?read|\[?edit)\b[\w, \]]*$",
    "isolation": r"worktree$",
}


class NotATask(TaskFileError):
    """JSON or YAML that is some other program's."""


def read_task(data: bytes, suffix: str = "") -> JsonObject:
    """Return the params for `task.create`. They have a `key` only if the file gives one."""
    if len(data) > FILE_BYTES:
        raise TaskFileError(f"it is over the limit of {LIMITS.task_bytes} bytes a task")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TaskFileError("it is not UTF-8 text (perhaps UTF-16 or GBK): save it as UTF-8")
    text, suffix = re.sub(r"\r\n?", "\n", text), suffix.lower()
    if suffix == ".json" or _starts_as_json(text):
        return _whole_task(text, "JSON")
    if suffix in (".yaml", ".yml") and not _has_text_after_front_matter(text):
        return _whole_task(text, "YAML")
    return _text_with_fields(text) if not _starts_as_yaml(text) else _whole_task(text, "YAML")


def _starts_as_json(text: str) -> bool:
    return bool(re.match(r"\s*+\{", text)) and _names_a_prompt(text, r'"(\w+)"\s*+:')


def _starts_as_yaml(text: str) -> bool:
    return bool(_undashed_header(text)[0]) and _names_a_prompt(text, r"^(\w+):")


def _names_a_prompt(text: str, pattern: str) -> bool:
    return any(loosely(each) == "content" for each in re.findall(pattern, text, re.MULTILINE))


def _has_text_after_front_matter(text: str) -> bool:
    closing = (opening := _OPENING.match(text)) and _CLOSING.search(text, opening.end())
    return bool(closing and text[closing.end() :].strip())


def _whole_task(text: str, form: str) -> JsonObject:
    names = re.findall(r"""^[ \t]{0,8}["']?(\w+)|"(\w+)"\s*+:""", text, re.MULTILINE)
    if {loosely(a or b) for a, b in names}.isdisjoint(("content", "cron", "schedule")):
        raise NotATask(f"it is no task in {form}, since it has no `prompt`")
    pairs = (
        _pairs_in_json(text) if form == "JSON" else pairs_in_yaml(_CLOSING.sub("", text), 0, "it")
    )
    if "content" not in (fields := fields_from(pairs)):
        raise TaskFileError("it has no `prompt`, which says what the agent is to do")
    return fields | {"content": fields["content"].strip()}


def _pairs_in_json(text: str) -> Pairs:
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
    if not isinstance(root, dict):
        raise TaskFileError('it must be one object, such as {"prompt": "…", "cron": "@daily"}')
    return objects[-1]


def _text_with_fields(text: str) -> JsonObject:
    above, remarks, rest = _comments(text)
    in_front_matter, rest = _front_matter(rest)
    title = found[0] if (found := _TITLE.match(rest[:HEADER_BYTES])) else ""
    bare, rest = _undashed_header(rest[len(title) :])
    below, more_remarks, rest = _comments(rest, under_a_title=bool(title))
    fields = fields_from(above + in_front_matter + bare + below)
    content = (remarks + title + more_remarks + rest).strip()
    if content and "content" in fields:
        raise TaskFileError("it has both a `prompt` field and a text. Keep one of them")
    _refuse_stray_fields(content, fields)
    return {"content": content} | fields


def _front_matter(text: str) -> tuple[Pairs, str]:
    if not (opening := _OPENING.match(text[:HEADER_BYTES])):
        return [], text
    if not (closing := _CLOSING.search(text, opening.end(), HEADER_BYTES)):
        raise TaskFileError("its front matter has no closing `---` line")
    header = text[opening.end() : closing.start()]
    return pairs_in_yaml(header, opening[0].count("\n"), "its front matter"), text[closing.end() :]


def _undashed_header(text: str) -> tuple[Pairs, str]:
    """Leading lines that each give a field. One must do so plainly, or they may be sentences."""
    pairs, is_plain, lines = [], False, text.lstrip("\n").split("\n", 100)
    for line in lines:
        if not (field := FIELD_LINE.fullmatch(line)) or loosely(field[1]) not in (*FIELDS, *LABELS):
            break
        pairs.append((field[1].strip(), _unquoted(field[2].strip())))
        is_plain |= bool(_plainly_stated(line))
    return (pairs, "\n".join(lines[len(pairs) :])) if is_plain else ([], text)


def _plainly_stated(line: str) -> str | None:
    """The field that a line gives, if it can't be a sentence."""
    if (
        not (found := _STATEMENT.fullmatch(line[:300]))
        or (name := loosely(found[1])) not in _PLAIN_VALUES
    ):
        return None
    value = re.sub(r"^[*_]{2}|\s#.*|-->", "", found[2]).strip(" \t\"'`|,")
    return FIELDS[name].encode_name if re.match(_PLAIN_VALUES[name], value) else None


def _refuse_stray_fields(content: str, fields: JsonObject) -> None:
    is_code = False
    for line in content.split("\n"):
        is_code ^= bool(_FENCE.match(line))
        name = None if is_code else _plainly_stated(line)
        # In prose, a deadline is a date by which the work is wanted.
        if name and name != "deadline" and name not in fields:
            raise TaskFileError(
                f"the line {line.strip()[:100]!r} seems to set `{name}`, but fields go at the "
                f"top, as in `<!-- {name}: … -->` or between two `---` lines. If the line is "
                "meant for the agent, put it in a code block"
            )


def _comments(text: str, *, under_a_title: bool = False) -> tuple[Pairs, str, str]:
    """Return the fields of the leading comments, those that hold none, and the rest."""
    pairs: Pairs = []
    remarks, position = "", 0
    while comment := _COMMENT.match(text, position, HEADER_BYTES):
        position = comment.end()
        lines = [each.strip() for each in comment[1].strip("-").splitlines() if each.strip()]
        if not any(_is_meant_as_field(each, under_a_title) for each in lines):
            remarks += comment[0]
            continue
        # Ignoring a misspelt schedule would run the task at once.
        if not comment[2]:
            raise TaskFileError("a leading comment has no closing `-->`")
        for line in lines:
            if not (field := FIELD_LINE.fullmatch(line)):
                raise TaskFileError(
                    f"in a comment, {line[:100]!r} is not of the form `name: value`"
                )
            pairs.append((field[1].strip(), _unquoted(field[2].strip())))
    return pairs, remarks, text[position:]


def _is_meant_as_field(line: str, under_a_title: bool) -> bool:
    """At the very top, so is a misspelt one. Further down it is more likely a note."""
    word = _FIRST_WORD.match(line)
    is_named = bool(
        word and loosely(word[1]) in FIELDS and loosely(word[1]) not in ("key", "content")
    )
    has_the_form = bool(FIELD_LINE.fullmatch(line))
    return is_named and has_the_form if under_a_title else is_named or has_the_form


def _unquoted(value: str) -> str:
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", value)
    return quoted[2] if quoted else value
