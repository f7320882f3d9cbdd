"""All output goes through here, so that text from users and agents can't drive the terminal."""

import logging
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby

import click
import msgspec

# Control characters other than tab and newline, and those that reorder the text around them.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
_UNSAFE = re.compile(f"[{_CONTROLS}]")
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Prose needs the marks of direction and the separators, but in code they would mislead.
_UNSAFE_IN_CODE = re.compile(f"[{_CONTROLS}\u061c\u200e\u200f\u2028\u2029]")


def escaped(text: str) -> str:
    return _UNSAFE.sub(_spelled, text.replace("\r\n", "\n"))


def escaped_code(text: str) -> str:
    """Nothing is left out, not even the carriage return at a line's end."""
    return _UNSAFE_IN_CODE.sub(_spelled, text)


def literal(name: str) -> str:
    """A file's name in full, on one line."""
    return escaped_code(name).replace("\n", "\\n").replace("\t", "\\t")


def one_line(text: str, width: int = 72) -> str:
    flat = escaped(" ".join(text[: width * 20].split()))
    return flat if len(flat) <= width else f"{flat[: width - 1]}…"


def say(text: str = "", color: str | None = None, *, newline: bool = True) -> None:
    """The command's result, on stdout."""
    click.echo(_styled(text, color), nl=newline)


def say_lines(lines: Iterable[tuple[str, str | None]]) -> None:
    """Many lines with their colours, in one write."""
    runs = groupby(lines, key=lambda line: line[1])
    blocks = (_styled("\n".join(text for text, _ in run), color) for color, run in runs)
    click.echo("".join(f"{block}\n" for block in blocks), nl=False)


def page(lines: Iterable[tuple[str, str | None]]) -> None:
    """Like `say_lines`, but through a pager if the first lines would scroll off the terminal."""
    shown = [*lines]
    if sys.stdout.isatty() and len(shown) >= shutil.get_terminal_size().lines:
        click.echo_via_pager("\n".join(_styled(*line) for line in shown))
    else:
        say_lines(shown)


def pipe(text: str) -> None:
    """For a program that needs every byte as it is. Never use it on a terminal."""
    click.echo(text.encode(), nl=False)


def note(text: str = "", color: str | None = "dim", *, newline: bool = True) -> None:
    """Anything else, on stderr."""
    click.echo(_styled(text, color), nl=newline, err=True)


def say_json(value: object) -> None:
    """One value a line."""
    text = msgspec.json.encode(value).decode()
    click.echo(_UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def report(as_json: bool, result: object, in_words: str) -> None:
    if as_json:
        say_json(result)
    else:
        say(in_words)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]], *, cut: bool = True) -> None:
    """Aligned under a header on a terminal, and bare and tab-separated in a pipe."""
    cells = [[one_line(cell, 200) if cut else literal(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for row in cells:
            say("\t".join(row))
        return
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(header, *cells, strict=True)]
    for line in (header, *cells):
        padded = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        )
        say("  ".join(padded).rstrip(), "dim" if line is header else None)


def log_to_stderr(line_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_EscapingFormatter(line_format, "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)


class _EscapingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return escaped(super().format(record))


def _spelled(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]


def _styled(text: str, color: str | None) -> str:
    if color is None:
        return escaped(text)
    return (
        click.style(escaped(text), dim=True)
        if color == "dim"
        else click.style(escaped(text), color)
    )
