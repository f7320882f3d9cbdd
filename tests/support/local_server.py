"""A server in the test's own process."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.clock import ManualClock
from tests.support.wire import HarnessOnWire, Wire, eventually
from turnkeeper_server.app.server import serving
from turnkeeper_server.app.settings import Settings
from turnkeeper_server.features.operations import transfer


class Connections:
    """Opens sockets to a server that has a `url` and an `admin`, and closes them all."""

    def __init__(self):
        self.tokens = {}
        self._wires = []

    async def connect(self, token=None, kind=Wire, url=None, **options):
        self._wires.append(wire := await kind.open(url or self.url, token, **options))
        return wire

    async def token(self, name, role="user", **params):
        if name not in self.tokens:
            created = await self.admin.call("token.create", name=name, role=role, **params)
            self.tokens[name] = created["token"]
        return self.tokens[name]

    async def sign_in(self, name, role="user", **params):
        return await self.connect(await self.token(name, role, **params))

    async def harness(self, name="bench", **offer):
        wire = await self.connect(await self.token(name, "harness"), HarnessOnWire)
        await wire.register(**offer)
        return wire

    async def close_sockets(self):
        while self._wires:
            await self._wires.pop().close()


class LocalServer(Connections):
    """A real server on a real socket and database, with a manual clock and name resolution."""

    def __init__(self, data, **settings):
        super().__init__()
        self.data = data
        self.clock = ManualClock()
        self.port = 0
        self.settings = {"timezone": "UTC", "webhook_allowed_hosts": ("127.0.0.1", "hooks.test")}
        self.settings |= settings
        self.addresses = {"hooks.test": ["127.0.0.1"]}
        self._task = None

    async def _resolve(self, host):
        if host not in self.addresses:
            raise OSError(f"no such host: {host}")
        return self.addresses[host]

    async def start(self, **settings):
        started = asyncio.get_running_loop().create_future()
        self._stop = asyncio.Event()

        async def serve():
            chosen = Settings(self.data, "127.0.0.1", self.port, **self.settings | settings)
            async with serving(chosen, self.clock, self._resolve) as running:
                started.set_result(running)
                await self._stop.wait()

        task = asyncio.create_task(serve())
        await asyncio.wait([task, started], return_when=asyncio.FIRST_COMPLETED)
        if task.done():
            task.result()
        self._task, self.running = task, started.result()
        self.url = self.running.url
        self.port = int(self.url.rpartition(":")[2].removesuffix("/rpc"))
        if (token_file := self.data / "admin.token").exists():
            self.admin_token = token_file.read_text().strip()
        self.admin = await self.connect(self.admin_token)

    async def stop(self):
        if task := self._task:
            self._task = None
            self._stop.set()
            await task
        await self.close_sockets()
        self.clock.alarms.clear()

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    async def built_in_harness(self, **offer):
        wire = await self.connect(self.running.built_in_token, HarnessOnWire)
        await wire.register(**offer)
        return wire

    async def rows(self, statement):
        """From a copy, so that it works on either database."""
        with tempfile.TemporaryDirectory() as folder:
            source = self.settings.get("database_url") or self.data / "turnkeeper.db"
            await transfer.copy(source, copy := Path(folder, "copy.db"))
            with closing(sqlite3.connect(copy)) as db:
                return db.execute(statement).fetchall()

    async def until_empty(self, *tables):
        async def is_empty():
            return not await self.rows(" UNION ".join(f"SELECT 1 FROM {each}" for each in tables))

        await eventually(is_empty)

    def database(self):
        return closing(sqlite3.connect(self.data / "turnkeeper.db", isolation_level=None))
