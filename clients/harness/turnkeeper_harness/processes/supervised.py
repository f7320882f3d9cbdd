"""Starts a command under a keeper, so that nothing that it starts can outlive us."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE

import anyio
from anyio.abc import ByteReceiveStream, Process

from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes import keeper
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.processes.pacing import Pacer
from turnkeeper_harness.sandbox.blocked import blocked_write
from turnkeeper_harness.sandbox.probe import system_program
from turnkeeper_protocol.harness import JobResult
from turnkeeper_protocol.jobs import CANNOT_RUN
from turnkeeper_protocol.limits import KIB

INSIDE_AGENT = "TURNKEEPER_AGENT"
"""Set for agents, so that the `turnkeeper` command doesn't lend them the admin token."""

_EXIT_WAIT_S = 8
_OUTPUT_KEPT = 16 * KIB


class Output(ByteReceiveStream):
    """A command's output, on a pipe of ours that a sandbox's own process holds no copy of."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor

    async def receive(self, max_bytes: int = 64 * KIB) -> bytes:
        await anyio.wait_readable(self._descriptor)
        if data := os.read(self._descriptor, max_bytes):
            return data
        raise anyio.EndOfStream

    async def aclose(self) -> None:
        anyio.notify_closing(self._descriptor)
        os.close(self._descriptor)


@asynccontextmanager
async def supervised(
    launcher: Launcher, command: Sequence[str], env: Mapping[str, str], *, interactive: bool
) -> AsyncIterator[tuple[Process, Output]]:
    """When the block ends, so has the whole process tree.

    Unless it is `interactive`, the command has no stdin, and its stderr goes to its output.
    """
    (keepers_end, our_end), (reading, writing) = os.pipe(), os.pipe()
    folder, output = launcher.folder, Output(reading)
    own = json.dumps({"PWD": str(folder), **env, INSIDE_AGENT: "1"})
    numbers = map(str, (keepers_end, writing, launcher.file_limit))
    program = [sys.executable, "-P", keeper.__file__, *numbers]
    async with AsyncExitStack() as stack:
        stack.push_async_callback(output.aclose)
        lifeline = stack.enter_context(os.fdopen(our_end, "wb"))
        try:
            with anyio.CancelScope(shield=True):
                sandbox = await anyio.to_thread.run_sync(launcher.prefix)
                process = await anyio.open_process(
                    [*sandbox, *program, *command],
                    stdin=PIPE if interactive else DEVNULL,
                    stdout=DEVNULL,
                    stderr=PIPE if interactive else writing,
                    cwd=folder,
                    env=launcher.environment | {keeper.EXTRA_ENV: own},
                    pass_fds=[keepers_end, writing],
                    # Out of reach of a signal to our group, which would leave nobody to clean up.
                    start_new_session=True,
                )
        except OSError as error:
            raise LaunchError(f"can't start {command[0]} in {folder}: {error.strerror}") from error
        finally:
            os.close(keepers_end)
            os.close(writing)
        # If only the outermost process is killed, the keeper inside must hear of it.
        exit_watch = asyncio.ensure_future(process.wait())
        exit_watch.add_done_callback(lambda _: lifeline.close())
        try:
            yield process, output
        finally:
            exit_watch.cancel()
            lifeline.close()
            with anyio.move_on_after(_EXIT_WAIT_S, shield=True):
                await process.aclose()


async def run_to_the_end(
    launcher: Launcher,
    command: Sequence[str],
    env: Mapping[str, str] | None = None,
    bytes_kept: int = _OUTPUT_KEPT,
) -> JobResult:
    """Return its exit code, and the end of what it printed."""
    tail, cut, pacer = bytearray(), False, Pacer()
    async with supervised(launcher, command, env or {}, interactive=False) as (process, output):
        with suppress(anyio.EndOfStream):
            while chunk := await pacer.receive(output):
                tail += chunk
                cut |= len(tail) > bytes_kept
                del tail[:-bytes_kept]
        exit_code = await process.wait()
    path = launcher.environment.get("PATH", "") if exit_code in CANNOT_RUN else None
    return JobResult(exit_code, "[…]" * cut + tail.decode(errors="replace"), search_path=path)


async def run_in_bash(
    launcher: Launcher, script: str, env: Mapping[str, str] | None = None
) -> JobResult:
    """Not in `sh`, which would read `&>` as something else and pass a check that had failed."""
    if not (bash := system_program("bash")):
        raise LaunchError("checks, `setup` and `publish` run in bash, which isn't installed")
    result = await run_to_the_end(launcher, [bash, "-c", "--", script], env)
    if launcher.limits and (notice := blocked_write(result.output)):
        result.output = f"{result.output.rstrip()}\n{notice}\n"
    return result
