"""`usage.get`, `maxCostUsdPerDay` and `maxTokens`."""

from datetime import datetime

import pytest

from tests.support.wire import DONE, TOOL, chunk, cost, refused
from turnkeeper_protocol.wire import epoch_ms

pytestmark = pytest.mark.usefixtures("harness")
MIDNIGHT = "2027-01-02T00:00:00.000Z"


def ended_with(tokens):
    return {"stopReason": "end_turn", "tokens": tokens}


async def costs(wire, **params):
    rows = (await wire.call("usage.get", **params))["rows"]
    return [(each.get("key"), each.get("costUsd"), each["turns"]) for each in rows]


async def is_held(task):
    """Wait until its run is held back, and return until when."""
    held = await task.until(lambda now: "cappedUntil" in now["executions"][-1])
    return held["executions"][-1]["cappedUntil"]


async def test_usage_outlasts_deletions(server, admin, harness, session):
    task = await admin.new_task("nightly")
    await harness.play(TOOL, cost(0.5), **ended_with(100))
    await harness.play(DONE)
    await session.prompts("a secret", "cut off")
    await harness.complete()
    turn = await harness.take()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[cost(0.25)], tokens=7)
    server.clock.advance(seconds=3)
    spent = (await admin.call("digest.get"))["totals"]

    await session.call("session.delete")
    await task.do("delete")
    assert (await admin.call("usage.get"))["total"] == {
        "costUsd": 0.75,
        "unknownCosts": 2,
        "tokens": 107,
        "unknownTokens": 2,
        "turns": 4,
        "durationMs": 3000,
    }
    assert await costs(admin, by="task") == [("nightly", 0.5, 2), (None, 0.25, 2)]
    totals = (await admin.call("digest.get"))["totals"]
    assert [(each["costUsd"], each["unknownCosts"]) for each in (spent, totals)] == [(0.75, 2)] * 2
    assert "secret" not in repr(await server.rows("SELECT * FROM usage"))


async def test_a_cost_is_unknown_until_it_is_reported(admin, harness, session):
    await session.prompt("one")
    await harness.complete()
    for total, known in ((0, None), (0.5, 0.5)):
        await harness.call("agent.update", agentSessionId=session.id, updates=[cost(total)])
        assert await costs(admin, by="agent") == [("fake", known, 1)]


async def test_a_turn_counts_for_whoever_queued_it(server, admin, harness):
    alice, bob = await server.sign_in("alice"), await server.sign_in("bob")
    session = await alice.new_session()
    await session.call("session.grant", name="bob", level="edit")
    for person, total in ((alice, 1), (bob, 3)):
        await person.on(session).prompt("go")
        await harness.play(cost(total))
    await session.call("session.delete")
    assert await costs(admin, by="person") == [("bob", 2, 1), ("alice", 1, 1)]
    assert await costs(alice, by="person") == [("alice", 1, 1)]
    assert await costs(bob) == [("2027-01-01", 2, 1)]
    assert (await alice.call("digest.get"))["totals"]["costUsd"] == 3


@pytest.mark.heavy
async def test_days_are_those_of_the_servers_zone(server):
    server.settings["timezone"] = "America/New_York"
    await server.restart()
    admin, harness = server.admin, await server.harness()
    session = await admin.new_session()
    # Summer time begins on the 14th, which has 23 hours.
    moments = ("03-14T04:59", "03-14T05:00", "03-15T03:59", "03-15T04:00")
    for total, moment in enumerate(moments, start=1):
        server.clock.time = epoch_ms(datetime.fromisoformat(f"2027-{moment}Z"))
        await session.prompt("go")
        await harness.play(cost(total))
    days = [("2027-03-13", 1, 1), ("2027-03-14", 2, 2), ("2027-03-15", 1, 1)]
    assert await costs(admin) == days
    assert await costs(admin, since="2027-03-14", until="2027-03-15") == days[1:2]
    with refused("invalid_params", "`since`"):
        await costs(admin, since="last week")


