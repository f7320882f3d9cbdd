"""A TCP proxy that drops connections on demand."""

import asyncio
from contextlib import suppress


class Proxy:
    """Stands between a client and the server, to cut the line at a chosen moment."""

    def __init__(self, server_port):
        self._server_port = server_port
        self._writers = set()
        self.refusing = False
        self.swallow = None
        self.cuts = 0

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"ws://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}/rpc"
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        self.cut()

    def cut(self):
        self.cuts += 1
        while self._writers:
            self._writers.pop().transport.abort()

    def cut_instead_of(self, marker):
        """Lose the next data from the server that holds these bytes, and the connection with it."""
        self.swallow = marker

    async def _relay(self, from_client, to_client):
        with suppress(OSError):
            if not self.refusing:
                from_server, to_server = await asyncio.open_connection(
                    "127.0.0.1", self._server_port
                )
                self._writers |= {to_client, to_server}
                await asyncio.gather(
                    self._copy(from_client, to_server, False),
                    self._copy(from_server, to_client, True),
                )
        to_client.close()

    async def _copy(self, source, target, may_swallow):
        while (data := await source.read(65536)) and not target.is_closing():
            if may_swallow and self.swallow and self.swallow in data:
                self.swallow = None
                self.cut()
                return
            target.write(data)
            await target.drain()
        target.close()
