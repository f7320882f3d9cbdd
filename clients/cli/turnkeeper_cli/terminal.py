"""All output goes through here, so that text from users and agents can't drive the terminal."""

import logging
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby

import click

from turnkeeper_protocol.escaping import escaped as escaped
from turnkeeper_protocol.escaping import escaped_code as escaped_code
from turnkeeper_protocol.escaping import escaped_json
from turnkeeper_protocol.escaping import literal as literal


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
    """For a program that needs every byte as it is. On a terminal, it must be escaped already."""
    click.echo(text.encode(), nl=False)


def note(text: str = "", color: str | None = "dim", *, newline: bool = True) -> None:
    """Anything else, on stderr."""
    click.echo(_styled(text, color), nl=newline, err=True)


def say_json(value: object) -> None:
    """One value a line."""
    click.echo(escaped_json(value))


def report(as_json: bool, result: object, in_words: str) -> None:
    if as_json:
        say_json(result)
    else:
        say(in_words)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]], *, cut: bool = True) -> None:
    """Aligned under a header on a terminal, and bare and tab-separated in a pipe."""
    cells = [[one_line(cell, 200) if cut else literal(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        say_lines(("\t".join(row), None) for row in cells)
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


def _styled(text: str, color: str | None) -> str:
    if color is None:
        return escaped(text)
    return (
        click.style(escaped(text), dim=True)
        if color == "dim"
        else click.style(escaped(text), color)
    )
