"""What one case sent and received, in a form that is safe to print."""

import re
from collections import deque
from collections.abc import Iterable

_LINES = 80
_WIDTH = 600
_SECRET_FIELD = re.compile(r'"(?:token|secret|ticket|code)"\s*:\s*"([^"]{8,})"')


class Transcript:
    """The last lines of a case: each step, and under it the frames that went either way."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(secrets)
        self._lines: deque[str] = deque(maxlen=_LINES)

    def step(self, text: str) -> None:
        self._lines.append(text)

    def sent(self, player: str, text: str) -> None:
        self._add(f"  {player} → ", text)

    def received(self, player: str, text: str) -> None:
        self._secrets.update(_SECRET_FIELD.findall(text))
        self._add(f"  {player} ← ", text)

    def _add(self, start: str, text: str) -> None:
        rest = f"… ({len(text)} characters)" if len(text) > _WIDTH else ""
        self._lines.append(f"{start}{text[:_WIDTH]}{rest}")

    def lines(self) -> list[str]:
        return [self.printable(line) for line in self._lines]

    def printable(self, text: str) -> str:
        """One line without secrets, and without what a terminal would obey or XML would refuse."""
        for secret in self._secrets:
            # The text may have been cut short in the middle of one.
            start = re.escape(secret[:8])
            text = re.sub(rf"{re.escape(secret)}|{start}[^\s\"…]*", "<hidden>", text)
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
