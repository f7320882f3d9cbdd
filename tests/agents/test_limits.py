"""What Claude and Codex say of a usage limit besides that there is one."""

import pytest

from tests.support import model_limits
from tests.support.real_agents import on_a_subscription, real_agent_toml
from tests.support.wire import eventually
from turnkeeper_protocol.wire import timestamp

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_the_reset_and_the_quota_are_exact_on_a_compaction_too(name, machine, model):
    config = on_a_subscription(name, real_agent_toml(name, model, machine.home))
    await machine.serve(f"keep_awake = false\n{config}")
    session = await machine.admin.new_session()
    await session.run("«one»")
    await session.run("«two»")
    if name == "codex":
        model.limit, model.limit_seconds = model_limits.no_credit, 3600
        broke = await session.run("«three»")
        assert (broke["state"], "continuedBy" in broke) == ("failed", False)

    model.limit, model.limit_seconds = getattr(model_limits, name), 3600
    for action in ({"type": "prompt", "prompt": "«four»"}, {"type": "compact"}):
        sent = await session.call("session.control", **action)
        await session.call("queue.resume")
        ending = await session.ending(sent["actionId"])
        reset = timestamp(model.resets_at * 1000)
        assert (await session.snapshot())["waiting"]["until"] == reset
        await session.call("queue.remove", actionId=ending["continuedBy"])

    async def quota():
        return (await machine.admin.call("quota.list"))["agents"][0].get("quota")

    assert await eventually(quota) == [{"name": "5 hours", "usedPercent": 100, "resetsAt": reset}]
