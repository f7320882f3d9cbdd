"""Runs work beside a block. Connecting uses this, since anyio takes a command 10 ms to load."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from turnkeeper_client.errors import ungrouped


@asynccontextmanager
async def alongside(*work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """The work ends with the block, and a failure of the work ends the block."""
    with ungrouped():
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
            try:
                yield
            finally:
                for task in tasks:
                    _cancel_until_done(task)


def _cancel_until_done(task: asyncio.Task[object]) -> None:
    """A single cancellation is lost if it meets another exception, such as a socket's closing."""
    if task.cancel():
        task.get_loop().call_soon(_cancel_until_done, task)
