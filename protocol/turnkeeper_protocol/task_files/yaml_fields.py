"""Reads `name: value` lines as YAML, but as the person who typed them meant them."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from turnkeeper_protocol.task_files.fields import (
    FIELD_LINE,
    LABELS,
    RULE_LINES,
    Pairs,
    TaskFileError,
    loosely,
)

# PyYAML's time grows with the square of the nesting.
_TOKENS = 300
_BLOCK = re.compile(r"[|>][-+1-9]{0,2}(?:\s++#.*+)?")
_QUOTED = re.compile(r"""(?:"(?:[^"\\]++|\\[\s\S])*+"|'(?:[^']++|'')*+')(?:\s++#.*+)*+\s*+""")
_REMARK = re.compile(r"\s#")
_BULLET = re.compile(r"^-\s++")
_BRACE_FIRST = re.compile(r"\s*+(?:#.*+\s*+)*+\{")
# Programs that write YAML fold a value at the first space past this column.
_FOLD_COLUMN = 80


def is_in_braces(text: str) -> bool:
    return bool(_BRACE_FIRST.match(text))


def pairs_in_yaml(text: str, lines_above: int, what: str) -> Pairs:
    """`what` names the text in an error, and `lines_above` makes its line numbers the file's."""
    header = "\n" * lines_above + text
    if not is_in_braces(text):
        lines = _without_labels(textwrap.dedent(header).split("\n"))
        header = "\n".join(_as_yaml(entry, number) for number, entry in _entries(lines))
    try:
        for count, token in enumerate(yaml.scan(header, yaml.BaseLoader)):
            if count > _TOKENS:
                raise _unclear(token.start_mark.line, "it is more than any task takes")
            # YAML would silently drop the `!` of `! grep TODO`.
            if isinstance(token, yaml.TagToken | yaml.AnchorToken):
                raise _unclear(token.start_mark.line, "put the value in quotes")
        root = yaml.compose(header, yaml.BaseLoader)
    except TaskFileError:
        raise
    except (yaml.YAMLError, RecursionError, OverflowError, ValueError) as error:
        why = " ".join(str(error).split())
        raise TaskFileError(f"{what} is not YAML: {why}") from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise TaskFileError(f"{what} must be lines of the form `name: value`")
    return [
        (str(_value(name, 0)), _value(value, 3)) for name, value in (root.value if root else ())
    ]


def _without_labels(lines: list[str]) -> Iterator[str]:
    """Blank in their place, so that nothing in a description can fail the file."""
    is_label = False
    for line in lines:
        if line and not line.startswith((" ", "\t", "- ")):
            is_label = bool((field := FIELD_LINE.fullmatch(line)) and loosely(field[1]) in LABELS)
        yield "" if is_label else line


def _entries(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Each `name: value` line with the lines up to the next one, and its number from zero."""
    first, entry = 0, [next(lines)]
    for count, line in enumerate(lines, 1):
        if FIELD_LINE.fullmatch(line):
            yield first, entry
            first, entry = count, []
        entry.append(line)
    yield first, entry


def _as_yaml(entry: list[str], number: int) -> str:
    """YAML would take a cron's `*` for an alias, and read a command or a prompt in its own way."""
    line, *below = entry
    if not (field := FIELD_LINE.fullmatch(line)):
        return "\n".join(entry)
    name, value = field[1], field[2].strip()
    more = [each for each in below if each.strip() and not each.lstrip().startswith("#")]
    if _BLOCK.fullmatch(value) or _QUOTED.fullmatch("\n".join([value, *below]).lstrip()):
        return "\n".join([f"{name}: {value}", *below])
    if loosely(name) in ("protect", *RULE_LINES):
        # A glob may start with `*`, and YAML would fold two rules into one. So this is one text.
        items = (_REMARK.split(f" {each}", 1)[0].strip() for each in (value, *more))
        listed = "\n".join(_BULLET.sub("", each) for each in items).strip()
        return f"{name}: {msgspec.json.encode(listed).decode()}" + "\n" * len(below)
    if more:
        # Folded into one line, two commands would silently become another.
        commands = [each for each in (value, *more) if each]
        is_folded = all(len(each) > _FOLD_COLUMN for each in (line, *more[:-1]))
        if loosely(name) in ("check", "precheck") and len(commands) > 1 and not is_folded:
            raise _unclear(number, "for a command of several lines, write `|` after the colon")
    elif value and loosely(name) in ("check", "precheck", "content"):
        value = msgspec.json.encode(value).decode()
    elif value and value[0] not in "\"'[{#":
        value = msgspec.json.encode(_REMARK.split(value, 1)[0].rstrip()).decode()
    return "\n".join([f"{name}: {value}", *below])


def _value(node: yaml.Node, depth: int) -> Any:
    """Every scalar stays text: to YAML, `08:00` could be a number, and `no` a truth value."""
    line = node.start_mark.line
    if isinstance(node, yaml.ScalarNode):
        if depth <= 1 and not node.style and node.end_mark.line > line:
            raise _unclear(line, "start each item of a list with `- `")
        try:
            # An emoji may be written as two escapes.
            return node.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise _unclear(line, "it has half a surrogate pair") from None
    if depth == 0 or len(node.value) > 32:
        raise _unclear(line, "it is more than any field takes")
    if isinstance(node, yaml.SequenceNode):
        return [_value(each, depth - 1) for each in node.value]
    mapping = {_value(name, 0): _value(each, depth - 1) for name, each in node.value}
    if len(mapping) < len(node.value):
        raise _unclear(line, "a name is given twice")
    return mapping


def _unclear(line_from_zero: int, advice: str) -> TaskFileError:
    return TaskFileError(f"line {line_from_zero + 1} is unclear: {advice}")
