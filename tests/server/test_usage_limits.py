"""A usage limit is waited out, by every session with that agent."""

import pytest

from tests.support.limits import HOUR, hit_limit
from tests.support.wire import refused, texts
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.wire import timestamp

AGENTS = [{"id": "fake"}, {"id": "other"}]


@pytest.fixture
async def harness(server):
    return await server.harness(agents=AGENTS)


async def waits_until(session):
    waiting = (await session.until_waiting_for("usageLimit"))["waiting"]
    return waiting["until"]


async def test_the_prompt_goes_again_when_the_limit_resets(server, admin, session, harness):
    file = {"uri": "file:///a", "name": "a"}
    first = await session.prompt("one", attachments=[file])
    turn = await harness.take(canInject=True)
    injecting = await session.begin(
        "queue.inject", actionId=(joined := await session.prompt("more"))
    )
    await harness.answer_injection(True)
    await injecting
    await session.prompts(*["later"] * 49)
    await hit_limit(harness, reset := server.clock.now() + HOUR, turn)

    snapshot = await session.snapshot()
    entry = snapshot["entries"][0]
    assert snapshot["waiting"] == {
        "reason": "usageLimit",
        "error": "limit reached",
        "until": timestamp(reset),
    }
    assert (entry["prompt"], entry["attachments"]) == ("one\n\nmore", [file])
    assert (entry["continues"], entry["actorUserId"]) == (first, "admin")
    for each in (first, joined):
        ending = await session.ending(each)
        assert (ending["state"], ending["stopReason"], ending["continuedBy"]) == (
            "failed",
            "usage_limit",
            entry["actionId"],
        )
    with refused("invalid_state", entry["actionId"]):
        await session.call("queue.retry", actionId=first)
    with refused("id_conflict"):
        await session.control("compact", entry["actionId"])
    digest = await admin.call("digest.get")
    assert (digest["attention"], digest["totals"]["prompts"]) == ([], 0)
    assert [each["at"] for each in digest["waiting"]] == [timestamp(reset)]

    await server.restart()
    harness = await server.harness(agents=AGENTS, instanceId="two")
    server.clock.advance(ms=HOUR - 1)
    assert await harness.started() == []
    server.clock.advance(ms=1)
    note, _, prompt = (await harness.take())["prompt"].partition("\n\n")
    assert ("may have done part" in note, prompt) == (True, "one\n\nmore")


async def test_it_is_no_unseen_failure_and_can_be_edited_or_removed(session, harness):
    await session.prompt("one")
    await hit_limit(harness)
    await session.prompt("two", holdAfterFailure=True)
    continuation = (await session.snapshot())["entries"][0]["actionId"]
    await session.call("queue.edit", actionId=continuation, prompt="changed")
    assert (texts(await session.snapshot()), await session.waits_for()) == (
        ["changed", "two"],
        "usageLimit",
    )
    await session.call("queue.remove", actionId=continuation)
    await session.call("queue.resume")
    assert (await harness.take())["prompt"] == "two"


async def test_without_a_time_the_wait_doubles_and_ends_after_26_hours(server, session, harness):
    await session.prompts("one", "two")
    began, minutes = server.clock.now(), [1, 2, 4, 8, 16, *[30] * 50, 29]
    for wait in minutes:
        await hit_limit(harness)
        assert await waits_until(session) == timestamp(server.clock.now() + wait * 60_000)
        server.clock.advance(minutes=wait)
    assert server.clock.now() == began + 26 * HOUR
    last = await hit_limit(harness)
    assert "continuedBy" not in await session.ending(last["id"])
    assert (texts(await session.snapshot()), await session.waits_for()) == (["two"], "turnFailed")


async def test_others_wait_without_a_try_and_other_agents_go_on(server, admin, session, harness):
    await session.prompt("one")
    await hit_limit(harness, reset := server.clock.now() + HOUR)
    same, other = await admin.new_session(), await admin.new_session(agentPreset="other")
    await same.prompt("waits")
    await other.prompt("goes")
    assert await waits_until(same) == timestamp(reset)
    assert (await harness.complete())["prompt"] == "goes"
    assert (await admin.call("quota.list"))["agents"] == [
        {"harness": "bench", "agentPreset": "fake", "limitedUntil": timestamp(reset)}
    ]
    server.clock.advance(ms=HOUR)
    assert {(await harness.take())["agentSessionId"] for _ in range(2)} == {session.id, same.id}


@pytest.mark.parametrize("outcome", ["limited", "completed", "still running"])
async def test_after_a_guess_one_turn_tries_for_all(server, admin, harness, outcome):
    sessions = [await admin.new_session() for _ in range(3)]
    for each in sessions:
        await each.prompt("go")
    for turn in [await harness.take() for _ in sessions]:
        await hit_limit(harness, turn=turn)
    assert {await waits_until(each) for each in sessions} == {
        timestamp(server.clock.now() + 60_000)
    }

    server.clock.advance(minutes=1)
    trial = await harness.take()
    assert len(await harness.started()) == 4
    if outcome == "limited":
        await hit_limit(harness, turn=trial)
        assert {await waits_until(each) for each in sessions} == {
            timestamp(server.clock.now() + 120_000)
        }
        return
    await harness.finish(trial["id"]) if outcome == "completed" else server.clock.advance(
        seconds=30
    )
    assert len({(await harness.take())["agentSessionId"] for _ in range(2)}) == 2


async def test_a_resume_tries_at_once_and_its_success_frees_the_rest(
    server, admin, session, harness
):
    await session.prompt("one")
    await hit_limit(harness, server.clock.now() + HOUR)
    await (await admin.new_session()).prompt("waits")
    await session.call("queue.resume")
    await harness.complete()
    assert (await harness.take())["prompt"] == "waits"


async def test_a_stopped_turn_or_one_whose_author_lost_access_is_not_continued(
    server, session, harness
):
    await session.prompt("one")
    turn = await harness.take()
    await session.control("stop")
    await hit_limit(harness, turn=turn)
    assert (await session.snapshot())["entries"] == []

    bob = await server.sign_in("bob")
    await session.call("session.grant", name="bob", level="edit")
    await bob.on(session).prompt("two")
    server.clock.advance(minutes=1)
    turn = await harness.take()
    await session.call("session.grant", name="bob", level="none")
    await hit_limit(harness, turn=turn)
    assert (await session.snapshot())["entries"] == []


async def test_a_quota_is_shown_until_it_resets(server, admin, session, harness):
    quota = [
        {"name": "5 hours", "usedPercent": 81.5, "resetsAt": timestamp(server.clock.now() + HOUR)}
    ]
    await harness.call("agent.report", agentSessionId=session.id, quota=quota)
    await server.restart()
    [listed] = (await server.admin.call("quota.list"))["agents"]
    assert listed == (await server.admin.on(session).call("session.get"))["quota"]
    assert listed["quota"] == quota
    server.clock.advance(ms=HOUR)
    assert (await server.admin.call("quota.list"))["agents"] == []


async def test_injected_prompts_cannot_grow_a_continuation_past_a_frame(server, session, harness):
    async def inject_through_limits():
        for _ in range(4):
            turn = await harness.take(canInject=True)
            for _ in range(3):
                action_id = await session.prompt("x" * LIMITS.prompt_bytes)
                injecting = await session.begin("queue.inject", actionId=action_id)
                await harness.answer_injection(True)
                await injecting
            await hit_limit(harness, turn=turn)
            await session.call("queue.resume")

    await session.prompt("one")
    with refused("queue_full"):
        await inject_through_limits()
