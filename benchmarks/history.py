"""Fills a server with what months of use leave behind, in proportion to a size.

There are as many sessions as tasks. Half of the tasks have run, and a tenth of those failed.
"""

import asyncio
import random
from dataclasses import dataclass
from functools import partial

from benchmarks.fixtures import in_parallel
from benchmarks.search import text_of
from turnkeeper_client import Bot, Client, Turn
from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import ChangedFile, Changes, Diff
from turnkeeper_protocol.jobs import DiffRead
from turnkeeper_protocol.tasks import ConfigSet, TaskAwait, TaskCreate, TaskRerun

RERUN_TASK = "rerun-0"
_RERUNS = 20
_FILES_A_TURN = 5


@dataclass
class Filled:
    """The ids of a session with a turn for every ten sessions, and of one with a long queue."""

    long_id: str
    queued_id: str


class Worker(Bot):
    """Calls tools, says what it did, changes files and reports a cost."""

    def __init__(self, size: int) -> None:
        super().__init__(["bench"], capacity=64, can=["changes"])
        self._diff_lines = size

    async def run(self, turn: Turn) -> str:
        for number in range(3):
            call = {"toolCallId": str(number), "title": text_of(4), "kind": "execute"}
            await turn.update({"sessionUpdate": "tool_call", **call, "rawOutput": text_of(30)})
            for _ in range(5):
                await turn.say(text_of(6) + " ")
        cost = {"amount": random.random(), "currency": "USD"}
        await turn.update({"sessionUpdate": "usage_update", "cost": cost})
        turn.changes = turn.total_changes = Changes(_files(), _FILES_A_TURN, 50, 10)
        await turn.say("\nGOAL: complete")
        return "refusal" if "FAIL" in turn.prompt else "end_turn"

    async def read_diff(self, wanted: DiffRead) -> Diff:
        files, lines = _files(), self._diff_lines // _FILES_A_TURN
        hunk = f"@@ -0,0 +1,{lines} @@\n" + "+total = sum(prices)\n" * lines
        return Diff(files, "".join(f"diff --git a/{f.path} b/{f.path}\n{hunk}" for f in files))


def _files() -> tuple[ChangedFile, ...]:
    paths = sorted({f"src/{text_of(1)}_{number}.py" for number in range(_FILES_A_TURN)})
    return tuple(ChangedFile(path, "modified", 10, 2) for path in paths)


async def _add_task(client: Client, number: int) -> None:
    task = TaskCreate(f"task-{number}", text_of(random.randint(10, 200)), agent_preset="bench")
    if number % 2:
        task.cron = f"{number % 60} 3 29 2 *"
    elif number % 20 == 0:
        task.content, task.max_attempts = f"FAIL {task.content}", 1
    await client.call(methods.TASK_CREATE, task)
    if not number % 2:
        await client.call(methods.TASK_WAIT, TaskAwait(task.key))


async def _rerun_often(client: Client, number: int) -> None:
    key = f"rerun-{number}"
    await client.call(methods.TASK_CREATE, TaskCreate(key, text_of(50), agent_preset="bench"))
    for _ in range(_RERUNS):
        await client.call(methods.TASK_WAIT, TaskAwait(key))
        await client.call(methods.TASK_RERUN, TaskRerun(key, force=True))
    await client.call(methods.TASK_WAIT, TaskAwait(key))


async def _converse(client: Client, turns: int) -> str:
    session = await client.create_session("bench")
    for done in range(0, turns, 25):
        prompts = (session.prompt(text_of(20)) for _ in range(min(25, turns - done)))
        await session.wait((await asyncio.gather(*prompts))[-1].action_id)
    return session.id


async def fill(client: Client, size: int) -> Filled:
    """A `Worker` must be connected."""
    await client.call(methods.CONFIG_SET, ConfigSet(max_concurrent=32))
    await in_parallel(partial(_add_task, client), range(size), width=32)
    await in_parallel(partial(_rerun_often, client), range(max(size // 500, 1)), width=32)
    await in_parallel(partial(_converse, client), [1] * (size // 2), width=32)
    queued = await client.create_session("bench")
    await queued.pause()
    for _ in range(min(size // 10, 50)):
        await queued.prompt(text_of(40))
    return Filled(await _converse(client, size // 10), queued.id)
