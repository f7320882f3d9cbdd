"""Makes the sample of a stored format. Run it in a checkout of the commit that released it.

PYTHONPATH=.:protocol:server python PATH/TO/make.py FOLDER
"""

import asyncio
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.local_server import LocalServer
from tests.support.wire import DONE, SessionOnWire, cost, eventually

# Format 4 read these in its own way.
OLD_CRONS = ("0 2 */2 * mon", "0 2 13 * */2", "*/90 * * * *", "5 */30 */40 * 3", "0 2 */1 * mon")
OF_ALL = ("token.list", "audit.list", "config.get", "session.list", "task.list")
OF_A_SESSION = ("session.get", "queue.get", "session.log", "session.messages", "action.list")


async def answers(admin):
    seen = {each: await admin.call(each) for each in OF_ALL}
    for each in seen["session.list"]["sessions"]:
        session = SessionOnWire(admin, each["agentSessionId"])
        seen[session.id] = [await session.call(method) for method in OF_A_SESSION]
    for each in seen["task.list"]["tasks"]:
        seen[each["key"]] = await admin.call("task.get", key=each["key"])
        if "cron" in each:
            seen[f"times of {each['key']}"] = await times_of(admin, each["key"])
    return seen


async def times_of(admin, key):
    task = (await admin.call("task.get", key=key))["task"]
    crons = (task[field] for field in ("cron", "deadline"))
    return [await admin.call("schedule.preview", cron=each, count=12) for each in crons]


async def fill(server):
    admin, harness = server.admin, await server.harness(workspaces=[{"id": "repo"}])
    session = await (await server.sign_in("alice")).new_session(title="Alice's")
    await session.prompts("first \0 🙂", "fails", "waits")
    await harness.play("Done.", cost(0.25))
    await harness.play(error="boom \0")
    for key, endings in {"mended": "bd", "failed": "db", "failed, then stopped": "bs"}.items():
        task = await admin.new_task(key, maxBlockedResumes=0)
        for number, ending in enumerate(endings):
            server.clock.advance(seconds=1)
            if number:
                await task.do("rerun", force=True)
            if ending == "s":
                await harness.take()
                await task.do("stop")
                await harness.finish(await harness.cancelled(), "cancelled")
            else:
                await harness.play(DONE if ending == "d" else "GOAL: blocked by \0", cost(1))
    await admin.new_task("nightly", cron="0 2 * * *", check="make test", maxCostUsd=2)
    for number, cron in enumerate(OLD_CRONS):
        await admin.new_task(f"cron {number}", cron=cron, deadline=cron, schedule="2028-01-01")
    await admin.call("config.set", defaultDeadline="0 */30 * * *")
    skipped = await admin.new_task("skipped", schedule="2027-01-01T00:10", missed="skip")
    server.clock.advance(minutes=20)
    await skipped.until(lambda now: now["status"] == "stopped")
    for key in ("in a worktree", "being checked"):
        await admin.new_task(key, workspace="repo", isolation="worktree", check="make test")
        await harness.do_job(folder=f"/trees/{key}")
        await harness.play(DONE)
        await (harness.do_job() if key == "in a worktree" else harness.next("job.start"))
    await harness.close()

    async def is_away():
        return not (await admin.call("options.get"))["harnesses"][0]["online"]

    await eventually(is_away)


async def main(folder):
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="sample-") as data:
        server = LocalServer(Path(data))
        await server.start()
        await fill(server)
        facts = {"time": server.clock.time, "tokens": {"admin": server.admin_token} | server.tokens}
        facts["answers"] = await answers(server.admin)
        await server.stop()
        with closing(sqlite3.connect(Path(data, "turnkeeper.db"))) as db:
            [[version]], [[application]] = (
                db.execute(f"PRAGMA {each}") for each in ("user_version", "application_id")
            )
            pragmas = f"PRAGMA user_version = {version}; PRAGMA application_id = {application};"
            (folder / f"{version}.sql").write_text("\n".join([*db.iterdump(), pragmas, ""]))
    (folder / f"{version}.json").write_text(json.dumps(facts, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
