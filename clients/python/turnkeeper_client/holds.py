"""Keeps a waiting entry from being sent for as long as someone edits it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio

from turnkeeper_client.errors import ungrouped
from turnkeeper_client.link import Link
from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.wire import ActionParams

# The server keeps a hold for twice as long, and only while its connection lasts.
RENEWAL_S = 60.0
_RELEASE_S = 5


@asynccontextmanager
async def held(link: Link, entry: ActionParams) -> AsyncIterator[None]:
    connection_changed = asyncio.Event()

    async def renew() -> None:
        # If the entry has gone, or the server, the holder's own next call says so.
        with suppress(RpcError, ConnectionError):
            while True:
                with anyio.move_on_after(RENEWAL_S):
                    await connection_changed.wait()
                connection_changed.clear()
                await link.call(methods.QUEUE_HOLD, entry)

    await link.call(methods.QUEUE_HOLD, entry)
    link.observers.add(connection_changed.set)
    try:
        with ungrouped():
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(renew)
                yield
                tasks.cancel_scope.cancel()
    finally:
        link.observers.remove(connection_changed.set)
        if link.peer:
            with anyio.move_on_after(_RELEASE_S, shield=True), suppress(RpcError, ConnectionError):
                await link.call(methods.QUEUE_RELEASE, entry)
