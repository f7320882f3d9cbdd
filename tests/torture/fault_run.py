"""Runs the load and the faults in batches. Each batch settles, is checked, and is then deleted.

So memory holds one batch's history, however long the run is. The seed fixes what each actor
chooses, but not how the processes interleave.
"""

import asyncio
import logging
import random
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import count

from tests.support.proxy import Proxy
from tests.support.wire import eventually
from tests.torture.faults import Faults
from tests.torture.git_load import HARNESS, GitLoad
from tests.torture.history import History
from tests.torture.plan import BATCH_ACTIONS
from tests.torture.queue_load import QueueLoad
from tests.torture.recorders import Recorders
from tests.torture.report import Report
from tests.torture.task_load import TaskLoad
from turnkeeper_client import connect

CLIENTS, CALLS_IN_FLIGHT, RECORDERS = 4, 6, ("h0", "h1")


class FaultRun:
    """Keeps clients busy and injects faults until the plan is done. `report` has the outcome."""

    def __init__(self, deployment, seed, plan, batch_actions=BATCH_ACTIONS):
        self._deployment, self._machine = deployment, deployment.machine
        self._seed, self._plan, self._batch_actions = seed, plan, batch_actions
        self._task_numbers = count()
        self.report = Report(plan)

    async def run(self, seconds, after_a_batch=lambda: None):
        """It ends early with a batch that has a violation."""
        logging.getLogger("turnkeeper_client").setLevel(logging.ERROR)
        async with asyncio.timeout(seconds), AsyncExitStack() as stack:
            await self._set_up(stack)
            for number, plan in enumerate(self._plan.batches(self._batch_actions)):
                await self._run_batch(number, plan)
                after_a_batch()
                if self.report.violations:
                    break
        return self.report

    def _rng(self, *names):
        return random.Random("/".join(map(str, (self._seed, *names))))

    async def _set_up(self, stack):
        machine, proxies = self._machine, []

        async def url_that_gets_cut():
            proxies.append(await stack.enter_async_context(Proxy(machine.port)))
            return proxies[-1].url

        async def new_client():
            connecting = connect(await url_that_gets_cut(), machine.admin_token)
            return await stack.enter_async_context(connecting)

        if self._plan.full_disks:
            await self._deployment.use_small_disk(stack)
        stack.push_async_callback(machine.shut_down)
        await self._deployment.open()
        await machine.admin.call("config.set", maxConcurrent=16)
        urls = {name: await url_that_gets_cut() for name in RECORDERS}
        self._recorders = Recorders(machine, urls, self._seed, self._deployment.plant)
        for name in RECORDERS:
            await self._recorders.start(name)
        self._git = None
        if self._plan.undos or self._plan.landing_pairs:
            self._git = GitLoad(machine, await url_that_gets_cut())
            await self._git.set_up()
        self._clients = [await new_client() for _ in range(CLIENTS)]
        self._faults = Faults(self._deployment, self._recorders, proxies, self._rng("faults"))
        await eventually(self._have_all_registered, 120)

    async def _have_all_registered(self):
        offered = (await self._machine.admin.call("options.get"))["harnesses"]
        return {each["name"] for each in offered} >= {*RECORDERS, *[HARNESS] * bool(self._git)}

    async def _run_batch(self, number, plan):
        machine, client, history = self._machine, self._clients[0], History()
        queues = QueueLoad(client, history)
        await queues.set_up(RECORDERS)
        tasks = TaskLoad(client, history, RECORDERS, self._task_numbers, self._rng(number, "tasks"))
        viewing = [each.run(machine.url, machine.admin_token) for each in queues.viewers]
        async with _in_the_background(*viewing, queues.cut_long_waits_short()):
            await self._apply_load(number, plan, queues, tasks, history)
            await tasks.collect()
            await queues.collect(await machine.connect(machine.admin_token))
        await machine.close_sockets()
        self._recorders.move_records_to(history)
        if self._git:
            self._git.collect(history)
        self.report.add(history)
        if not self.report.violations:
            await queues.clean_up()
            await tasks.clean_up()

    async def _apply_load(self, number, plan, queues, tasks, history):
        async def spread(times, work):
            for n in range(times):
                while len(history.actions) < plan.actions * (n + 0.2) / times:
                    await asyncio.sleep(0.05)
                await work()

        if plan.tasks:
            await tasks.add_recurring()
        async with asyncio.TaskGroup() as group:
            # The callers go on for as long as a fault needs them.
            faults = group.create_task(self._faults.inject(plan, queues, history))
            for n, client in enumerate(self._clients * CALLS_IN_FLIGHT):
                group.create_task(queues.make_calls(client, self._rng(number, n), faults.done))
            group.create_task(spread(plan.tasks, tasks.add_one_off))
            if self._git:
                undo = partial(self._git.undo_a_turn, self._clients[1], history)
                land = partial(self._git.land_a_pair, tasks, history)
                group.create_task(spread(plan.undos, undo))
                group.create_task(spread(plan.landing_pairs, land))


@asynccontextmanager
async def _in_the_background(*coroutines):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(each) for each in coroutines]
        yield
        for task in tasks:
            task.cancel()
