"""Notices that an agent has long said nothing, with no reason to."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from turnkeeper_client import TurnFailed
from turnkeeper_protocol.harness import SILENCE
from turnkeeper_protocol.wire import JsonObject

_LONGEST_STEP_S = 1.0


class FellSilent(TurnFailed):
    """The harness cancelled the turn because of the agent's silence."""

    stop_reason = SILENCE

    def __init__(self, agent_id: str, seconds: float) -> None:
        super().__init__(
            f"{agent_id} said nothing for {seconds:g} s, so its turn was cancelled. "
            "It may have been waiting for a usage limit to reset."
        )


class SilenceTimer:
    """Counts a turn's silence, except during a tool call or while the agent waits for us."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._seconds_left = seconds
        self._pauses = 0
        self._tool_calls: set[str] = set()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Afterwards the count starts again."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self.restart()

    def restart(self) -> None:
        self._seconds_left = self._seconds

    def note_tool_call(self, update: JsonObject) -> None:
        # An update without a status may come after the call's end, and doesn't open it again.
        is_new = update.get("sessionUpdate") == "tool_call"
        status = update.get("status") or (is_new and "pending")
        if status in ("pending", "in_progress"):
            self._tool_calls.add(str(update.get("toolCallId")))
        elif status:
            self.end_tool_call(update)

    def end_tool_call(self, call: JsonObject) -> None:
        self._tool_calls.discard(str(call.get("toolCallId")))

    async def run_out(self) -> None:
        """With 0 seconds it never does."""
        if not self._seconds:
            await anyio.sleep_forever()
        # In steps, so that a machine's sleep or a stall of the harness counts as one step.
        step = min(_LONGEST_STEP_S, self._seconds / 20)
        while self._seconds_left > 0:
            if not (self._pauses or self._tool_calls):
                self._seconds_left -= step
            await anyio.sleep(step)
