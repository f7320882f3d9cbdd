"""Sets up a long-running process, and tells it when a signal asks it to stop."""

import ctypes
import gc
import resource
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio

from turnkeeper_cli import terminal
from turnkeeper_cli.hosting.json_log import log_as_json
from turnkeeper_client.errors import ungrouped
from turnkeeper_protocol.limits import MIB

_OPEN_FILES = 32_768
# The options of glibc's `mallopt`.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

Signalled = Callable[[], Awaitable[int]]
"""Waits for the next SIGINT or SIGTERM, and returns which it was."""


def start_logging(json_logs: bool) -> None:
    if json_logs:
        log_as_json()
    else:
        terminal.log_to_stderr("%(asctime)s %(levelname)s %(message)s")


def run_until_signalled(work: Callable[[Signalled], Awaitable[None]], json_logs: bool) -> None:
    start_logging(json_logs)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))

    # A query needs the GIL after each row, and by default would wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    _return_large_buffers_to_the_system()
    gc.freeze()  # What is imported never dies, so no collection need look at it.
    # A commit's objects all die together, so collecting in the middle of one would find nothing.
    gc.set_threshold(5000)

    async def main() -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            await work(signals.__anext__)

    with ungrouped():
        anyio.run(main, backend_options={"use_uvloop": True})


def _return_large_buffers_to_the_system() -> None:
    """glibc would keep them in its heap, where growing frames leave holes of hundreds of MiB."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 4 * MIB)
        mallopt(_M_TRIM_THRESHOLD, 32 * MIB)
