"""Restarts the server under test with the command that the kit was given."""

from contextlib import suppress
from subprocess import DEVNULL, STDOUT
from tempfile import TemporaryFile

import anyio
from websockets.exceptions import WebSocketException

from turnkeeper_conformance.patterns import Mismatch, brief
from turnkeeper_conformance.player import Player, bearer
from turnkeeper_conformance.target import Target
from turnkeeper_conformance.transcript import Transcript

_POLL_S = 0.1


async def restart(command: str, target: Target, transcript: Transcript) -> None:
    """Returns once the old server has gone and the new one answers."""
    witness = await Player.open("admin", target, bearer(target.token), transcript)
    # A pipe would stay open for as long as the server that the command leaves running.
    with TemporaryFile() as output:
        ended = await anyio.run_process(
            command, stdin=DEVNULL, stdout=output, stderr=STDOUT, check=False
        )
        if ended.returncode:
            output.seek(0)
            said = brief(output.read().decode(errors="replace"))
            raise Mismatch(f"the command exited with {ended.returncode}, and printed {said}")
    with anyio.move_on_after(target.timeout) as waiting:
        await witness.socket.wait_closed()
    if waiting.cancelled_caught:
        witness.socket.transport.abort()
        raise Mismatch("a socket outlived the command, so the server wasn't restarted")
    while not await _answers(target, transcript):
        await anyio.sleep(_POLL_S)


async def _answers(target: Target, transcript: Transcript) -> bool:
    with suppress(OSError, WebSocketException):
        admin = await Player.open("admin", target, bearer(target.token), transcript)
        async with admin.socket:
            return "result" in await admin.call("hello", {})
    return False
