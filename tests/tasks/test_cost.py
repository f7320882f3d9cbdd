"""`maxCostUsd`, and what a run is said to have cost."""

import json

import pytest

from tests.support.wire import DONE, TOOL, chunk, cost, refused

pytestmark = pytest.mark.usefixtures("harness")
OVERRUN = "its cost of $0.44 passed the cap of $0.05"


async def update(harness, turn, seq, *updates):
    await harness.call("turn.update", actionId=turn["id"], seq=seq, updates=updates)


async def test_each_turn_is_told_what_is_left(admin, harness):
    task = await admin.new_task(maxCostUsd=1)
    assert (await harness.play(cost(0.75), cost(900, "JPY")))["maxCostUsd"] == 1
    assert (await harness.play(DONE))["maxCostUsd"] == 0.25
    await (await task.session()).prompt("after the run")
    assert "maxCostUsd" not in await harness.take()


@pytest.mark.parametrize("ending", [{}, {"stopReason": "max_cost"}])
async def test_work_that_passes_its_check_is_done_with_the_overrun_stated(
    server, admin, harness, ending
):
    task = await admin.new_task(maxCostUsd=0.05, check="make test")
    await harness.play(TOOL, cost(0.4), DONE, cost(0.44), **ending)
    server.clock.advance(minutes=5)
    await harness.do_job(0)
    run = await task.ending()
    assert (run["result"], run["warning"], "error" in run) == ("done", OVERRUN, False)
    assert json.loads((await task.get())["reports"]["result"])["warning"] == OVERRUN


@pytest.mark.parametrize(
    ("reply", "ending"), [("Half way.", {}), (DONE, {}), ("", {"error": "boom"})]
)
async def test_unfinished_work_gets_no_round_past_the_cap(admin, harness, reply, ending):
    task = await admin.new_task(maxCostUsd=0.05, check="make test")
    turn = await harness.play(reply, cost(0.44), **ending)
    if reply == DONE:
        await harness.do_job(1)
    run = await task.ending()
    assert (run["result"], run["error"], await harness.started()) == (
        "failed",
        OVERRUN,
        [turn["id"]],
    )


@pytest.mark.parametrize("sign", ["time", "more cost"])
async def test_a_turn_that_goes_on_past_the_cap_is_cut_off(server, admin, harness, sign):
    task = await admin.new_task(maxCostUsd=1)
    await harness.play(cost(1 - 0.125))
    turn = await harness.take()
    # A smaller total is from an agent that has restarted.
    await update(harness, turn, 1, chunk("so far"), cost(0.25))
    assert (await task.get())["status"] == "running"
    if sign == "time":
        server.clock.advance(seconds=5)
    else:
        await update(harness, turn, 3, cost(0.5), cost(0.75))
    assert await harness.cancelled() == turn["id"]
    assert "passed the cap of $1" in (await task.ending())["error"]
    assert (await task.get())["reports"]["report"] == "so far"


async def test_a_cap_is_refused_for_an_agent_that_is_known_to_report_no_cost(admin, harness):
    old = await admin.new_task("old", maxCostUsd=1, cron="@yearly")
    await harness.register(agents=[{"id": "fake", "reportsCost": False}])
    with refused("invalid_params", "reports no cost"):
        await admin.new_task(maxCostUsd=1)
    await old.do("update", priority=1)


@pytest.mark.parametrize("last_words", [DONE, "Still going."])
async def test_a_cap_that_can_not_apply_is_never_silent(admin, harness, last_words):
    task = await admin.new_task(maxCostUsd=1)
    await harness.play(TOOL)
    await harness.play(TOOL, last_words)
    run, is_done = await task.ending(), last_words == DONE
    assert run["result"] == ("done" if is_done else "failed")
    assert "reported no cost" in run["warning" if is_done else "error"]


@pytest.mark.parametrize("when", ["before its finish", "after its finish"])
async def test_a_run_that_is_cut_off_keeps_the_cost_that_comes_later(admin, harness, when):
    task = await admin.new_task()
    turn, session = await harness.take(), await task.session()
    await task.do("stop")
    if when == "before its finish":
        await update(harness, turn, 1, cost(0.5))
    await harness.finish(await harness.cancelled(), "cancelled")
    await harness.call("agent.update", agentSessionId=session.id, updates=[cost(0.5)])
    await session.prompt("someone's own")
    await harness.play(cost(9))

    run = await task.ending()
    on_disk = json.loads((await task.folder() / "result.json").read_text())
    listed = (await admin.call("task.list"))["tasks"][0]["executions"][0]
    [digested] = (await admin.call("digest.get"))["runs"]
    assert [each["costUsd"] for each in (run, on_disk, listed, digested)] == [0.5] * 4
