"""`turnkeeper usage`, and how the command line speaks of the caps."""

import pytest

from tests.support.wire import TOOL, cost

pytestmark = pytest.mark.heavy


async def test_usage_and_the_caps_are_put_in_words(machine, server, admin, harness, session):
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    await session.prompt("of unknown cost")
    await harness.complete()
    await machine.run("config", "maxCostUsdPerDay=1")
    added = await machine.run("task", "add", "--scratch", "--set", "maxTokens=5000", "nightly")
    assert "5,000 tokens" in added.out, added
    await harness.play(TOOL, cost(1.5), stopReason="end_turn", tokens=1200)

    usage = await machine.run("usage", "--since", "2027-01-01T00:00Z", "--by", "task")
    assert [line.split("\t")[:4] for line in usage.out.splitlines()] == [
        ["nightly", "$1.50", "1,200", "1"],
        ["(no task)", "unknown", "unknown", "1"],
        ["Total", "at least $1.50", "at least 1,200", "2"],
    ]
    assert "reached `maxCostUsdPerDay`" in (await machine.run("task", "show", "nightly")).out
    assert "The daily cap of $1 is reached" in (await machine.run("digest")).out
