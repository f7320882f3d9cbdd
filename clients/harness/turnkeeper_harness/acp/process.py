"""An agent's process under its keeper, as lines in and lines out."""

import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import ByteReceiveStream, Process

from turnkeeper_client.peer import Disconnected
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_harness.processes.pacing import Pacer
from turnkeeper_harness.processes.supervised import supervised
from turnkeeper_protocol.limits import KIB, MIB

LINE_BYTES = 64 * MIB
_STDERR_KEPT = 2 * KIB


class AgentProcess:
    """Reads and writes an agent's lines, and keeps the end of its stderr for error messages."""

    def __init__(self, process: Process, output: ByteReceiveStream, env: Mapping[str, str]) -> None:
        assert process.stdin
        self.env = env
        self.pacer = Pacer()
        self._process = process
        self._stdin = process.stdin
        self._stdout = output
        self._unfinished_line = b""
        self._stderr_tail = b""
        self._stderr_ended = anyio.Event()

    async def write_line(self, line: bytes) -> None:
        # An agent that can't be written to is about to end, and its reader says how.
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError, RuntimeError):
            await self._stdin.send(line + b"\n")

    async def read_lines(self) -> bytes:
        """One or more whole lines, each with its newline.

        Raises `Disconnected`, with what is known of the cause, when there will be no more.
        """
        pieces, size = [self._unfinished_line], len(self._unfinished_line)
        while size <= LINE_BYTES:
            chunk = await self._read()
            if end := chunk.rfind(b"\n") + 1:
                self._unfinished_line = chunk[end:]
                return b"".join([*pieces, chunk[:end]])
            pieces.append(chunk)
            size += len(chunk)
        raise Disconnected(f"wrote a line of over {LINE_BYTES // MIB} MiB")

    async def _read(self) -> bytes:
        try:
            return await self.pacer.receive(self._stdout)
        except (anyio.EndOfStream, OSError):
            with anyio.move_on_after(2):
                await self._process.wait()
                await self._stderr_ended.wait()
            raise Disconnected(
                _how_it_ended(self._process.returncode) + self.stderr_suffix
            ) from None

    @property
    def stderr_suffix(self) -> str:
        """The end of what the agent wrote to stderr, ready to append to a sentence."""
        text = self._stderr_tail.decode(errors="replace").strip()
        return f": {text}" if text else ""

    async def drain_stderr(self, stderr: ByteReceiveStream) -> None:
        pacer = Pacer()
        with suppress(OSError, anyio.EndOfStream):
            while chunk := await pacer.receive(stderr):
                self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_KEPT:]
        self._stderr_ended.set()


@asynccontextmanager
async def running(spec: AgentSpec, launcher: Launcher) -> AsyncIterator[AgentProcess]:
    """When the block ends, the agent and everything that it started have ended."""
    async with (
        supervised(launcher, spec.command, spec.env, interactive=True) as (process, output),
        anyio.create_task_group() as tasks,
    ):
        assert process.stderr
        agent = AgentProcess(process, output, launcher.environment)
        tasks.start_soon(agent.drain_stderr, process.stderr)
        yield agent
        tasks.cancel_scope.cancel()


def _how_it_ended(status: int | None) -> str:
    if status is None:
        return "closed its output"
    if status - 128 in set(signal.Signals):
        return f"was killed by {signal.Signals(status - 128).name}"
    return f"exited with status {status}"
