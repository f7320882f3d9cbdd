"""Sharing a task, and a teammate's reply, in real browsers."""

import pytest
from playwright.async_api import expect

from tests.support.browser import button, dialog, field
from tests.support.jobs import OFFER, edit

pytestmark = pytest.mark.heavy


async def test_a_task_is_shared_and_the_teammate_replies(browsers, server, admin):
    harness = await server.harness(**OFFER)
    await server.token("bob")
    task = await admin.new_task()
    await edit(harness)
    run = await task.ending()
    page = await browsers.open(server, "tasks/task")
    await button(page, "Share").click()
    await field(page, "Name").fill("bob")
    await dialog(page).get_by_role("combobox").select_option("edit")
    await button(dialog(page), "Share").click()
    await expect(field(page, "People with access")).to_contain_text("can edit")

    page = await browsers.open(server, "tasks/task", "bob")
    await expect(button(page, "Run now")).to_be_visible()
    await expect(button(page, "Delete")).to_have_count(0)
    page = await browsers.open(server, f"review/{run['sessionId']}", "bob")
    await button(page, "Reply").click()
    await field(page, "Message").fill("Once more.")
    await button(page, "Send").click()
    assert "Once more." in (await harness.take())["prompt"]
