"""Tells a line that sets a field from a sentence that merely starts with a field's name."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from turnkeeper_protocol.task_files.fields import (
    FIELDS,
    QUOTES,
    RULE_LINE_NAMES,
    RULE_LINES,
    TaskFileError,
    fields_from,
    loosely,
)

WHEN = ("cron", "schedule")
_COMMANDS = ("check", "precheck")
# A task that ran without one of these would do harm.
VITAL = (*WHEN, *_COMMANDS, *RULE_LINES, "after")

_VALUE_READ = 200
_CRON = re.compile(r"[\d*][\d*/,-]*+\s++[\d*][\d*/,-]*+(?:\s++[\w*?/,-]++){2}\s++\S|@[a-z]+$")
_TIME = re.compile(
    r"(?:at )?(?:[@*]|\d++(?:[-/.:]\d|\s++[\d*]|,\d|\s?[ap]m\b)"
    r"|(?:\d\d? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+\.? \d"
    r"|(?:hourly|daily|nightly|weekly|monthly|every|today|tonight|tomorrow|weekdays)\b"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)",
    re.IGNORECASE,
)
_BEFORE_SHELL_SYNTAX = re.compile(r"[\w ,]*")
_SMALL_WORD = re.compile(r"\b(?:the|that|this|whether|if|is|are|does|with|for|of|to|you)\b")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d++[.)]) ")
_KEY = re.compile(r"(?:[\w./-]++ )?[\w./-]*\w")
_BETWEEN_KEYS = re.compile(r",| and ")
_BEFORE = re.compile(r"^[^\w\n]{0,12}+before[*_ ]{0,9}+:", re.MULTILINE | re.IGNORECASE)

_GUARDED = [
    *VITAL,
    "permissions",
    *RULE_LINE_NAMES,
    "isolation",
    "timezone",
    *(name for name in FIELDS if name.startswith("max") or name.endswith("ms")),
]
_CODE_OR_STATEMENT = re.compile(
    r"^ {0,3}(?P<fence>```|~~~)|^(?: {4}|\t).*+"
    # A line, a comment or a clause starts, then any markup, and then the name.
    r"|(?:^|(?<!`)<!--|(?P<clause>//|/\*|[#.:] |\())(?:[^\w\n]|[\d_]){0,12}+"
    rf"(?P<name>{'|'.join('[ _-]?'.join(name) for name in _GUARDED)})"
    rf"[*_`\"' ]{{0,9}}+(?P<sign>[:=\uff1a|]|(?<=cron )(?=[\d*@]))"
    rf"(?=(?:\*\*|__)?\s{{0,40}}+(?P<value>.{{0,{_VALUE_READ}}}))",
    re.MULTILINE | re.IGNORECASE,
)


def are_fields(pairs: list[tuple[str, str]], given: Collection[str]) -> bool:
    """Whether these `name: value` lines, at the top of a file, are meant as its fields."""
    # The text below a header may well describe the header.
    new = [(name, value) for name, value in pairs if not _repeats(name, given)]
    if any(loosely(name) == "before" for name, _ in pairs):
        # The other half of a comparison.
        new = [(name, value) for name, value in new if loosely(name) != "after"]
    if any(_is_surely_a_field(name, _bare(value)) for name, value in new):
        return True
    return bool(new) and new == pairs and all(_suits(name, _bare(value)) for name, value in new)


def is_sentence(name: str, rest: str) -> bool:
    """As `Check with Bob` and `Check: the logs` are, and `Check make test` isn't."""
    if loosely(name) in WHEN or not _is_capitalised(name):
        return False
    return not _lists_keys(rest) if loosely(name) == "after" else _reads_as_words(rest.strip())


