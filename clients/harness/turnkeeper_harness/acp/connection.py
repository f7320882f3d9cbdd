"""ACP version 1 over an agent's standard streams."""

import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import NoReturn

import anyio
import msgspec
from msgspec import Raw

from turnkeeper_client.peer import Disconnected, Peer
from turnkeeper_harness.acp.abridging import LONGEST_MESSAGE, abridged
from turnkeeper_harness.acp.agent_errors import error_from
from turnkeeper_harness.acp.decoding import Decoder
from turnkeeper_harness.acp.framing import lines_with_messages
from turnkeeper_harness.acp.process import AgentProcess
from turnkeeper_protocol import RELEASE, jsonrpc
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.wire import JsonObject

logger = logging.getLogger(__name__)

ACP_VERSION = 1

# Repairing a line of this many bytes takes a few milliseconds at worst.
_REPAIRED_IN_PLACE = 512
# A message also costs the server, whose commits all sessions share, so it is charged this more.
_SERVER_S, _SERVER_S_A_BYTE = 0.0001, 0.05 / MIB
_INITIALIZE = {
    "protocolVersion": ACP_VERSION,
    "clientInfo": {"name": "turnkeeper", "version": RELEASE},
    "clientCapabilities": {"elicitation": {"form": {}, "url": {}}},
}
_decode_object = msgspec.json.Decoder(JsonObject | None).decode


class AcpConnection:
    """JSON-RPC with one agent process.

    `handlers` get the agent's requests and notifications, one at a time and in order.
    """

    def __init__(self, process: AgentProcess) -> None:
        self.process = process
        self.decoder = Decoder()
        self.peer = Peer(process.write_line)
        self.handlers: dict[str, Callable[[Raw, JsonObject], Awaitable[None]]] = {}

    async def call(self, method: str, params: JsonObject, id: str | None = None) -> JsonObject:
        return _object_in(await self.peer.call(method, params, id))

    async def initialize(self) -> JsonObject:
        return await self.call("initialize", _INITIALIZE)

    async def listen(self) -> None:
        """Read until the agent ends, then fail the calls that it left unanswered."""
        why = "was shut down"
        try:
            await self._read_forever()
        except Disconnected as ending:
            why = str(ending)
        finally:
            self.peer.end(why)

    async def _read_forever(self) -> NoReturn:
        while True:
            for line in lines_with_messages(await self.process.read_lines()):
                started = time.process_time()
                for message in await self._messages_in(line):
                    await self._take(message)
                    for_the_server = _SERVER_S + len(message) * _SERVER_S_A_BYTE
                    await self.process.pacer.charge(time.process_time() - started + for_the_server)
                    started = time.process_time()
                await self.process.pacer.charge(time.process_time() - started)

    async def _messages_in(self, line: bytes) -> Iterable[bytes]:
        """The more work a line may be, the further from the event loop it is done."""
        if len(line) > LONGEST_MESSAGE:
            return lines_with_messages(await abridged(line, self.process.env))
        if not self.decoder.awaits_more and _is_clean(line):
            return [line]
        if len(line) <= _REPAIRED_IN_PLACE:
            return self.decoder.messages_in(line)
        return await anyio.to_thread.run_sync(list, self.decoder.messages_in(line))

    async def _take(self, line: bytes) -> None:
        try:
            message = self.peer.receive(_with_standard_error(line))
        except (ValueError, msgspec.DecodeError, RecursionError):
            logger.debug("an agent printed something other than ACP: %r", line[:200])
            return
        if message and (handler := self.handlers.get(str(message.method))):
            await handler(message.id.copy(), _object_in(message.params))
        elif message:
            await self.peer.decline(message)


def _is_clean(line: bytes) -> bool:
    try:
        msgspec.json.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    return True


def _with_standard_error(line: bytes) -> bytes:
    if b'"error"' not in line:
        return line
    message = jsonrpc.decode_envelope(line)
    if not (message.id and message.error) or message.error == jsonrpc.NULL:
        return line
    return jsonrpc.response(message.id, error_from(msgspec.json.decode(message.error)))


def _object_in(raw: Raw) -> JsonObject:
    try:
        return _decode_object(raw) or {}
    except (msgspec.DecodeError, RecursionError):
        return {}
