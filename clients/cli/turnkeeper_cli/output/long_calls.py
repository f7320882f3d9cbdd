"""What is said about a call that moves files, if it is interrupted or refused."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Failure
from turnkeeper_client import Reason, RpcError


@contextmanager
def explained(what: str, where_to_look: str, way_out: str = "") -> Iterator[None]:
    """`way_out` is the advice after a conflict or a failed check."""
    try:
        yield
    except asyncio.CancelledError:
        terminal.note(f"{what} goes on without you. `{where_to_look}` shows how it ends.", "yellow")
        raise
    except RpcError as error:
        data = error.data or {}
        details = [f"  {terminal.literal(path)}" for path in data.get("paths", ())]
        if output := data.get("output", "").strip("\n"):
            details.append(f"It printed:\n{output}")
        if error.reason in (Reason.CONFLICT, Reason.CHECK_FAILED):
            details.append(way_out)
        if not details:
            raise
        raise Failure(error.message, "\n".join(details)) from None
