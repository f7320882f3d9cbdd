"""On PostgreSQL, which shares the machine: the same enqueues and handovers, and losing a node.

With two nodes, the connections are spread over both. The server's CPU leaves out PostgreSQL's.
"""

import asyncio
import signal
import time
from contextlib import AsyncExitStack
from functools import partial

from benchmarks.enqueue import enqueues
from benchmarks.handover import handovers
from benchmarks.runner import Figures, Runner
from tests.support.cluster import Cluster
from tests.support.postgres import PostgresServer


async def on_nodes(postgres: PostgresServer, count: int, runner: Runner) -> Figures:
    url = postgres.new_database()
    async with AsyncExitStack() as stack:
        servers = [
            await stack.enter_async_context(runner.turnkeeper("--database", url))
            for _ in range(count)
        ]
        for each in servers:
            each.token = servers[0].token
        handover = await handovers(servers[0], servers[-1].url)
        return await enqueues(servers) | {"ms from turn to turn": handover["ms"]}


async def recovery(postgres: PostgresServer, fault: signal.Signals, runner: Runner) -> Figures:
    """From the signal to a harness's node, behind nginx, until its turn and the next have ended."""
    with runner.folder() as folder:
        cluster = Cluster(folder, postgres.new_database())
        try:
            await cluster.serve_nodes(3)
            await cluster.dial_in("keep_awake = false")  # The balancer begins with node 0.
            wire = await cluster.connect(cluster.admin_token, url=cluster.nodes[2].url)
            session = await wire.new_session(agentPreset="demo")
            _, following = await session.prompts("run it", "hello")
            question = await session.question()
            await asyncio.sleep(1)
            signalled_at = time.perf_counter()
            cluster.nodes[0].process.send_signal(fault)
            await session.choose(question, "allow")
            await session.ending(following)
            return {"s until work goes on": time.perf_counter() - signalled_at}
        finally:
            await cluster.shut_down()


async def run(runner: Runner) -> None:
    with PostgresServer() as postgres:
        await runner.compare(
            {
                "one node": partial(on_nodes, postgres, 1),
                "two nodes": partial(on_nodes, postgres, 2),
                "a node is killed": partial(recovery, postgres, signal.SIGKILL),
                "a node is frozen": partial(recovery, postgres, signal.SIGSTOP),
            }
        )
