"""A server on the morning after a busy night, with something for every screen to show."""

from contextlib import suppress
from types import SimpleNamespace

from tests.support.jobs import OFFER, job, with_repository
from tests.support.limits import HOUR, hit_limit
from tests.support.wire import (
    DONE,
    SessionOnWire,
    TaskOnWire,
    chunk,
    cost,
    eventually,
    new_id,
    permission,
)
from turnkeeper_protocol.wire import timestamp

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
_DIFF = {
    "files": [
        {"path": "billing/retry.py", "status": "modified", "additions": 7, "deletions": 2},
        {"path": "docs/retries.md", "from": "docs/retry.md", "status": "renamed"}
        | {"additions": 0, "deletions": 0},
        {"path": "docs/backoff.png", "status": "added"},
        {"path": "tests/test_retry.py", "status": "modified", "additions": 1, "deletions": 1},
    ],
    "patch": '''diff --git a/billing/retry.py b/billing/retry.py
@@ -1,7 +1,12 @@
 import time
+from random import uniform
+
+LONGEST_DELAY = 60
 \n \n-def delay(attempt):
-    return 2**attempt
+def delay(attempt: int) -> float:
+    """Seconds to wait. The jitter keeps a crowd of failed charges from coming back at once."""
+    longest = min(2**attempt, LONGEST_DELAY)
+    return longest * uniform(0.5, 1)
 \n \ndiff --git a/docs/retry.md b/docs/retries.md
rename from docs/retry.md
rename to docs/retries.md
diff --git a/docs/backoff.png b/docs/backoff.png
new file mode 100644
diff --git a/tests/test_retry.py b/tests/test_retry.py
@@ -11,2 +11,2 @@ from billing.retry import delay
 def test_the_delay_doubles():
-    assert delay(3) == 8
+    assert 4 <= delay(3) <= 8
''',
}
_CHANGES = {"files": _DIFF["files"], "totalFiles": 4, "additions": 8, "deletions": 3}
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
    billing = {"id": "billing", "path": "/srv/billing", "canPublish": True}
    workspaces = [billing, {"id": "site", "path": "/srv/site"}]
    agents = [{"id": "opencode", "asks": True}, {"id": "claude", "asks": True}]
    harness = await server.harness("laptop", agents=agents, workspaces=workspaces, can=OFFER["can"])
    await _tasks(server, harness, receiver)
    (server.data / "inbox/triage.md").write_text("---\ncron: every day\n---\nTriage.")

    async def rejected():
        server.clock.advance(seconds=3)
        return (await server.admin.call("inbox.get"))["rejections"]

    await eventually(rejected)
    return SimpleNamespace(
        harness=harness,
        in_review=await _run_in_review(server, harness),
        isolated=await _isolated_session(server, harness),
        failed=await _failed_session(server, harness),
        asking=await _asking_session(server, harness),
        empty=await server.admin.new_session(),
        busy=await _busy_session(server, harness),
        limited=await _limited_session(server, harness),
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
    await server.admin.new_task(
        "release", "Tag the release", after=["flaky-test", "release-notes"], precheck="git fetch"
    )
    own_ntfy = f"ntfy://127.0.0.1:{receiver.port}/nights"
    await server.admin.call("notify.add", url=own_ntfy, events=["question", "digest"])


async def give_diffs(harness):
    """Answers every request for a diff, until it is cancelled."""
    while True:
        seen = len(harness.received("diff.read"))
        with suppress(TimeoutError):
            await harness.until(lambda: harness.received("diff.read")[seen:])  # noqa: B023
        for asked in harness.received("diff.read")[seen:]:
            await harness.send(id=asked["id"], result=_DIFF)


async def _make_worktree(harness, branch):
    made = {"branch": f"turnkeeper/{branch}", "base": "b0", "target": "main"}
    await job(harness, "worktree", folder=f"/srv/trees/{branch}", worktree=made)


async def _run_in_review(server, harness):
    terms = {"workspace": "billing", "isolation": "worktree", "check": "make test"}
    content = {"key": "add-jitter", "content": "Add jitter to retries", "maxGoalRounds": 1}
    await with_repository(harness, server.admin.begin("task.create", **content, **terms))
    await _make_worktree(harness, "add-jitter")
    said = (
        f"Retries now have **jitter**. One test expected an exact delay, so I widened it.\n\n{DONE}"
    )
    await harness.play(said, stopReason="end_turn", changes=_CHANGES, totalChanges=_CHANGES)
    output = "FAILED test_the_delay_doubles\n  assert 5.31 == 8\n1 failed, 41 passed in 0.8s"
    second = {"paths": ["tests/test_retry.py"], "exitCode": 1, "output": output}
    await job(harness, "check", secondCheck=second)
    await job(harness, "commit", totalChanges=_CHANGES)
    return await TaskOnWire(server.admin, "add-jitter").session()


async def _isolated_session(server, harness):
    terms = {"title": "Try a gentler backoff", "workspace": "billing", "isolation": "worktree"}
    made = await with_repository(harness, server.admin.begin("session.create", **terms))
    session = SessionOnWire(server.admin, made["agentSessionId"])
    _, second = await session.prompts("Cap the delay", "Make it linear instead")
    await _make_worktree(harness, "3f9c2a71")
    skipped = [{"path": "dump.sql", "reason": "it is over 20 MiB"}]
    one = {"files": _DIFF["files"][:1], "totalFiles": 1, "additions": 7, "deletions": 2}
    for said, changes in (("It is capped.", _CHANGES | {"skipped": skipped}), ("Done.", one)):
        await harness.play(said, stopReason="end_turn", changes=changes, totalChanges=_CHANGES)
    undoing = await session.begin("changes.undo", actionId=second)
    await job(harness, "undo", changes=one, totalChanges=_CHANGES)
    await undoing
    return session


async def _failed_session(server, harness):
    session = await server.admin.new_session(
        title="Move the blog to the new theme", workspace="site"
    )
    await session.prompts("Port the templates", "Now push it")
    await harness.play("I'll start with the base layout.", error="the model is overloaded")
    return session


async def _limited_session(server, harness):
    session = await server.admin.new_session(title="Translate the guide", agentPreset="claude")
    await session.prompts("Translate the guide into German", "Now into French")
    turn, resets_at = await harness.take(), server.clock.now() + 2 * HOUR
    quota = [
        {"name": "5 hours", "usedPercent": 100, "resetsAt": timestamp(resets_at)},
        {"name": "week", "usedPercent": 46, "resetsAt": timestamp(resets_at + 70 * HOUR)},
    ]
    await harness.call("agent.report", agentSessionId=session.id, quota=quota)
    said = [chunk("The first three chapters are done.")]
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=said)
    await hit_limit(harness, resets_at, turn)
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
