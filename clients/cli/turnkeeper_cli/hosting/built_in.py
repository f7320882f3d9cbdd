"""The server's side of its built-in harness, which runs in a process of its own."""

import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio

from turnkeeper_cli.failures import Failure
from turnkeeper_cli.hosting import harness_process
from turnkeeper_cli.hosting.harness_messages import READY, STOP, Address, Description, Setup

logger = logging.getLogger(__name__)

_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 30.0
# A process that has run this long starts the pauses from the first again.
_STEADY_AFTER_S = 60
# Longer than the harness waits for its agents to end.
_STOPS_WITHIN_S = 15


class BuiltInHarness:
    """Keeps one harness process running. Make it before this process has any thread.

    The process gets ready while the server is imported, and acts only once it is told to `serve`.
    """

    def __init__(self, setup: Setup) -> None:
        self.restarts = True
        self._setup = setup
        # A fork saves importing everything again. macOS's own libraries don't survive one.
        self._process = _Process(setup, forked=sys.platform == "linux")

    def description(self) -> Description:
        """Wait until the harness is built. This raises what is wrong with its configuration."""
        try:
            description: Description = self._process.receive()
        except EOFError:
            raise Failure(f"the built-in harness {self._process.end()} as it started") from None
        return description

    async def serve(self, address: Address, on_ready: Callable[[], None]) -> None:
        """Call `on_ready` once. Return only if the process ends after `restarts` was cleared."""
        pause, was_ready = _FIRST_PAUSE_S, False
        while True:
            started = anyio.current_time()
            try:
                self._process.send(address)
                while True:
                    if await self._process.next_message() == READY:
                        if was_ready:
                            logger.warning("The built-in harness is running again.")
                        else:
                            on_ready()
                        was_ready = True
            except EOFError:
                how = self._process.end()
            finally:
                await self._process.stop()
            if not self.restarts:
                logger.error("The built-in harness %s.", how)
                return
            if anyio.current_time() - started > _STEADY_AFTER_S:
                pause = _FIRST_PAUSE_S
            logger.error("The built-in harness %s. It starts again in %g s.", how, pause)
            pause = await self._restart(pause)

    def close(self) -> None:
        self._process.end()

    async def _restart(self, pause: float) -> float:
        """Return the pause for the next time."""
        while True:
            await anyio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_S)
            try:
                self._process = _Process(self._setup, forked=False)
            except OSError as error:
                logger.error(
                    "The built-in harness can't start: %s. Next try in %g s.", error, pause
                )
            else:
                return pause


class _Process:
    """One process of the harness, with our ends of its channel and its lifeline."""

    def __init__(self, setup: Setup, *, forked: bool) -> None:
        self._ending: str | None = None
        self._channel, channel = multiprocessing.Pipe()
        lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        with channel, lifeline:
            self._pid = os.fork() if forked else _spawn(channel.fileno(), lifeline.fileno())
            if self._pid == 0:
                self._close_our_ends()
                harness_process.main(channel, lifeline.fileno())
        self.send(setup)

    def send(self, message: object) -> None:
        # If it has ended, the next `receive` says so.
        with suppress(ConnectionError):
            self._channel.send(message)

    def receive(self) -> Any:
        """Raises `EOFError` once the process has ended."""
        try:
            message = self._channel.recv()
        except ConnectionError:
            raise EOFError from None
        if isinstance(message, Failure):
            raise message
        return message

    async def next_message(self) -> object:
        await anyio.wait_readable(self._channel.fileno())
        # The event loop has made it non-blocking, and a message may come in two parts.
        os.set_blocking(self._channel.fileno(), True)
        return self.receive()

    async def stop(self) -> None:
        """Let it end its agents and checks first."""
        if self._ending is None:
            self.send(STOP)
            with anyio.move_on_after(_STOPS_WITHIN_S, shield=True), suppress(EOFError, Failure):
                while True:
                    await self.next_message()
            self.end()

    def end(self) -> str:
        """Kill it if it still runs, and say how it ended."""
        if self._ending is None:
            os.kill(self._pid, signal.SIGKILL)
            code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            self._ending = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
            self._close_our_ends()
        return self._ending

    def _close_our_ends(self) -> None:
        self._channel.close()
        self._lifeline.close()


def _spawn(*descriptors: int) -> int:
    for each in descriptors:
        os.set_inheritable(each, True)
    # -P keeps the working folder off the import path.
    command = [sys.executable, "-P", "-m", harness_process.__name__, *map(str, descriptors)]
    return os.posix_spawn(sys.executable, command, os.environ)
