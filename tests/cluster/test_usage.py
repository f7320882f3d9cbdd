"""The daily cap counts what every node has heard, and holds on all of them."""

import pytest

from tests.support.wire import DONE, cost

pytestmark = pytest.mark.heavy


async def test_spending_on_two_nodes_holds_back_a_task_on_a_third(nodes):
    first, second, third = nodes
    await third.admin.call("config.set", maxCostUsdPerDay=1)
    for name, node in (("one", first), ("two", second)):
        harness = await node.harness(name)
        await (await node.admin.new_session(harness=name)).prompt("go")
        await harness.play(cost(0.5))
    task = await third.admin.new_task(harness="two")
    assert (await task.get())["waiting"] == "dailyCap"
    first.clock.advance(minutes=24 * 60)
    await harness.play(DONE)
    assert (await task.ending())["result"] == "done"
