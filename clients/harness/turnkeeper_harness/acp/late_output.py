"""The wait for what an agent sends after it has ended a turn."""

import anyio

_MORE_FOLLOWS_WITHIN_S = 0.5
_ENDS_WITHIN_S = 5
_STEP_S = 0.02


class LateOutput:
    """Waits until the agent has been quiet for `quiet_seconds`, or longer if more is likely."""

    def __init__(self, quiet_seconds: float) -> None:
        self._quiet_seconds = quiet_seconds
        self._seconds_left = 0.0

    def expect_more(self) -> None:
        self._seconds_left = max(self._quiet_seconds, _MORE_FOLLOWS_WITHIN_S)

    async def wait(self, *, is_likely: bool) -> None:
        self._seconds_left = self._quiet_seconds
        if is_likely:
            self.expect_more()
        with anyio.move_on_after(self._quiet_seconds + _ENDS_WITHIN_S):
            # In steps, so that a stall of the harness doesn't pass for the agent's silence.
            while self._seconds_left > 0:
                self._seconds_left -= _STEP_S
                await anyio.sleep(_STEP_S)
