"""Keeps the machine from idling to sleep while there is work, where the system allows it."""

import shutil
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL

import anyio

_INHIBIT = ("systemd-inhibit", "--who=Turnkeeper", "--why=An agent is at work")
# Tried in turn. Each holds for as long as `cat` has input, so none can outlive the harness.
_COMMANDS = (
    ("caffeinate", "-i", "cat"),
    (*_INHIBIT, "--what=idle:sleep", "cat"),
    (*_INHIBIT, "--what=idle", "cat"),
)
# Long enough to span the gap between two turns.
_LINGER_S = 5.0


class SleepInhibitor:
    """Runs the system's command that prevents sleep, for as long as anyone is in `held`."""

    def __init__(
        self, start_soon: Callable[[Callable[[], Awaitable[object]]], None], *, wanted: bool
    ) -> None:
        self._start_soon = start_soon
        self._commands = [each for each in _COMMANDS if wanted and shutil.which(each[0])]
        self._holders = 0
        self._scope: anyio.CancelScope | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holders += 1
        if self._commands and (self._scope is None or self._scope.cancel_called):
            self._scope = scope = anyio.CancelScope()
            self._start_soon(lambda: self._inhibit(scope))
        self._set_deadline(float("inf"))
        try:
            yield
        finally:
            self._holders -= 1
            if not self._holders:
                self._set_deadline(anyio.current_time() + _LINGER_S)

    def _set_deadline(self, when: float) -> None:
        if self._scope:
            self._scope.deadline = when

    async def _inhibit(self, scope: anyio.CancelScope) -> None:
        with scope:
            while self._commands:
                command = self._commands[0]
                with suppress(OSError):
                    # Without a terminal it can't ask for a password.
                    opening = anyio.open_process(
                        command, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
                    )
                    async with await opening as process:
                        await process.wait()
                # It ended by itself, so this system doesn't allow it.
                self._commands.remove(command)
