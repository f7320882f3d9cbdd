"""Selecting rows, removing a workspace, and pruning."""

import pytest
from playwright.async_api import expect

from tests.support.browser import button, dialog, field

pytestmark = pytest.mark.heavy


async def confirm(page, opener, label):
    await button(page, opener).click()
    await button(dialog(page), label).click()


async def test_selected_sessions_and_tasks_are_deleted_or_restored(
    browsers, server, admin, harness
):
    for title in ("one", "two", "keep"):
        await admin.new_session(title=title)
        await admin.new_task(title, cron="@daily")
    await admin.call("task.archive", keys=["one", "two"])
    page = await browsers.open(server, "sessions")
    for title in ("one", "two"):
        await field(page, f"Select {title}").check()
    await confirm(page, "Delete 2 sessions", "Delete")
    await expect(page.locator("main .row-link")).to_have_text(["keep"])

    page = await browsers.open(server, "tasks?archived=1")
    await field(page, "Select all").check()
    await confirm(page, "Restore 2 tasks", "Restore")
    await expect(page.get_by_text("Restored 2 tasks.")).to_be_visible()
    await field(page, "Select keep").check()
    await confirm(page, "Delete 1 task", "Delete")
    await expect(page.locator("main .row-link")).to_have_count(2)
    assert {each["key"] for each in (await admin.call("task.list"))["tasks"]} == {"one", "two"}


async def test_what_was_shown_is_pruned_and_a_workspace_removed(browsers, server, admin, tmp_path):
    await server.built_in_harness()
    await admin.call("workspace.add", path=str(tmp_path), id="site")
    _, used = [await admin.new_session(workspace="site", title=each) for each in ("old", "used")]
    server.clock.advance(minutes=31 * 24 * 60)
    page = await browsers.open(server, "settings/disk")
    await expect(page.get_by_text("Sessions on the server")).to_be_visible()
    await button(page, "Show what would go").click()
    await expect(page.get_by_role("list", name="These can go").locator("li")).to_have_count(2)
    await used.prompt("back again")
    await confirm(page, "Remove 2 items", "Remove")
    await expect(page.get_by_text("used: It is running.")).to_be_visible()
    assert [each["title"] for each in (await admin.call("session.list"))["sessions"]] == ["used"]

    await page.get_by_role("link", name="Harnesses").click()
    await confirm(page, "Remove site", "Remove")
    await expect(page.get_by_text("Only scratch folders")).to_be_visible()
