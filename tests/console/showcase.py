"""A server on the morning after a busy night, with something for every screen to show."""

from types import SimpleNamespace

from tests.support.wire import DONE, chunk, cost, eventually, new_id, permission

_BEFORE = "def delay(attempt):\n    return 2**attempt\n"
_AFTER = "def delay(attempt):\n    return min(2**attempt, 60) * uniform(0.5, 1)\n"
_SUMMARY = """Retries now back off **with jitter**, capped at a minute.

| attempt | waits |
| --- | --- |
| 1 | 1 to 2 s |
| 6 and later | 30 to 60 s |

```python
def test_the_delay_is_capped():
    assert all(delay(n) <= 60 for n in range(100))  # any attempt
```

- [x] `delay` is capped
- [ ] the docs still give the old figure
"""
_REPORT = f"""Updated **3 packages**, and the tests pass.

- `httpx` 0.28 → 0.29
- `ruff` 0.14 → 0.15, which reformatted two files

{DONE}"""
_FORM = {
    "type": "object",
    "required": ["bump"],
    "properties": {
        "bump": {"type": "string", "title": "Version", "enum": ["patch", "minor", "major"]},
        "notes": {"type": "boolean", "title": "Write release notes", "default": True},
    },
}


def tool(title, kind, status="completed", **fields):
    call = {"toolCallId": new_id(), "title": title, "kind": kind, "status": status}
    return {"sessionUpdate": "tool_call", **call, **fields}


def plan(**steps):
    entries = [{"content": text, "status": status} for status, text in steps.items()]
    return {"sessionUpdate": "plan", "entries": entries}


def diff(path, before, after):
    return {"type": "diff", "path": path, "oldText": before, "newText": after}


async def showcase(server, receiver):
    workspaces = [{"id": "billing", "path": "/srv/billing"}, {"id": "site", "path": "/srv/site"}]
    agents = [{"id": "opencode", "asks": True}]
    harness = await server.harness("laptop", agents=agents, workspaces=workspaces)
    await _tasks(server, harness, receiver)
    (server.data / "inbox/triage.md").write_text("---\ncron: every day\n---\nTriage.")

    async def rejected():
        server.clock.advance(seconds=3)
        return (await server.admin.call("inbox.get"))["rejections"]

    await eventually(rejected)
    return SimpleNamespace(
        failed=await _failed_session(server, harness),
        asking=await _asking_session(server, harness),
        empty=await server.admin.new_session(),
        busy=await _busy_session(server, harness),
    )


async def _tasks(server, harness, receiver):
    terms = {"workspace": "billing", "check": "make test", "webhook": receiver.url}
    content = "Update the dependencies\n\nKeep to **minor** versions, and mend what breaks."
    nightly = await server.admin.new_task("nightly-deps", content, cron="0 2 * * *", **terms)
    for minutes in (120, 24 * 60 - 14):
        server.clock.advance(minutes=minutes)
        await harness.play(tool("make test", "execute"), _REPORT, cost(0.42))
        server.clock.advance(minutes=14)
        await harness.do_job()
        await nightly.ending()
    flaky = await server.admin.new_task(
        "flaky-test", "Fix the flaky login test", maxBlockedResumes=0
    )
    await harness.play("It needs the staging database.\nGOAL: blocked no access to staging")
    await flaky.ending()
    await server.admin.new_task(
        "release-notes", "Draft the release notes", schedule="2027-01-05T08:00"
    )


async def _failed_session(server, harness):
    session = await server.admin.new_session(
        title="Move the blog to the new theme", workspace="site"
    )
    await session.prompts("Port the templates", "Now push it")
    await harness.play("I'll start with the base layout.", error="the usage limit is reached")
    return session


async def _asking_session(server, harness):
    session = await server.admin.new_session(title="Cut a release", workspace="site")
    await session.prompt("Prepare the next release")
    turn = await harness.take()
    form = {"kind": "elicitation", "requestId": new_id(), "requestedSchema": _FORM}
    command = permission(title="git tag", rawInput={"command": "git tag -s v2.0"})
    for question in (command, form | {"message": "Which kind of release is it?"}):
        await harness.begin("turn.ask", actionId=turn["id"], question=question)
    await harness.barrier()
    return session


async def _busy_session(server, harness):
    session = await server.admin.new_session(
        title="Back off on failed charges", workspace="billing"
    )
    for name, level in (("reviewer", "edit"), ("viewer", "view")):
        await server.token(name)
        await session.call("session.grant", name=name, level=level)
    models = [{"value": "large", "name": "Large model"}, {"value": "small", "name": "Small model"}]
    option = {"id": "model", "category": "model", "currentValue": "large", "options": models}
    await harness.call("agent.report", agentSessionId=session.id, configOptions=[option])

    await session.prompt("How do we retry failed charges?")
    await harness.play(tool("Search for retry", "search"), _SUMMARY, cost(0.08))
    await session.prompt("Cap the retry delay at a minute, and add jitter")
    turn = await harness.take()
    updates = [
        plan(completed="Cap the delay, and add jitter", in_progress="Run the tests"),
        tool("Edit retry.py", "edit", content=[diff("billing/retry.py", _BEFORE, _AFTER)]),
        chunk("The cap is in `delay`, so every caller gets it. Now the tests."),
        tool("make test", "execute", "in_progress"),
    ]
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=updates)
    reviewer = (await server.sign_in("reviewer")).on(session)
    log = {"uri": "file:///srv/billing/outage.log", "name": "outage.log"}
    await reviewer.prompt("Check it against the last outage", attachments=[log])
    await session.prompt("Update the docs, then open a pull request")
    return session
