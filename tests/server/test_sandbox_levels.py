"""Who may change a level of sandbox."""

import pytest

from tests.support.wire import refused

AGENTS = [{"id": "fake", "sandbox": "basic", "maxSandbox": "workspace"}]


@pytest.fixture
async def harness(server):
    return await server.harness(agents=AGENTS, users=["*"])


async def test_a_bot_can_tighten_it_and_only_a_person_can_loosen_it(server, admin, harness):
    bot = await server.sign_in("helper", "bot", actsFor="admin")
    session, task = await bot.new_session(), await bot.new_task(schedule="2030-01-01T00:00:00Z")
    for method, own in [
        ("session.update", {"agentSessionId": session.id}),
        ("task.update", {"key": task.key}),
    ]:
        await bot.call(method, **own, sandbox="workspace")
        with refused("forbidden", "`sandbox`"):
            await bot.call(method, **own, sandbox="basic")
        await admin.call(method, **own, sandbox="basic")
