"""The digest counts everything, and what needs a person stays until it is dealt with."""

import pytest

from tests.support.wire import DONE, cost, eventually, permission, refused

pytestmark = pytest.mark.usefixtures("harness")
WEEK = {"minutes": 7 * 24 * 60}


async def needs(wire):
    return [(each["kind"], each.get("id")) for each in (await wire.call("digest.get"))["attention"]]


@pytest.fixture
async def failed(admin, harness):
    task = await admin.new_task("bad", maxBlockedResumes=0)
    await harness.play("GOAL: blocked no key \0", cost(1))
    return task


async def test_the_digest(server, admin, harness, session):
    await session.prompt("yesterday")
    await harness.play("old news")
    server.clock.advance(minutes=25 * 60)
    await admin.new_task("good")
    await harness.play("All well.\n", DONE, cost(0.5))
    await admin.new_task("bad", maxBlockedResumes=0)
    await harness.play("GOAL: blocked no key")
    await session.prompts("tidy", "build", "push")
    await harness.play("Tidied.", cost(0.25))
    await harness.play(error="boom")
    asker = await admin.new_session()
    await harness.begin("turn.ask", actionId=await asker.prompt("ask"), question=permission())
    await harness.barrier()

    digest = await admin.call("digest.get")
    assert [
        (each["key"], each["result"], each.get("costUsd"), each["lastReply"])
        for each in digest["runs"]
    ] == [
        ("good", "done", 0.5, "All well.\nGOAL: complete"),
        ("bad", "failed", None, "GOAL: blocked no key"),
    ]
    assert [
        (each["prompt"], each["state"], each.get("costUsd"), each["lastReply"])
        for each in digest["prompts"]
    ] == [
        ("tidy", "completed", 0.25, "Tidied."),
        ("build", "failed", None, ""),
    ]
    assert {each["kind"]: each["text"] for each in digest["attention"]} == {
        "question": "the agent asks: rm -rf build",
        "queue": "1 queued, but paused because a turn failed: boom",
        "run": "failed: blocked: no key",
    }
    assert len((await admin.call("digest.get", since="2027-01-01"))["prompts"]) == 3
    others = await (await server.sign_in("alice")).call("digest.get")
    assert (others["runs"], others["prompts"], others["attention"]) == ([], [], [])


async def test_a_failure_outlasts_later_runs_and_the_totals_count_them_all(admin, harness, failed):
    for number in range(205):
        await admin.new_task(str(number))
        await harness.play(DONE, *[cost(0.5)] * (number > 0))
    digest = await admin.call("digest.get")
    assert (len(digest["runs"]), digest["truncated"]) == (200, True)
    assert digest["totals"] == {
        "runs": 206,
        "runsDone": 205,
        "prompts": 0,
        "promptsCompleted": 0,
        "costUsd": 103,
        "unknownCosts": 1,
    }
    assert await needs(admin) == [("run", "task:bad")]


async def test_the_totals_count_prompts_and_only_the_callers_own(server, admin, harness, session):
    await session.prompts("good", "bad")
    await harness.play(cost(0.25))
    await harness.play(error="\\u0000 \0")
    own = {"prompts": 2, "promptsCompleted": 1, "costUsd": 0.25, "unknownCosts": 1}
    assert own.items() <= (await admin.call("digest.get"))["totals"].items()
    others = (await (await server.sign_in("alice")).call("digest.get"))["totals"]
    assert (others["prompts"], "costUsd" in others) == (0, False)


@pytest.mark.parametrize("how", ["mended", "archived", "dismissed"])
async def test_a_failure_stays_until_it_is_dealt_with(server, admin, harness, failed, how):
    server.clock.advance(**WEEK)
    assert await needs(admin) == [("run", "task:bad")]
    if how == "mended":
        await failed.do("rerun")
        assert await needs(admin) == [("run", "task:bad")]
        await harness.play(DONE)
    elif how == "archived":
        await failed.do("archive")
    else:
        await admin.call("digest.dismiss", id="task:bad")
    assert await needs(admin) == []


async def test_a_stopped_run_mends_nothing_however_many_follow(admin, harness, failed):
    for _ in range(22):
        await failed.do("rerun")
        await harness.take()
        await failed.do("stop")
        await harness.finish(await harness.cancelled(), "cancelled")
    assert await needs(admin) == [("run", "task:bad")]


async def test_a_dismissed_task_comes_back_when_it_fails_again(admin, harness, failed):
    await admin.call("digest.dismiss", id="task:bad")
    await failed.do("rerun")
    await harness.play("GOAL: blocked again")
    assert await needs(admin) == [("run", "task:bad")]


async def test_a_skipped_run_stays_until_it_is_dismissed(server, admin):
    await admin.new_task(schedule="2027-01-01T01:00", missed="skip")
    server.clock.advance(minutes=120)
    await eventually(lambda: needs(admin))
    server.clock.advance(**WEEK)
    assert await needs(admin) == [("task", "task:task")]
    await admin.call("digest.dismiss", id="task:task")
    assert await needs(admin) == []


async def test_a_failed_turn_stays_until_someone_has_seen_it(server, admin, harness, session):
    await session.prompt("migrate")
    await harness.play(error="no database")
    server.clock.advance(**WEEK)
    [item] = (await admin.call("digest.get"))["attention"]
    assert item["text"] == "a turn failed: no database"
    await admin.call("digest.dismiss", id=item["id"])
    assert await needs(admin) == []


@pytest.mark.parametrize("how", ["mended", "dismissed"])
async def test_a_webhook_shows_once_it_has_failed_for_an_hour(
    server, admin, harness, receiver, how
):
    async def attempts(number):
        async def probe():
            [delivery] = (await admin.call("webhook.deliveries"))["deliveries"]
            return delivery["attempts"] == number

        await eventually(probe)

    receiver.status = 500
    await admin.new_task(webhook=receiver.url)
    await harness.play(DONE)
    await attempts(1)
    server.clock.advance(minutes=59)
    await attempts(2)
    assert await needs(admin) == []
    server.clock.advance(minutes=1)
    await attempts(3)
    [item] = (await admin.call("digest.get"))["attention"]
    assert all(words in item["text"] for words in ("failing for over an hour", "500"))

    alice = await server.sign_in("alice")
    await alice.call("digest.dismiss", id=item["id"])
    assert (await needs(alice), await needs(admin)) == ([], [("webhook", item["id"])])
    if how == "mended":
        receiver.status = 200
    else:
        await admin.call("digest.dismiss", id=item["id"])
    server.clock.advance(minutes=10)
    await attempts(4)
    assert await needs(admin) == []


async def test_an_unknown_id_is_refused(admin):
    with refused("not_found", "not the id of an item"):
        await admin.call("digest.dismiss", id="bad")
