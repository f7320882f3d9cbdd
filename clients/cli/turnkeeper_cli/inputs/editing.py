"""Hands the terminal to the person's editor."""

import logging
from collections.abc import Callable
from typing import TypeVar

import anyio

T = TypeVar("T")


async def while_connected(edit: Callable[[], T]) -> T:
    """On a thread, so that the connection stays alive meanwhile."""
    # Word of a reconnection would be printed across the editor's screen.
    logging.disable(logging.WARNING)
    try:
        return await anyio.to_thread.run_sync(edit)
    finally:
        logging.disable(logging.NOTSET)
