"""Of several nodes, one sends each message."""

import pytest

from tests.support.chat_services import ChatServices, heard, text_of
from tests.support.wire import permission

pytestmark = pytest.mark.heavy


async def test_one_node_sends_and_another_takes_over_its_lease(nodes):
    first, second, third = nodes
    async with ChatServices() as services:
        harness = await second.harness()
        session = await third.admin.new_session()
        turn = await session.prompt("go")
        await first.admin.call("notify.add", url=services.own_ntfy, events=["question", "digest"])
        await harness.begin("turn.ask", actionId=turn, question=permission(title="may I"))
        await session.question()
        services.status = None
        await first.stop()
        await third.stop()
        await second.restart()  # Stopping a node has cleared the alarms of the shared clock.
        second.clock.advance(seconds=30)
        assert "may I" in text_of(await services.next())

        await second.stop()
        services.status = 200
        for node in nodes:
            await node.start()
        assert "may I" in await heard(services, first, minutes=1)
        for minutes in (8 * 60, 24 * 60, 24 * 60):
            assert "In the last 24 hours" in await heard(services, first, minutes=minutes)
        assert len(services.posts) == 5
