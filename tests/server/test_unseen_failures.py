"""A prompt that asks for it doesn't run after a failure that its sender can't have seen."""

import pytest


async def send(session):
    reply = await session.control("prompt", prompt="now push it", holdAfterFailure=True)
    return reply["state"]


@pytest.fixture
async def failed(harness, session):
    action_id = await session.prompt("migrate")
    await harness.play(error="no database")
    return action_id


@pytest.fixture
async def as_bob(server, session):
    bob = await server.sign_in("bob")
    await session.call("session.grant", name="bob", level="edit")
    return bob.on(session)


async def test_it_is_held_with_the_cause_and_a_retry_goes_first(harness, session, failed):
    assert await send(session) == "queued"
    assert (await session.snapshot())["waiting"] == {"reason": "turnFailed", "error": "no database"}
    await session.call("queue.retry", actionId=failed)
    assert [(await harness.complete())["prompt"] for _ in range(2)] == ["migrate", "now push it"]


async def test_a_plain_prompt_runs(session, failed):
    assert (await session.control("prompt", prompt="next"))["state"] == "running"


async def test_a_turn_that_a_crash_cut_off_holds_it_too(server, harness, session):
    await session.prompt("migrate")
    await harness.take()
    await server.restart()
    await server.harness(instanceId="another")
    session = server.admin.on(session)
    assert (await send(session), await session.waits_for()) == ("queued", "interrupted")


async def test_the_last_of_a_backlog_holds_it_too(harness, session):
    await session.prompts("build", "migrate")
    await harness.complete()
    await harness.play(error="no database")
    assert await send(session) == "queued"


async def test_each_name_sees_for_itself(session, as_bob, failed):
    await as_bob.call("action.seen", actionId=failed)
    await session.call("action.seen", actionId="another turn")
    assert await send(session) == "queued"
    await session.call("queue.clear")
    assert await send(session) == "running"


async def test_someone_elses_later_turn_does_not_hide_your_own_failure(
    harness, session, as_bob, failed
):
    await as_bob.prompt("unrelated")
    await harness.complete()
    assert await send(as_bob) == "running"
    await harness.complete()
    assert await send(session) == "queued"


async def test_a_stop_is_no_failure(harness, session):
    await session.prompt("migrate")
    await harness.take()
    await session.control("stop")
    await harness.finish(await harness.cancelled(), "cancelled")
    assert await send(session) == "running"


async def test_a_session_that_goes_on_after_failures_holds_nothing(session, failed):
    await session.call("session.update", onFailure="continue")
    assert await send(session) == "running"
