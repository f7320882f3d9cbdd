"""The usage page and the daily cap, in a real browser."""

import time

import pytest
from playwright.async_api import expect

from tests.support.browser import button, field
from tests.support.wire import TOOL, cost

pytestmark = pytest.mark.heavy


async def test_usage_is_drawn_and_the_cap_is_explained(browsers, server, admin, harness, session):
    server.clock.time = int(time.time() * 1000)
    await session.prompt("of unknown cost")
    await harness.complete()
    await admin.call("config.set", maxCostUsdPerDay=1)
    await admin.new_task("<b>nightly")
    await harness.play(TOOL, cost(1.5), stopReason="end_turn", tokens=1200)

    page = await browsers.open(server)
    await page.get_by_role("link", name="spending").click()
    await expect(page.get_by_role("definition").first).to_have_text("at least $1.50")
    await expect(page.get_by_role("img", name="Cost by day").locator(".unknown")).to_have_count(1)
    await field(page, "Rows").select_option("task")
    _, nightly, others = (page.get_by_role("row").nth(place) for place in range(3))
    await expect(nightly).to_contain_text("<b>nightly$1.501,200")
    await expect(others).to_contain_text("No taskunknownunknown")

    await page.get_by_role("link", name="Settings").click()
    await page.get_by_role("link", name="Defaults").click()
    await field(page, "Daily cap for all (USD)").fill("2.5")
    await button(page, "Save").click()
    await harness.take()
