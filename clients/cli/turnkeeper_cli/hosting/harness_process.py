"""The process of the built-in harness. `built_in.py` starts it, and is the other end of its pipes.

    python -m turnkeeper_cli.hosting.harness_process CHANNEL_FD LIFELINE_FD

The channel carries `harness_messages`. Nothing is sent on the lifeline, which closes however the
server ends.
"""

import logging
import os
import resource
import sys
import threading
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import NoReturn

import anyio
from setproctitle import setproctitle

from turnkeeper_cli.failures import Failure, as_failure
from turnkeeper_cli.hosting import harness_setup, lifetime
from turnkeeper_cli.hosting.harness_messages import READY, Address, Description, Setup
from turnkeeper_cli.hosting.secrets import secrets_of

logger = logging.getLogger(__name__)


def main(channel: Connection, lifeline: int) -> NoReturn:
    status = 1
    try:
        # Out of reach of the terminal's Ctrl-C, since the server says when to stop.
        os.setsid()
        for descriptor in (channel.fileno(), lifeline):
            os.set_inheritable(descriptor, False)
        threading.Thread(target=_end_with_the_server, args=[lifeline], daemon=True).start()
        with suppress(EOFError, BrokenPipeError, ConnectionResetError):
            _run(channel)
        status = 0
    except Exception as error:
        if failure := as_failure(error):
            channel.send(failure)
        else:
            logger.exception("the built-in harness failed")
    finally:
        # A forked process must never return into the server's code.
        os._exit(status)


def _end_with_the_server(lifeline: int) -> NoReturn:
    """At once, since the next server may be starting. The keepers end the agents and checks."""
    os.read(lifeline, 1)
    os._exit(1)


def _run(channel: Connection) -> None:
    setup: Setup = channel.recv()
    lifetime.start_logging(setup.json_logs)
    resource.setrlimit(resource.RLIMIT_NOFILE, setup.file_limit)
    secrets = secrets_of(setup.secret_paths, setup.secret_texts)
    setproctitle("turnkeeper: built-in harness")
    file = setup.data / harness_setup.CONFIG_NAME
    harness = harness_setup.build(setup.config, file, secrets, built_in=True)
    if harness.workspaces.scratch.is_relative_to(setup.data):
        message = f"agents would work in {harness.workspaces.scratch}, inside the data folder"
        raise Failure(message, f"Set `scratch` in {file.name} to a folder outside it.")
    sandbox = harness_setup.describe_sandbox(setup.config, harness)
    channel.send(Description(harness_setup.describe_agents(harness), sandbox))
    address: Address = channel.recv()

    async def serve(_: lifetime.Signalled) -> None:
        """Signals are ignored, so that turns get their grace when both processes are sent one."""
        server, on_ready = address.server, partial(channel.send, READY)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(harness.serve, server.url, address.token, on_ready, server.tls)
            await anyio.wait_readable(channel.fileno())
            tasks.cancel_scope.cancel()

    lifetime.run_until_signalled(serve, setup.json_logs)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])), int(sys.argv[2]))
