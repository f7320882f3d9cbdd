"""`task.grant` and `task.wait`."""

import pytest

from tests.support.jobs import OFFER, edit, job
from tests.support.wire import DONE, TaskOnWire, refused

HOOK = "https://hooks.test/secret"


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER)


@pytest.fixture
async def bob(server):
    return await server.sign_in("bob")


async def test_view_reads_past_and_future_runs_until_it_is_withdrawn(admin, harness, bob):
    task = await admin.new_task(webhook=HOOK, cron="@yearly")
    await task.do("rerun")
    await harness.play(DONE)
    past = bob.on(await task.session())
    await task.ending()
    await bob.call("task.subscribe")
    await task.do("grant", name="bob", level="view")
    await task.do("rerun", force=True)
    future, shared = bob.on(await task.session()), TaskOnWire(bob, task.key)

    assert (await bob.next("task_state"))["params"]["task"]["level"] == "view"
    assert (await bob.call("task.list"))["total"] == 1
    assert [each["key"] for each in (await bob.call("digest.get"))["runs"]] == [task.key]
    assert len((await bob.call("session.list"))["sessions"]) == 2
    assert await past.messages()
    assert (await shared.get())["grants"] == {"bob": "view"}
    assert (await task.get())["webhook"] == HOOK
    assert not [frame for frame in bob.frames if "secret" in frame]

    await future.call("session.subscribe")
    waiting = await bob.begin("task.wait", key=task.key)
    await bob.settle()
    await task.do("grant", name="bob", level="none")
    with refused("not_found"):
        await waiting
    await bob.next("subscription_ended")
    assert "task" not in bob.received("task_state")[-1]["params"]
    assert (await bob.call("task.list"))["tasks"] == []
    assert (await bob.call("session.list"))["sessions"] == []
    with refused("forbidden"):
        await past.messages()


async def test_own_and_shared_tasks_are_paged_together(server, admin, harness, bob):
    for key in "abcde":
        task = await (admin if key in "bcd" else bob).new_task(key, cron="@yearly")
        if key in "bd":
            await task.do("grant", name="bob", level="view")
    first = await bob.call("task.list", limit=3)
    second = await bob.call("task.list", limit=3, cursor=first["nextCursor"])
    assert [each["key"] for each in first["tasks"] + second["tasks"]] == [*"edba"]
    assert first["total"] == 4


@pytest.mark.parametrize("loss", ["task.grant", "token.revoke"])
async def test_edit_replies_and_a_reply_that_waits_goes_with_the_access(admin, harness, bob, loss):
    task = await admin.new_task()
    await task.do("grant", name="bob", level="edit")
    await harness.play(DONE)
    shared = TaskOnWire(bob, task.key)
    await shared.ending()
    with refused("forbidden"):
        await (await shared.session()).prompt("Outside the task's terms.")
    await shared.do("reply", prompt="Once more.")
    assert "Once more." in (await harness.play(DONE))["prompt"]
    await shared.ending()

    await admin.call("config.set", maxConcurrent=1)
    await admin.new_task("in the way")
    await shared.do("reply", prompt="And again.")
    assert (await task.get())["rerunWaiting"]
    how = {"key": task.key, "level": "view"} if loss == "task.grant" else {}
    await admin.call(loss, name="bob", **how)
    assert (await task.get())["status"] == "done"


async def test_deleting_a_task_ends_its_grants_and_its_waits(admin, harness, bob):
    task = await admin.new_task()
    await task.do("grant", name="bob", level="view")
    await harness.play(DONE)
    await task.ending()
    session = bob.on(await task.session())
    await task.do("update", schedule="2999-01-01")
    waiting = await admin.begin("task.wait", key=task.key)
    await task.do("delete")
    with refused("not_found"):
        await waiting
    with refused("forbidden"):
        await session.messages()


async def test_a_wait_ends_with_the_time_the_run_or_its_later_check(server, admin, harness):
    task = await admin.new_task(check="test")
    timed = await admin.begin("task.wait", key=task.key, timeoutMs=1000)
    waiting = await admin.begin("task.wait", key=task.key)
    await admin.settle()
    server.clock.advance(ms=1000)
    assert (await timed)["task"]["status"] == "running"
    await edit(harness, "a")
    await job(harness, "check")
    assert await waiting == await task.do("get")
    assert (await task.get())["status"] == "done"

    await (await task.session()).prompt("Break it.")
    await edit(harness, "a")
    waiting = await admin.begin("task.wait", key=task.key)
    await admin.settle()
    await job(harness, "check", 1)
    assert (await waiting)["task"]["status"] == "failed"
