"""What a fault run tests, and the faults that each kind of deployment can suffer."""

import asyncio
import random
import signal
import sqlite3
import tempfile
from contextlib import closing
from itertools import cycle
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.postgres import USER
from tests.support.processes import TURNKEEPER, Machine
from tests.support.wire import eventually
from tests.torture.small_disk import SmallDisk


async def _nothing():
    pass


class OneServer:
    """One server on SQLite. `plant` names a bug to simulate, for the checker to find."""

    def __init__(self, folder, plant=None):
        self.machine, self.plant = Machine(folder), plant
        self._serving = {}
        # A writer outlives its server by a moment, and a server ends when its writer has.
        self._victims = cycle([["server"], ["server", "writer"], ["server"], ["writer"]])

    async def use_small_disk(self, stack):
        """For the whole data folder."""
        self.disk = disk = await stack.enter_async_context(SmallDisk(self.machine.data))
        self.machine.data = disk.from_outside
        # The later `--data` counts.
        self._serving = {
            "launcher": (*disk.launcher, TURNKEEPER),
            "options": ("--data", disk.folder),
        }

    async def open(self):
        await self.machine.serve(**self._serving)

    async def inject_fault(self, history):
        if self.plant == "loss" and not history.events["server kills"]:
            await self._lose_acknowledged_actions(history)
        else:
            await self.kill_and_restart(history)

    async def kill_and_restart(self, history, meanwhile=_nothing):
        server = self.machine.server
        writer = server.writer
        for process in next(self._victims):
            (writer if process == "writer" else server.process).kill()
        await server.exit_code()
        await meanwhile()
        await self.open()
        history.events["server kills"] += 1

    async def _lose_acknowledged_actions(self, history):
        async def put_back():
            self._copy_database("earlier.db", "data/turnkeeper.db")

        self._copy_database("data/turnkeeper.db", "earlier.db")
        acknowledged = len(history.actions)
        await eventually(lambda: len(history.actions) > acknowledged + 50)
        await self.kill_and_restart(history, put_back)

    def _copy_database(self, *names):
        source, target = (sqlite3.connect(self.machine.root / name) for name in names)
        with closing(source), closing(target):
            source.backup(target)


class Nodes:
    """Several nodes on PostgreSQL, behind nginx."""

    plant = None

    def __init__(self, folder, postgres, count, seed):
        self.machine = Cluster(folder, postgres.new_database())
        self._postgres, self._count, self._rng = postgres, count, random.Random(seed)
        kill = self.kill_and_restart
        self._faults = cycle([kill, self._freeze, self._crash_postgres, kill, kill])

    async def use_small_disk(self, stack):
        """For the tables and indexes. PostgreSQL stops if its write-ahead log has no room."""
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="turnkeeper-tables-")))
        folder.chmod(0o755)
        self.disk = await stack.enter_async_context(SmallDisk(folder, USER))
        url, name = self._postgres.url("postgres"), self.machine.database.rpartition("/")[2]
        self._postgres.sql(url, f"CREATE TABLESPACE {name} LOCATION '{self.disk.from_outside}'")
        self._postgres.sql(url, f"ALTER DATABASE {name} SET TABLESPACE {name}")
        # Other tests go on with this PostgreSQL, which mustn't miss the disk.
        stack.callback(self._postgres.sql, url, "CHECKPOINT")
        stack.callback(self._postgres.sql, url, f"DROP TABLESPACE {name}")
        stack.callback(self._postgres.drop_database, self.machine.database)

    async def open(self):
        await self.machine.serve_nodes(self._count)

    async def inject_fault(self, history):
        await next(self._faults)(history)

    async def kill_and_restart(self, history, meanwhile=_nothing):
        number = self._rng.randrange(self._count)
        await self.machine.nodes[number].end(signal.SIGKILL)
        await meanwhile()
        await self.machine.start_node(number)
        history.events["server kills"] += 1

    async def _freeze(self, history):
        """Sometimes for long enough to be taken for dead."""
        process = self.machine.nodes[self._rng.randrange(self._count)].process
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(self._rng.uniform(1, 9))
        process.send_signal(signal.SIGCONT)
        history.events["node freezes"] += 1

    async def _crash_postgres(self, history):
        await asyncio.to_thread(self._postgres.stop)
        await asyncio.to_thread(self._postgres.start)
        history.events["PostgreSQL crashes"] += 1
