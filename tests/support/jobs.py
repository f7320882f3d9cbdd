"""What a harness that can do everything says, for tests that play it by hand."""

from contextlib import suppress

DONE = "Did it.\nGOAL: complete"
OFFER = {"can": ["check", "worktree", "changes", "protect", "land"], "workspaces": [{"id": "repo"}]}
MADE = {"folder": "/trees/one", "worktree": {"branch": "work", "base": "b0", "target": "main"}}
LANDED = {"commit": "c1", "into": "main"}
DISCARDED = {
    "commit": "d1",
    "restore": "git branch work d1",
    "keptUntil": "2027-02-01T00:00:00.000Z",
}
RIGGED = {"paths": ["test_a.py"], "exitCode": 1, "output": "1 failed"}


def changed(*paths):
    files = [{"path": path, "status": "modified", "additions": 1, "deletions": 0} for path in paths]
    return {"files": files, "totalFiles": len(files), "additions": len(files), "deletions": 0}


async def edit(harness, *paths, says=DONE):
    """Take the next turn, and end it with these files changed."""
    changes = {"changes": changed(*paths)} | ({"totalChanges": changed(*paths)} if paths else {})
    return await harness.play(says, stopReason="end_turn", **changes)


async def job(harness, kind, exit_code=0, **result):
    """Answer the next job, which must be of this kind."""
    order = await harness.do_job(exit_code, **result)
    assert order["kind"] == kind
    return order


async def with_repository(harness, call, problem=None):
    """Make a call for which the harness is asked about its repository."""
    pending = await call
    asked = await harness.next("repository.check")
    await harness.send(id=asked["id"], result={"problem": problem})
    return await pending


async def do_every_job(harness):
    """Every check passes only with changed tests, and all else succeeds."""
    everything = MADE | {"exitCode": 0, "secondCheck": RIGGED, "changes": changed("a")}
    answers = {
        "job.start": everything | {"landed": LANDED, "discarded": DISCARDED},
        "diff.read": {"files": [], "patch": ""},
        "repository.check": {},
    }
    seen = 0
    while True:
        with suppress(TimeoutError):
            message = await harness.until(lambda: harness.inbox[seen:] and harness.inbox[seen])  # noqa: B023
            seen += 1
            if message.get("method") in answers:
                await harness.send(id=message["id"], result=answers[message["method"]])
