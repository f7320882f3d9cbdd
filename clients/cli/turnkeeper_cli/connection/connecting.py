"""Connects a command to the server, and waits for one that is restarting."""

import math
import os
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import anyio

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_client import Client, Unreachable, connect

_PATIENCE_S = 30
_PAUSE_S = 0.2


def patience() -> float:
    """How many seconds a command waits for something that doesn't answer."""
    given = os.environ.get("TURNKEEPER_PATIENCE", "").strip()
    with suppress(ValueError):
        if 0 <= (seconds := float(given or _PATIENCE_S)) < math.inf:
            return seconds
    raise Failure(f"TURNKEEPER_PATIENCE is {given!r}, not a number of seconds", "", Exit.USAGE)


@asynccontextmanager
async def server(
    *, stays: bool, token_for: Callable[[str], str] = discovery.token_for
) -> AsyncIterator[Client]:
    """A client that `stays` outlasts any outage once it has connected."""
    seconds = patience()
    deadline, has_waited = time.monotonic() + seconds, False
    async with AsyncExitStack() as stack:
        while True:
            try:
                url = discovery.server_url()
                token, tls = token_for(url), discovery.tls_for(url)
                opening = connect(url, token, patience=None if stays else seconds, tls=tls)
                client = await stack.enter_async_context(opening)
                break
            except (discovery.Stopped, Unreachable) as error:
                is_distrusted = isinstance(error.__cause__, ssl.SSLCertVerificationError)
                if is_distrusted or time.monotonic() >= deadline:
                    raise
                if not has_waited:
                    terminal.note(f"Waiting up to {seconds:g} s for the server: {error}.")
                has_waited = True
                await anyio.sleep(_PAUSE_S)
        yield client