def refuse_stray_fields(content: str, given: Collection[str]) -> None:
    is_code, harmless = False, set()
    given = {*given, "after"} if _BEFORE.search(content) else given
    for found in _CODE_OR_STATEMENT.finditer(content):
        is_code ^= bool(found["fence"])
        if is_code or not (name := found["name"]) or found.groups() in harmless:
            continue
        if not _repeats(name, given) and _is_plainly_set(found, given):
            field = FIELDS[loosely(name)].encode_name
            line = content[content.rfind("\n", 0, found.end()) + 1 :].partition("\n")[0]
            raise TaskFileError(
                f"the line {line.strip()[:100]!r} seems to set `{field}`, but fields go at the "
                f"top, each on a line of its own, as `{field}: …`. If the line is meant for the "
                "agent, put it in a code block"
            )
        harmless.add(found.groups())


def _repeats(name: str, given: Collection[str]) -> bool:
    describes_cron = loosely(name) == "schedule" and _is_capitalised(name) and "cron" in given
    return describes_cron or loosely(name) in given


def _is_surely_a_field(name: str, value: str) -> bool:
    if (field := loosely(name)) in (*WHEN, *RULE_LINES):
        return True
    if field in (*_COMMANDS, "after"):
        return not is_sentence(name, value)
    if field in FIELDS:
        return not _is_capitalised(name)
    # A misspelt name, which is then refused as unknown.
    if get_close_matches(field, [*_COMMANDS, "after", "timezone"], cutoff=0.85):
        return not _is_capitalised(name)
    if get_close_matches(field, [*WHEN, "when"], cutoff=0.7):
        return bool(_TIME.match(value))
    return "*" in value and bool(_CRON.match(value))


def _is_plainly_set(statement: re.Match[str], given: Collection[str]) -> bool:
    name, value = statement["name"], _bare(statement["value"])
    if (field := loosely(name)) in WHEN:
        return bool(_TIME.match(value))
    # As in `run(check=True)`, or in a table that explains such names.
    if statement["clause"] or statement["sign"] == "|":
        return False
    if field == "check":
        return bool(value) and not _is_capitalised(name) and not _reads_as_words(value)
    # Unlike `Check:`, these are rare enough in a prompt to count with a capital too.
    if field == "precheck":
        return bool(value) and not _reads_as_words(value)
    if field == "after":
        is_a_heading = "\n" in statement.string[statement.end() : statement.start("value")]
        return _lists_keys(value) and not (is_a_heading and _is_capitalised(name))
    if field == "timezone":
        return not _is_capitalised(name) and any(each in given for each in WHEN)
    return _suits(name, value)


def _suits(name: str, value: str) -> bool:
    if (field := loosely(name)) == "deadline":
        return bool(_CRON.match(value))
    is_a_phrase = (
        " " in value and field not in ("permissions", *RULE_LINES) and value[0] not in "/~"
    )
    if is_a_phrase or field in ("content", "key"):
        return False
    try:
        return field in FIELDS and bool(fields_from([(name, value)]))
    except TaskFileError:
        return False


def _is_capitalised(name: str) -> bool:
    return name in (name.capitalize(), name.upper())


def _reads_as_words(value: str) -> bool:
    start = _BEFORE_SHELL_SYNTAX.findall(value[:_VALUE_READ].lower())[0]
    return bool(_LIST_ITEM.match(value) or (_SMALL_WORD.search(start) and ";" not in value))


def _lists_keys(value: str) -> bool:
    """As `build, lint` does, and `the release, tidy up.` doesn't. A key has one or two words."""
    listed = _LIST_ITEM.sub("", _bare(value), count=1).strip("[]")
    keys = [each.strip(QUOTES + " ") for each in _BETWEEN_KEYS.split(listed)]
    return all(_KEY.fullmatch(key) and not _has_a_small_word(key) for key in keys)


def _has_a_small_word(key: str) -> bool:
    return " " in key and any(map(_SMALL_WORD.fullmatch, key.lower().split()))


def _bare(value: str) -> str:
    return value[:_VALUE_READ].partition("-->")[0].partition(" #")[0].strip().strip(QUOTES + " |,")
