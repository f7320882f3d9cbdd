"""What a fault run tests, and the faults that each kind of deployment can suffer."""

import asyncio
import random
import signal
import sqlite3
from contextlib import closing
from itertools import cycle

from tests.support.cluster import Cluster
from tests.support.processes import Machine
from tests.support.wire import eventually


class OneServer:
    """One server on SQLite. `plant` names a bug to simulate, for the checker to find."""

    def __init__(self, folder, plant=None):
        self.machine, self.plant = Machine(folder), plant

    async def open(self):
        await self.machine.serve()

    async def inject_fault(self, history):
        loses = self.plant == "loss" and not history.events["server kills"]
        if loses:
            self._copy_database("data/turnkeeper.db", "earlier.db")
            acknowledged = len(history.actions)
            await eventually(lambda: len(history.actions) > acknowledged + 50)
        await self.machine.server.end(signal.SIGKILL)
        if loses:
            self._copy_database("earlier.db", "data/turnkeeper.db")
        await self.machine.serve()
        history.events["server kills"] += 1

    async def reconnect_admin(self):
        pass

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
        self._faults = cycle(
            [self._kill, self._freeze, self._crash_postgres, self._kill, self._kill]
        )

    async def open(self):
        await self.machine.serve_nodes(self._count)

    async def inject_fault(self, history):
        history.events[await next(self._faults)(self._rng.randrange(self._count))] += 1

    async def reconnect_admin(self):
        self.machine.admin = await self.machine.connect(self.machine.admin_token)

    async def _kill(self, number):
        await self.machine.nodes[number].end(signal.SIGKILL)
        await self.machine.start_node(number)
        return "node kills"

    async def _freeze(self, number):
        """Sometimes for long enough to be taken for dead."""
        process = self.machine.nodes[number].process
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(self._rng.uniform(1, 9))
        process.send_signal(signal.SIGCONT)
        return "node freezes"

    async def _crash_postgres(self, _):
        await asyncio.to_thread(self._postgres.stop)
        await asyncio.to_thread(self._postgres.start)
        return "PostgreSQL crashes"
