"""ACP version 1 over an agent's standard streams."""

import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn

import msgspec
from msgspec import Raw

from turnkeeper_client.peer import Disconnected, Peer
from turnkeeper_harness.process import AgentProcess
from turnkeeper_protocol import RELEASE
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.wire import JsonObject, dig

logger = logging.getLogger(__name__)

ACP_VERSION = 1
AUTH_REQUIRED = -32000

_INITIALIZE = {
    "protocolVersion": ACP_VERSION,
    "clientInfo": {"name": "turnkeeper", "version": RELEASE},
    "clientCapabilities": {"elicitation": {"form": {}, "url": {}}},
}
_decode_object = msgspec.json.Decoder(JsonObject | None).decode


def explain(error: RpcError) -> str:
    """Agents often say only "Internal error", and keep the cause in `data`."""
    detail = dig(error.data, "details") or dig(error.data, "message") or error.data
    return (
        f"{error.message}: {detail}"
        if detail and str(detail) not in error.message
        else error.message
    )


class Acp:
    """`handlers` get the agent's requests and notifications, one at a time and in order."""

    def __init__(self, process: AgentProcess) -> None:
        self.process = process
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
            if message := self._parse(await self.process.read_line()):
                if handler := self.handlers.get(str(message.method)):
                    await handler(message.id.copy(), _object_in(message.params))
                else:
                    await self.peer.decline(message)

    def _parse(self, line: bytes) -> Envelope | None:
        try:
            return self.peer.receive_leniently(line)
        except (ValueError, msgspec.DecodeError, RecursionError):
            logger.debug("an agent printed something other than ACP: %r", line[:200])
            return None


def _object_in(raw: Raw) -> JsonObject:
    try:
        return _decode_object(raw) or {}
    except (msgspec.DecodeError, RecursionError):
        return {}
