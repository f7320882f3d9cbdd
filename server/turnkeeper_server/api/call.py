"""One call as its handler sees it, and results that come later."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.engine.pacing import Lane
from turnkeeper_server.engine.transaction import Transaction

T = TypeVar("T")

Later = asyncio.Future
"""A result that isn't there yet. Other calls go on while it is awaited."""


@dataclass(frozen=True, slots=True)
class InPieces:
    """A result that is JSON already, and so large that joining it would hold up the event loop."""

    pieces: list[bytes]


@dataclass(slots=True)
class Call:
    """`id` is the UUID that the call goes by, if it has one."""

    remote: Remote
    caller: Identity
    id: str | None
    # What the method's `prepare` returned.
    prepared: Any = None
    # What the method's `AccessCheck` returned.
    subject: Any = None
    lane: Lane | None = None

    async def pace(self) -> None:
        """A long read calls this between its pieces, so that other calls get in."""
        assert self.lane, "only for methods that read"
        await self.lane.pace()

    @property
    def action_id(self) -> str:
        assert self.id, "only for methods that make an action"
        return self.id


def result_after_commit(tx: Transaction, work: Callable[[], Awaitable[T]]) -> Later[T]:
    """A call's result that takes I/O. The work starts after the commit, and holds up nobody."""
    later: Later[T] = asyncio.get_running_loop().create_future()

    def pass_on(done: asyncio.Future[T]) -> None:
        if later.done() or done.cancelled():
            return  # The caller has gone, or the server is stopping.
        if error := done.exception():
            later.set_exception(error)
        else:
            later.set_result(done.result())

    tx.after_commit(lambda: asyncio.ensure_future(work()).add_done_callback(pass_on))
    return later