@pytest.mark.parametrize(
    "release", ["the day ends", pytest.param("the cap is raised", marks=pytest.mark.heavy)]
)
async def test_the_daily_cap_holds_back_runs_and_rounds(server, admin, harness, session, release):
    await admin.call("config.set", maxCostUsdPerDay=1)
    going = await admin.new_task("going", timeoutMs=60_000)
    await harness.play(TOOL, cost(1))
    due = await admin.new_task("due")
    assert (await is_held(going), (await due.get())["waiting"]) == (MIDNIGHT, "dailyCap")
    assert (await admin.call("digest.get"))["dailyCap"] == {
        "maxCostUsdPerDay": 1,
        "until": MIDNIGHT,
    }
    own = await session.prompt("A person's own prompt still runs.")
    assert (await harness.complete())["id"] == own

    server.clock.advance(minutes=24 * 60 - 1)
    await admin.call("config.set", maxCostUsdPerDay=0.5)
    assert len(await harness.started()) == 2
    if release == "the day ends":
        server.clock.advance(minutes=1)
    else:
        await admin.call("config.set", maxCostUsdPerDay=2)
    await harness.play(DONE)
    await harness.play(DONE)
    assert [(await each.ending())["result"] for each in (going, due)] == ["done"] * 2
    assert "dailyCap" not in await admin.call("digest.get")


@pytest.mark.heavy
@pytest.mark.parametrize("down_minutes", [0, 24 * 60])
async def test_a_held_run_goes_on_after_a_restart(server, admin, harness, down_minutes):
    await admin.call("config.set", maxCostUsdPerDay=1)
    task = await admin.new_task()
    await harness.play(TOOL, cost(2))
    await is_held(task)
    await server.stop()
    server.clock.advance(minutes=down_minutes)
    await server.start()
    task.wire = server.admin
    # It needs no harness while it waits.
    server.clock.advance(minutes=0 if down_minutes else 60)
    harness = await server.harness()
    server.clock.advance(minutes=0 if down_minutes else 23 * 60)
    await harness.play(DONE)
    assert (await task.ending())["result"] == "done"


async def test_a_run_gets_no_round_past_its_tokens(admin, harness):
    task = await admin.new_task(maxTokens=1000)
    await harness.play(TOOL, **ended_with(600))
    await harness.play(TOOL, **ended_with(600))
    run = await task.ending()
    assert (run["result"], run["tokens"]) == ("failed", 1200)
    assert run["error"] == "its 1,200 tokens passed the cap of 1,000"
    with refused("invalid_state", "`maxTokens`"):
        await task.do("reply", prompt="Go on.")

    await task.do("update", maxTokens=1500)
    await task.do("reply", prompt="Go on.")
    await harness.play(DONE, **ended_with(600))
    run = await task.ending()
    assert (run["result"], run["warning"]) == ("done", "its 1,800 tokens passed the cap of 1,500")


async def test_a_turn_that_goes_on_past_its_tokens_is_cut_off(server, admin, harness):
    task = await admin.new_task(maxTokens=1000)
    turn = await harness.take()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[chunk("…")], tokens=1100)
    server.clock.advance(seconds=5)
    await harness.finish(await harness.cancelled(), stopReason="cancelled", tokens=1150)
    run, total = await task.ending(), (await admin.call("usage.get"))["total"]
    assert (run["result"], run["tokens"], total["tokens"]) == ("failed", 1150, 1150)


@pytest.mark.parametrize("cap", [{"maxTokens": 1000}, {"maxCostUsd": 1}])
async def test_a_round_past_a_cap_is_not_taken_up_after_a_usage_limit(admin, harness, cap):
    task = await admin.new_task(**cap)
    await harness.play(TOOL, cost(1), stopReason="usage_limit", error="limit", tokens=1200)
    run = await task.ending()
    assert (run["result"], "the cap of" in run["error"]) == ("failed", True)
    assert (await (await task.session()).call("session.get"))["queued"] == 0


async def test_a_cap_on_tokens_that_can_not_apply_is_never_silent(admin, harness):
    task = await admin.new_task(maxTokens=1000)
    for ending in ({}, ended_with(1), {}):
        await harness.play(TOOL, **ending)
    assert "reported no tokens in 2 rounds" in (await task.ending())["error"]


async def test_a_total_of_nothing_is_an_unknown_cost(admin, session, harness):
    await session.prompt("one")
    await harness.play("Done.", cost(0))
    total = (await admin.call("usage.get"))["total"]
    assert (total.get("costUsd"), total["unknownCosts"]) == (None, 1)
