"""What people wait for, through both clients, HTTP, commands and the console, at two sizes.

The server holds a tenth of the usual history, and then ten times it. See `history.py`.
"""

import itertools
import json
import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import anyio
import httpx
import msgspec
from uuid_utils import uuid7

from benchmarks import console
from benchmarks.command import python_in
from benchmarks.fixtures import with_bot
from benchmarks.history import RERUN_TASK, Filled, Worker, fill
from benchmarks.runner import Runner, Server, median_ms, report
from benchmarks.search import COMMONEST_WORD, until_indexed
from turnkeeper_client import Client
from turnkeeper_protocol.methods import METHODS

SIZES = (100, 10_000)
NODE_MODULES = Path(__file__).parents[1] / "clients/node_modules"

Calls = dict[str, tuple[str, object]]
Operations = dict[str, Callable[[], Awaitable[object]]]


def calls(filled: Filled) -> Calls:
    def call(name: str, **params: object) -> tuple[str, object]:
        return name, params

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


def in_python(client: Client, wanted: Calls) -> Operations:
    return {
        name: partial(client.call, METHODS[method], msgspec.Raw(msgspec.json.encode(params)))
        for name, (method, params) in wanted.items()
    }


async def in_typescript(server: Server, home: Path, wanted: Calls) -> dict[str, float]:
    script, bundle = Path(__file__).with_name("typescript_calls.js"), home / "calls.cjs"
    options = "--bundle", "--platform=node", "--conditions=turnkeeper-source", f"--outfile={bundle}"
    await anyio.run_process(
        [NODE_MODULES / ".bin/esbuild", script, *options],
        env=os.environ | {"NODE_PATH": str(NODE_MODULES)},
    )
    done = await anyio.run_process(["node", bundle, server.url, server.token, json.dumps(wanted)])
    return {f"TypeScript: {name}": ms for name, ms in json.loads(done.stdout).items()}


async def in_the_console(server: Server, filled: Filled) -> dict[str, float]:
    """From a blank tab until each page shows its content."""

    async def open_page(path: str, content: str) -> None:
        await page.goto("about:blank")
        await page.goto(f"{console.address_of(server)}#/{path}")
        await page.wait_for_function("content => document.querySelector(content)", arg=content)

    pages = {
        "the digest": ("", "main .list"),
        "sessions": ("sessions", "a[href^='#/sessions/']"),
        "the long session": (f"sessions/{filled.long_id}", ".reply"),
        "its diff": (f"sessions/{filled.long_id}/changes", ".line"),
        "tasks": ("tasks", ".task-status"),
        "a task": (f"tasks/{RERUN_TASK}", "main .card"),
        "a search": (f"search?q={COMMONEST_WORD}", ".snippet"),
        "usage": ("usage", ".usage-rows"),
    }
    async with console.signed_in(server) as page:
        return {
            f"console: {name}": await median_ms(3, partial(open_page, *each))
            for name, each in pages.items()
        }


def requests(http: httpx.AsyncClient, filled: Filled) -> Operations:
    async def get(path: str) -> None:
        (await http.get(path.format(id=filled.long_id))).raise_for_status()

    async def state_after_a_change() -> None:
        action = {"kind": "update", "key": "task-1", "priority": next(priorities)}
        await http.post("/api/queue/action", json={"requestId": str(uuid7()), "action": action})
        await get("/api/queue/state")

    async def state_after_a_new_task() -> None:
        task = {"key": (key := str(uuid7())), "content": "Tidy up.", "cron": "0 3 29 2 *"}
        task |= {"requestId": key, "harness": "bench", "agentPreset": "bench"}
        (await http.post("/api/queue/task", json=task)).raise_for_status()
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
    return {path: partial(get, path) for path in paths} | {
        "a change, and the state": state_after_a_change,
        "a new task, and the state": state_after_a_new_task,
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
            operations = in_python(client, calls(filled)) | requests(http, filled)
            operations |= commands(home, filled)
            times = {name: await median_ms(3, each) for name, each in operations.items()}
            times |= await in_typescript(server, home, calls(filled))
            return times | await in_the_console(server, filled)


async def run(runner: Runner) -> None:
    by_size = {size: await measure(runner, size) for size in SIZES}
    for name in by_size[SIZES[0]]:
        report(name, {f"ms at {size:,}": times[name] for size, times in by_size.items()})
