"""What connecting relies on in place of anyio, and that it doesn't load what it needn't."""

import asyncio
import subprocess
import sys
from contextlib import suppress

import pytest

from turnkeeper_client.background import alongside

CONNECT = """
import asyncio, sys
import turnkeeper_cli.commands.queue
from turnkeeper_client import connect

async def main():
    async with connect(*sys.argv[1:]) as client:
        await client.quotas()

asyncio.run(main())
print(*sys.modules)
"""


async def test_work_that_loses_a_cancellation_still_ends_with_the_block():
    steps = []

    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        steps.append("went on")
        await asyncio.Event().wait()

    async with asyncio.timeout(10), alongside(stubborn()):
        await asyncio.sleep(0)
    assert steps == ["went on"]


async def test_a_failure_of_the_work_ends_the_block_as_itself():
    async def failing():
        raise LookupError

    with pytest.raises(LookupError):
        async with alongside(failing()):
            await asyncio.Event().wait()


async def test_a_short_command_loads_neither_the_bot_nor_anyios_back_end(server):
    command = [sys.executable, "-c", CONNECT, server.url, server.admin_token]
    loaded = (await asyncio.to_thread(subprocess.check_output, command, text=True)).split()
    assert "turnkeeper_client.link" in loaded
    assert not {"turnkeeper_client.bot", "anyio._backends", "turnkeeper_server"} & {*loaded}
