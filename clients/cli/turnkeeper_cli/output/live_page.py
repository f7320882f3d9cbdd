"""A transcript that scrolls above a queue that stays in view."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.text import Text

from turnkeeper_cli.output.wording import Line
from turnkeeper_cli.terminal import escaped

_LONGEST_UNFINISHED_LINE = 600


class LivePage:
    """A page for a terminal, which redraws the queue below the transcript."""

    def __init__(self, title: str) -> None:
        self._console = Console()
        self._live = self._new_live()
        self._rule = Rule(Text(escaped(title), "dim"), style="dim", align="left")
        self._unfinished = ""
        self._queue: list[Line] = []

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._end_line()
        self._live.stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hide the queue while someone types."""
        self._end_line()
        self._live.stop()
        try:
            yield
        finally:
            # The old one would erase as many lines as it last drew, and the answer with them.
            self._live = self._new_live()
            self._live.start()
            self._redraw(refresh=True)

    def write(self, text: str) -> None:
        finished, newline, self._unfinished = (self._unfinished + text).rpartition("\n")
        self._redraw(refresh=not newline)
        if newline:
            self._print(finished, None)
        if len(self._unfinished) > _LONGEST_UNFINISHED_LINE:
            # Too tall to redraw, so all but its last word scrolls away.
            head, _, tail = self._unfinished.rpartition(" ")
            self._unfinished = ""
            self.write(f"{head}\n{tail}" if head else f"{tail}\n")

    def line(self, text: str, color: str | None = "dim") -> None:
        self._end_line()
        self._print(text, color)

    def show_queue(self, lines: Iterable[Line]) -> None:
        self._queue = list(lines)
        self._redraw(refresh=True)

    def _new_live(self) -> Live:
        return Live(console=self._console, auto_refresh=False, transient=True)

    def _end_line(self) -> None:
        if self._unfinished:
            self.write("\n")

    def _print(self, text: str, color: str | None) -> None:
        self._console.print(Text(escaped(text), color or ""))

    def _redraw(self, *, refresh: bool) -> None:
        max_lines = max(4, self._console.height // 2)
        lines = self._queue
        if len(lines) > max_lines:
            # The last line says why the queue waits, so it stays.
            lines = [
                *lines[: max_lines - 2],
                (f"{'…':>8}  {len(lines) - max_lines + 1} more", "dim"),
                lines[-1],
            ]
        shown = [Text(escaped(text), color or "") for text, color in lines]
        unfinished = [Text(escaped(self._unfinished))] if self._unfinished else []
        self._live.update(Group(*unfinished, self._rule, *shown), refresh=refresh)
