"""Reads `name: value` lines as YAML, but as the person who typed them meant them."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from turnkeeper_protocol.task_files.fields import FIELD_LINE, LABELS, TaskFileError, loosely

# PyYAML's time grows with the square of the nesting.
_TOKENS = 300
_YAML_TEXT = re.compile(r"""([|>][-+]?|"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(\s++#.*)?""")


def pairs_in_yaml(text: str, lines_above: int, what: str) -> list[tuple[str, Any]]:
    """`what` names the text in an error, and `lines_above` makes its line numbers the file's."""
    lines = map(_quoted_if_need_be, _without_labels(textwrap.dedent(text).split("\n")))
    header = "\n" * lines_above + "\n".join(lines)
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
        (str(_value(name, 0)), _value(value, 2)) for name, value in (root.value if root else ())
    ]


def _without_labels(lines: list[str]) -> Iterator[str]:
    """Blank in their place, so that nothing in a description can fail the file."""
    is_label = False
    for line in lines:
        if line and not line.startswith((" ", "\t", "- ")):
            is_label = bool((field := FIELD_LINE.fullmatch(line)) and loosely(field[1]) in LABELS)
        yield "" if is_label else line


def _quoted_if_need_be(line: str) -> str:
    """YAML would take a cron's `*` for an alias, and read a command or a prompt in its own way."""
    if not (field := FIELD_LINE.fullmatch(line)) or not (value := field[2].strip()):
        return line
    name, is_verbatim = field[1], loosely(field[1]) in ("check", "content")
    if value[0] in "*@`%&!" and not is_verbatim:
        value = value.partition(" #")[0].rstrip()
    elif not is_verbatim or _YAML_TEXT.fullmatch(value):
        return f"{name}: {value}"
    return f"{name}: {msgspec.json.encode(value).decode()}"


def _value(node: yaml.Node, depth: int) -> Any:
    """Every scalar stays text: to YAML, `08:00` could be a number, and `no` a truth value."""
    line = node.start_mark.line
    if isinstance(node, yaml.ScalarNode):
        if node.style is None and node.value and node.end_mark.line > line:
            raise _unclear(line, "for a value of several lines, write `|` after the colon")
        try:
            # An emoji may be written as two escapes.
            return node.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise _unclear(line, "it has half a surrogate pair") from None
    if depth == 0 or len(node.value) > 32:
        raise _unclear(line, "it is more than any field takes")
    if isinstance(node, yaml.SequenceNode):
        return [_value(each, depth - 1) for each in node.value]
    return {_value(name, 0): _value(each, depth - 1) for name, each in node.value}


def _unclear(line_from_zero: int, advice: str) -> TaskFileError:
    return TaskFileError(f"line {line_from_zero + 1} is unclear: {advice}")
