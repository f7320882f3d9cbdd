"""Splits a text into the fields at its top and the rest, which is for the agent."""

import re
from collections.abc import Collection
from typing import NamedTuple

from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.task_files.fields import (
    FIELD_LINE,
    FIELDS,
    Pairs,
    TaskFileError,
    fields_from,
    loosely,
)
from turnkeeper_protocol.task_files.prose import VITAL, are_fields, is_sentence
from turnkeeper_protocol.task_files.yaml_fields import pairs_in_yaml

HEADER_BYTES = 64 * KIB
OPENING = re.compile(r"\s*+---[ \t]*\n")
CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)

_COMMENT = re.compile(r"\s*+<!--(.*?)(-->|\Z)", re.DOTALL)
_TITLE = re.compile(r"\s*+(?:#++ [^\n]*+|[^\n]++\n=++[ \t]*+)\n")
_BLANK_LINES = re.compile(r"(?:[^\S\n]*+\n)*+")
_FIRST_WORD = re.compile(r"\W*+([\w-]*)")
_NOTE = re.compile(r"(?:todo|fixme|note|nb|see|copyright|licen[cs]e|spdx)\b", re.IGNORECASE)
# Too common as words to count without a colon.
_COMMON_WORDS = ("key", "prompt", "content", "agent", "scratch")
_LINES_JUDGED = 100


class _Block(NamedTuple):
    pairs: Pairs
    end: int


def split_header(text: str) -> tuple[Pairs, str]:
    """A title, and comments that hold no field, stay in the text."""
    pairs: Pairs = []
    given: set[str] = set()
    kept, position, has_title, has_dashes = "", 0, False, False
    while position < HEADER_BYTES:
        if comment := _COMMENT.match(text, position, HEADER_BYTES):
            block = _Block(_in_comment(comment, given, has_title), comment.end())
            kept += "" if block.pairs else comment[0]
        elif dashed := _front_matter(text, position, given, may_be_a_rule=has_title or has_dashes):
            block, has_dashes = dashed, True
        elif plain := _plain_lines(text, position, given, has_title):
            pairs, position, has_dashes = pairs + plain.pairs, plain.end, True
            fields_from(pairs)  # Stops at the first fault, so that the paragraphs are few.
            continue  # Not into `given`: a field that comes again as a plain line is an error.
        elif not has_title and (title := _TITLE.match(text, position, HEADER_BYTES)):
            block, kept, has_title = _Block([], title.end()), kept + title[0], True
        else:
            break
        pairs, position = pairs + block.pairs, block.end
        given |= {loosely(name) for name, value in block.pairs if value}
    return pairs, (kept + text[position:]).strip()


def _front_matter(
    text: str, position: int, given: Collection[str], *, may_be_a_rule: bool
) -> _Block | None:
    if not (opening := OPENING.match(text, position, HEADER_BYTES)):
        return None
    closing = CLOSING.search(text, opening.end(), HEADER_BYTES)
    header = text[opening.end() : closing.start()] if closing else ""
    if may_be_a_rule and not are_fields(_named(header.split("\n")), given):
        return None
    if not closing:
        raise TaskFileError("its front matter has no closing `---` line")
    lines_above = text.count("\n", 0, opening.end())
    return _Block(pairs_in_yaml(header, lines_above, "its front matter"), closing.end())


def _plain_lines(
    text: str, position: int, given: Collection[str], under_a_title: bool
) -> _Block | None:
    start = blank.end() if (blank := _BLANK_LINES.match(text, position)) else position
    if under_a_title and text.startswith(("    ", "\t"), start):
        return None
    lines = _leading_entries(text, start)
    end = start + len(header := "\n".join(lines))
    following = text[end : end + KIB].lstrip().partition("\n")[0]
    if not lines or not are_fields(named := _named(lines, following), given):
        return None
    # As in `webhook: add retries`, which can only be the prompt.
    if len(lines) == 1 and header.strip() == text.strip() and loosely(named[0][0]) not in VITAL:
        return None
    pairs = pairs_in_yaml(header, text.count("\n", 0, start), "its header")
    if empty := [name for name, value in pairs if loosely(name) in VITAL and value == ""]:
        raise TaskFileError(f"`{empty[0]}` has no value. Put it on the same line, after the colon")
    return _Block(pairs, end)


def _leading_entries(text: str, start: int) -> list[str]:
    """The `name: value` lines from here on, each with the lines that are indented under it."""
    lines: list[str] = []
    margin, is_long_text = 0, False
    while start < len(text):
        end = found if (found := text.find("\n", start)) >= 0 else len(text)
        line, start = text[start:end], end + 1
        indent = len(line) - len(line.lstrip())
        margin = margin if lines else indent
        if indent <= margin and (field := FIELD_LINE.fullmatch(line.strip())):
            is_long_text = loosely(field[1]) == "content" or field[2].lstrip()[:1] in ("|", ">")
        elif not (indent > margin if line.strip() else is_long_text):
            break
        lines.append(line)
    return lines


def _named(lines: list[str], following: str = "") -> list[tuple[str, str]]:
    """The lines of the form `name: value`. An empty value is taken to be on the next line."""
    lines = [each for each in lines[:_LINES_JUDGED] if each.strip()]
    margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    return [
        (field[1].strip(), field[2].strip() or below.strip())
        for line, below in zip(lines, [*lines[1:], following], strict=False)
        if (field := FIELD_LINE.fullmatch(line[margin:]))
    ]


def _in_comment(comment: re.Match[str], given: Collection[str], under_a_title: bool) -> Pairs:
    stripped = (each.strip() for each in comment[1].strip("-").splitlines())
    lines = [each for each in stripped if each and not _NOTE.match(each)]
    # Above a title a comment is where fields go, so a misspelt one counts too.
    if not (are_fields(_named(lines), given) if under_a_title else any(map(_may_be_field, lines))):
        return []
    if not comment[2]:
        raise TaskFileError("a leading comment has no closing `-->`")
    pairs = []
    for line in lines:
        if not (field := FIELD_LINE.fullmatch(line)):
            raise TaskFileError(
                f"in a comment, {line[:100]!r} is not of the form `name: value`. If it is a "
                "note, start it with `Note:`"
            )
        pairs.append((field[1].strip(), _unquoted(field[2].strip())))
    return pairs


def _may_be_field(line: str) -> bool:
    if FIELD_LINE.fullmatch(line):
        return True
    word = _FIRST_WORD.match(line)
    if not word or loosely(word[1]) not in FIELDS or word[1].lower() in _COMMON_WORDS:
        return False
    return not is_sentence(word[1], line[word.end() :])


def _unquoted(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] in "\"'" and value.find(value[0], 1) == len(value) - 1
    return value[1:-1] if is_quoted else value
