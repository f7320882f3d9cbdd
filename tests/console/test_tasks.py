"""Tasks and settings, in real browsers."""

import pytest
from playwright.async_api import expect

from tests.support.browser import button, dialog, field, prompts
from tests.support.wire import DONE, TaskOnWire

pytestmark = pytest.mark.heavy


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


async def test_a_cron_task_is_made_and_its_report_read(browsers, server, admin, harness):
    page = await browsers.open(server, timezone_id="Europe/Berlin")
    await link(page, "Schedule a task").click()
    await field(page, "Key").fill("nightly")
    await field(page, "What to do").fill("Tidy up")
    await field(page, "When").select_option("cron")
    await field(page, "Cron expression").fill("0 25 * * *")
    await expect(page.locator("form .notice.warn")).to_contain_text("25")
    await field(page, "Cron expression").fill("30 2 * * 1-5")
    await expect(page.get_by_text("At 02:30, Monday through Friday")).to_be_visible()
    await expect(field(page, "Next runs").get_by_role("listitem")).to_have_text(
        ["1 Jan 2027, 02:30", "4 Jan 2027, 02:30", "5 Jan 2027, 02:30"]
    )
    await button(page, "Create").click()
    await expect(page.get_by_text("run yet")).to_be_visible()

    server.clock.advance(minutes=90)
    await harness.play(f"Tidied **three** files.\n\n{DONE}")
    await link(page, "Digest").click()
    await link(page, "nightly").click()
    await expect(field(page, "Report").locator("strong")).to_have_text("three")
    await expect(page.locator(".timeline li")).to_contain_text(["Next run", "Done"])
    await link(page, "Open its session").click()
    await expect(prompts(page)).to_contain_text(["Tidy up"])


@pytest.mark.parametrize("schedule", ["2026-07-01 09:30:15", "2026-07-01T01:30+01:00"])
async def test_an_edit_changes_only_what_was_touched(browsers, server, admin, harness, schedule):
    task = await admin.new_task(schedule=schedule, timezone="Asia/Tokyo", check="true")
    await harness.play(DONE)
    await harness.do_job()
    await task.ending()
    before = await task.get()
    page = await browsers.open(server, "tasks/task/edit")
    await expect(field(page, "Time")).to_have_value("2026-07-01T09:30")
    await field(page, "Check").fill("")
    await page.get_by_text("Limits and other options").click()
    await field(page, "Time limit (minutes)").fill("1.5")
    await button(page, "Save").click()
    await expect(button(page, "Run now")).to_be_visible()
    del before["check"]
    await admin.call("config.set", priority=9)
    assert await task.get() == before | {"timeoutMs": 90_000, "priority": 9}


async def test_a_refused_form_keeps_its_text(browsers, server, admin, harness):
    await admin.new_task("taken", cron="@daily")
    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("taken")
    await field(page, "What to do").fill("A long text")
    await button(page, "Create and run").click()
    await expect(page.get_by_role("alert")).to_contain_text("taken")
    await field(page, "Key").fill("free")
    await button(page, "Create and run").click()
    await expect(button(page, "Stop the run")).to_be_visible()
    assert (await TaskOnWire(admin, "free").get())["body"] == "A long text"
    await page.goto(page.url.replace("tasks/free", "new-task"))
    await expect(field(page, "What to do")).to_have_value("")


async def test_the_whole_form_outlasts_a_reload_until_discarded(browsers, server, harness):
    page = await browsers.open(server, "new-task")
    await field(page, "What to do").fill("Only at night")
    await field(page, "When").select_option("cron")
    await page.get_by_text("Limits and other options").click()
    await field(page, "Cost limit (USD)").fill("2")
    await page.reload()
    await expect(field(page, "When")).to_have_value("cron")
    await page.get_by_text("Limits and other options").click()
    await expect(field(page, "Cost limit (USD)")).to_have_value("2")
    await button(page, "Discard changes").click()
    await expect(field(page, "What to do")).to_have_value("")


async def test_a_run_never_shows_the_report_of_another(browsers, server, admin, harness):
    task = await admin.new_task()
    await harness.play(f"The first.\n\n{DONE}")
    await task.ending()
    server.clock.advance(minutes=1)
    await admin.call("task.rerun", key="task", force=True)
    await harness.play(f"The second.\n\n{DONE}")
    page = await browsers.open(server, "tasks/task")
    await expect(field(page, "Report")).to_contain_text("The second.")
    await expect(page.locator(".timeline a")).to_have_count(2)
    await server.stop()
    await page.locator(".timeline a").last.click()
    await expect(page.get_by_text("The second.")).to_have_count(0)


async def test_the_board_filters_searches_and_archives(browsers, server, admin, harness):
    for key in ("old-1", "old-2", "keep"):
        await admin.new_task(key, cron="@daily")
    page = await browsers.open(server, "tasks")
    keys = page.locator("main .row-link")
    await admin.new_task("busy")
    await field(page, "Status").select_option("running")
    await expect(keys).to_have_text(["busy"])
    await field(page, "Status").select_option("")
    await field(page, "Select keep").check()
    await field(page, "Search").fill("old")
    await expect(keys).to_have_count(2)
    await field(page, "Select all").check()
    await button(page, "Archive 2 tasks").click()
    await expect(page.get_by_text("No task matches")).to_be_visible()
    await field(page, "Include archived").check()
    await expect(keys).to_have_count(2)
    assert {each["key"] for each in (await admin.call("task.list"))["tasks"]} == {"keep", "busy"}


async def test_an_admin_sets_defaults_and_manages_tokens(browsers, server, admin):
    page = await browsers.open(server, "settings/defaults")
    await field(page, "Tasks running at once").fill("7")
    await button(page, "Save").click()
    await expect(page.get_by_text("Saved.")).to_be_visible()
    assert (await admin.call("config.get"))["maxConcurrent"] == 7

    await link(page, "Tokens").click()
    await button(page, "New token").click()
    await field(page, "Name").fill("carol")
    await button(page, "Create").click()
    carol = await server.connect(await page.locator(".secret code").inner_text())
    await button(page, "Close").click()
    await expect(button(page, "New token")).to_be_focused()
    await button(page.locator("li", has_text="carol"), "Revoke").click()
    await button(dialog(page), "Revoke").click()
    assert await carol.closed() == 4401


async def test_the_form_says_that_asking_waits_and_offers_the_choices_for_a_night(
    browsers, server, admin, harness
):
    await harness.register(workspaces=[{"id": "site"}])
    await admin.call("config.set", workspace="site")
    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("task")
    await field(page, "What to do").fill("Tidy up")
    await expect(field(page, "Choices for a night")).to_contain_text("stop and wait for you")
    await expect(page.get_by_text("may act without asking")).to_be_visible()
    await button(page, "Allow everything, in a worktree").click()
    await expect(field(page, "Choices for a night")).to_be_hidden()
    await button(page, "Create and run").click()
    await expect(button(page, "Stop the run")).to_be_visible()
    task = await TaskOnWire(admin, "task").get()
    assert (task["permissions"], task["isolation"]) == ("allow", "worktree")


async def test_a_failure_is_dismissed_from_the_digest(browsers, server, admin, harness):
    await admin.new_task(maxBlockedResumes=0)
    await harness.play("GOAL: blocked no key")
    page = await browsers.open(server)
    await expect(page.get_by_text("0 of 1 run done")).to_be_visible()
    await button(page, "Dismiss").click()
    await expect(page.get_by_text("Needs you")).to_be_hidden()
    assert (await admin.call("digest.get"))["attention"] == []
