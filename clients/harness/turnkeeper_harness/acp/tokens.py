"""Counts a turn's tokens from whatever its agent reports."""

from turnkeeper_harness.agents.traits import TokenReports
from turnkeeper_protocol.limits import MOST_TOKENS
from turnkeeper_protocol.wire import JsonObject, dig


class TokenMeter:
    """One for each agent process. `of_turn` is None until the turn's count is known."""

    def __init__(self, reports: TokenReports) -> None:
        self._reports = reports
        self._last_seen = 0
        self.of_turn: int | None = None

    def start_turn(self) -> None:
        self.of_turn = None

    def note_update(self, update: JsonObject) -> None:
        if not (self._reports.path and (count := _count(dig(update, *self._reports.path)))):
            return
        if self._reports.in_update == "session":
            self._note_total(count)
        elif self._reports.in_update == "call" or count != self._last_seen:
            self._add(count)
        self._last_seen = count

    def note_reply(self, reply: JsonObject, *, used_tools: bool) -> None:
        if not (count := _count(dig(reply, "usage", "totalTokens"))):
            return
        if self._reports.in_reply == "session":
            self._note_total(count)
        # After a tool call there is another model call, so the last is only a part of the turn.
        elif self._reports.in_reply == "turn" or not used_tools:
            self.of_turn = count

    def _note_total(self, total: int) -> None:
        # A total that has shrunk counts from 0 again.
        if rise := total - self._last_seen if total >= self._last_seen else total:
            self._add(rise)
        self._last_seen = total

    def _add(self, count: int) -> None:
        self.of_turn = min((self.of_turn or 0) + count, MOST_TOKENS)


def _count(value: object) -> int:
    """Agents give 0 when their model has told them nothing, so nonsense counts as that too."""
    return value if type(value) is int and 0 < value <= MOST_TOKENS else 0
