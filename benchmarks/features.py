"""What people wait for, through the Python client, HTTP and the command line, at two sizes.

The server holds a tenth of the usual history, and then ten times it. See `history.py`.
"""

import itertools
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import httpx
import msgspec
from uuid_utils import uuid7

from benchmarks.command import python_in
from benchmarks.fixtures import with_bot
from benchmarks.history import RERUN_TASK, Filled, Worker, fill
from benchmarks.runner import Runner, Server, median_ms, report
from benchmarks.search import COMMONEST_WORD, until_indexed
from turnkeeper_client import Client
from turnkeeper_protocol.methods import METHODS

SIZES = (100, 10_000)

Operations = dict[str, Callable[[], Awaitable[object]]]


def calls(client: Client, filled: Filled) -> Operations:
    def call(name: str, **params: object) -> Callable[[], Awaitable[object]]:
        return partial(client.call, METHODS[name], msgspec.Raw(msgspec.json.encode(params)))

    long, queued = {"agentSessionId": filled.long_id}, {"agentSessionId": filled.queued_id}
    return {
        "session.list": call("session.list"),
        "session.list, not of tasks": call("session.list", ofTasks=False),
        "session.list, by id": call("session.list", idPrefix=filled.long_id[:8]),
        "session.list, to review": call("session.list", landing="open"),
        "session.get": call("session.get", **long),
        "session.messages": call("session.messages", **long),
        "session.log": call("session.log", **long),
        "session.search": call("session.search", query=COMMONEST_WORD),
        "action.list": call("action.list", **long),
        "queue.get": call("queue.get", **queued),
        "changes.get": call("changes.get", **long),
        "task.list": call("task.list"),
        "task.list, 1,000": call("task.list", limit=1000),
        "task.list, failed": call("task.list", status="failed"),
        "task.list, searched": call("task.list", search="task-7", archived=True),
        "task.get": call("task.get", key=RERUN_TASK),
        "task.runs": call("task.runs", key=RERUN_TASK),
        "task.update": call("task.update", key="task-1", priority=3),
        "schedule.preview": call("schedule.preview", cron="0 9 13 * 5"),
        "digest.get": call("digest.get"),
        "usage.get": call("usage.get"),
        "usage.get, by task": call("usage.get", by="task"),
        "audit.list": call("audit.list"),
        "audit.list, by subject": call("audit.list", subject="task-0"),
        "options.get": call("options.get"),
        "prune.plan": call("prune.plan"),
        "prune.plan, of all": call("prune.plan", olderThanMs=0),
    }


def requests(http: httpx.AsyncClient, filled: Filled) -> Operations:
    async def get(path: str) -> None:
        (await http.get(path.format(id=filled.long_id))).raise_for_status()

    async def state_after_a_change() -> None:
        action = {"kind": "update", "key": "task-1", "priority": next(priorities)}
        await http.post("/api/queue/action", json={"requestId": str(uuid7()), "action": action})
        await get("/api/queue/state")

    priorities = itertools.cycle((1, 2))
    paths = (
        "/api/queue/state",
        "/api/queue/state?compact=1",
        f"/api/queue/detail?key={RERUN_TASK}",
        "/agent-sessions/{id}/export",
        "/agent-sessions/{id}/changes",
        "/usage",
        "/metrics",
        "/healthz",
    )
    return {"a change, and the state": state_after_a_change} | {
        path: partial(get, path) for path in paths
    }


def commands(home: Path, filled: Filled) -> Operations:
    (home / "task.md").write_text(
        "---\ncron: 0 3 29 2 *\nagentPreset: bench\nharness: bench\n---\nTidy up.\n"
    )

    async def command(line: str) -> None:
        words = line.format(id=filled.long_id, new=uuid7()).split()
        await python_in(home, "-m", "turnkeeper_cli", *words)

    lines = (
        "--help",
        "queue -s {id}",
        "session list",
        "session messages -s {id}",
        "session export {id}",
        "turns -s {id}",
        "diff -s {id}",
        f"search {COMMONEST_WORD}",
        "task list",
        f"task show {RERUN_TASK}",
        f"task logs {RERUN_TASK}",
        "task add task.md --scratch --key {new}",
        "digest",
        "usage",
        "audit",
        "prune --dry-run",
        "backup {new}.db",
    )
    return {f"turnkeeper {line}": partial(command, line) for line in lines}


def http_client(server: Server) -> httpx.AsyncClient:
    headers = {"authorization": f"Bearer {server.token}"}
    address = f"http://127.0.0.1:{server.port}"
    return httpx.AsyncClient(base_url=address, headers=headers, timeout=None, trust_env=False)


async def measure(runner: Runner, size: int) -> dict[str, float]:
    with runner.folder() as home:
        async with (
            runner.turnkeeper(home=home) as server,
            with_bot(server, Worker(size)) as client,
            http_client(server) as http,
        ):
            filled = await fill(client, size)
            await until_indexed(client)
            operations = calls(client, filled) | requests(http, filled) | commands(home, filled)
            return {name: await median_ms(3, each) for name, each in operations.items()}


async def run(runner: Runner) -> None:
    by_size = {size: await measure(runner, size) for size in SIZES}
    for name in by_size[SIZES[0]]:
        report(name, {f"ms at {size:,}": times[name] for size, times in by_size.items()})
