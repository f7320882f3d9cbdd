"""Prints a diff: in colour and harmless on a terminal, and exactly as it is in a pipe."""

import sys
from collections.abc import Iterator

from turnkeeper_cli import terminal
from turnkeeper_cli.output.change_wording import size_of
from turnkeeper_cli.output.wording import Line
from turnkeeper_cli.terminal import escaped_code, literal
from turnkeeper_protocol.changes import ChangedFile, Diff

_HUNK_COLORS = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}


def print_patch(patch: str) -> None:
    if sys.stdout.isatty():
        terminal.say_lines(_colored(patch))
    else:
        terminal.pipe(patch)


def print_stat(diff: Diff) -> None:
    if not diff.files:
        return
    terminal.say_table(["STATUS", "ADDED", "DELETED", "FILE"], [*map(_row, diff.files)], cut=False)
    additions = sum(each.additions or 0 for each in diff.files)
    deletions = sum(each.deletions or 0 for each in diff.files)
    terminal.note(size_of(len(diff.files), additions, deletions))


def _row(file: ChangedFile) -> list[str]:
    counts = ["-", "-"] if file.additions is None else [f"+{file.additions}", f"-{file.deletions}"]
    names = (literal(each) for each in (file.from_, file.path) if each)
    return [file.status, *counts, " => ".join(names)]


def _colored(patch: str) -> Iterator[Line]:
    in_header = True
    for line in escaped_code(patch).splitlines():
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        yield line, "yellow" if in_header else _HUNK_COLORS.get(line[:1])
