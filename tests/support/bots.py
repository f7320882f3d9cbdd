"""Runs a bot beside a test."""

import asyncio
from contextlib import asynccontextmanager, suppress


@asynccontextmanager
async def serving_turns(bot, url, token):
    """Run a bot in this process. Yields its task, once it has registered."""
    ready = asyncio.Event()
    task = asyncio.create_task(bot.serve(url, token, ready.set))
    await ready.wait()
    try:
        yield task
    finally:
        if task.cancel():
            with suppress(asyncio.CancelledError):
                await task
