"""Which hints the server passes on to a harness."""

import pytest

from tests.support.jobs import MADE, OFFER, edit, job, with_repository
from tests.support.limits import HOUR, hit_limit
from tests.support.wire import SessionOnWire, refused
from turnkeeper_server.features.sessions.calls.hints import HINTS_A_MINUTE

CAN = {"can": [*OFFER["can"], "prepare"]}


@pytest.fixture
async def harness(server):
    return await server.harness(**OFFER | CAN)


async def hints(harness):
    await harness.settle()
    return [each["params"] for each in harness.received("agent.prepare")]


async def test_a_flood_of_hints_is_dropped_and_costs_nobody_else_theirs(server, harness, session):
    alice = await server.sign_in("alice")
    await session.call("session.grant", name="alice", level="edit")
    for _ in range(HINTS_A_MINUTE + 5):
        await alice.on(session).call("session.prepare")
    await session.call("session.prepare")
    server.clock.advance(minutes=1)
    await alice.on(session).call("session.prepare")
    people = [each["actorUserId"] for each in await hints(harness)]
    assert people == [*["alice"] * HINTS_A_MINUTE, "admin", "alice"]


async def test_a_hint_makes_no_worktree_and_waits_for_no_job(admin, harness):
    creating = admin.begin("session.create", workspace="repo", isolation="worktree")
    session = SessionOnWire(admin, (await with_repository(harness, creating))["agentSessionId"])
    await session.call("session.prepare")
    assert (await hints(harness), harness.received("job.start")) == ([], [])

    await session.prompt("Edit.")
    await job(harness, "worktree", **MADE)
    await edit(harness, "a")
    await session.call("session.prepare")
    await session.begin("changes.land")
    await harness.next("job.start")
    await session.call("session.prepare")
    assert [each["workspacePath"] for each in await hints(harness)] == [MADE["folder"]]


async def test_no_agent_is_started_during_its_usage_limit(server, admin, harness, session):
    await session.prompt("Work.")
    await hit_limit(harness, server.clock.now() + HOUR)
    await (await admin.new_session()).call("session.prepare")
    assert await hints(harness) == []


async def test_someone_whom_the_harness_no_longer_serves_is_refused(server, harness):
    session = await (await server.sign_in("alice")).new_session()
    await harness.register(users=[], **CAN)
    with refused("forbidden", "no longer lists"):
        await session.call("session.prepare")
