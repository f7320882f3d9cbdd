"""Tasks and settings, in real browsers."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import link
from tests.support.browser import (
    DESKTOP,
    PHONE,
    address,
    before_call,
    button,
    dialog,
    field,
    prompts,
)
from tests.support.wire import DONE, TaskOnWire, eventually
from turnkeeper_protocol.task_files.reader import SUFFIXES

pytestmark = pytest.mark.heavy


async def test_a_cron_task_is_made_and_its_report_read(browsers, server, admin, harness):
    page = await browsers.open(server, timezone_id="Europe/Berlin")
    await link(page, "Schedule a task").click()
    await field(page, "Key").fill("nightly")
    await field(page, "What to do").fill("Tidy up")
    await field(page, "When").select_option("cron")
    await field(page, "Cron expression").fill("0 25 * * *")
    await expect(page.get_by_text("the hour must be")).to_contain_text("Cron expression")
    await field(page, "Cron expression").fill("30 2 * * 1-5")
    await expect(page.get_by_text("At 02:30, Monday through Friday")).to_be_visible()
    await expect(field(page, "Next runs").get_by_role("listitem")).to_have_text(
        [f"{day} Jan 2027, 02:30 CET" for day in ("Fri, 1", "Mon, 4", "Tue, 5")]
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
    await expect(page.get_by_text("1 run: 1 failed.")).to_be_visible()
    await button(page, "Dismiss").click()
    await expect(page.get_by_text("Needs you")).to_be_hidden()
    assert (await admin.call("digest.get"))["attention"] == []


async def run_again(server, harness, task, report):
    server.clock.advance(minutes=1)
    await task.do("rerun", force=True)
    await harness.play(f"{report}\n\n{DONE}")
    return await task.ending()


@pytest.mark.parametrize(("choice", "keeps"), [("and then too", True), ("instead", False)])
async def test_run_now_asks_what_becomes_of_a_set_time(
    browsers, server, admin, harness, choice, keeps
):
    task = await admin.new_task(schedule="2027-01-05T08:00")
    page = await browsers.open(server, "tasks/task")
    await button(page, "Run now").click()
    await expect(dialog(page)).to_contain_text(re.compile("5 Jan.*08:00 UTC"))
    await dialog(page).get_by_role("button", name=choice).click()
    await harness.play(DONE)
    after = await task.until(lambda now: now["executions"][-1].get("result"))
    assert ("nextRunAt" in after) == keeps


@pytest.mark.parametrize("when", [{"schedule": "2027-01-05T08:00"}, {"cron": "0 8 5 * *"}])
async def test_a_run_that_waits_is_called_off(browsers, server, admin, harness, when):
    task = await admin.new_task(**when)
    before = await task.get()
    await harness.close()
    page = await browsers.open(server, "tasks/task")
    await button(page, "Run now").click()
    if "schedule" in when:
        await button(page, "Run now instead").click()
    await expect(page.get_by_text("Due, but its harness is offline")).to_be_visible()
    await button(page, "Call off the run").click()
    await expect(button(page, "Run now")).to_be_visible()
    assert await task.get() == before


async def test_restoring_a_task_that_is_due_asks_first(browsers, server, admin, harness):
    task = await admin.new_task(schedule="2027-01-01T08:00")
    await task.do("archive")
    server.clock.advance(minutes=24 * 60)
    page = await browsers.open(server, "tasks/task")
    await button(page, "Restore").click()
    await expect(dialog(page)).to_contain_text("starts at once")
    assert "archivedAt" in await task.get()
    await button(dialog(page), "Restore").click()
    await expect(button(page, "Stop the run")).to_be_visible()


async def test_a_run_of_any_age_opens_with_its_result_and_session(browsers, server, admin, harness):
    task = await admin.new_task(cron="@yearly")
    runs = [await run_again(server, harness, task, f"Report {number}.") for number in range(102)]
    page = await browsers.open(server)
    for number in (70, 0):
        await page.goto(f"{address(server)}#/tasks/task/runs/{runs[number]['id']}")
        await expect(field(page, "Report")).to_contain_text(f"Report {number}.")
        await expect(field(page, "Report").locator(".badge")).to_have_text("Done")
        await expect(link(page, "Open its session")).to_have_attribute(
            "href", f"#/sessions/{runs[number]['sessionId']}"
        )


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_choosing_a_run_brings_its_report_into_sight(
    browsers, server, admin, harness, device
):
    task = await admin.new_task(cron="@yearly")
    for number in range(25):
        await run_again(server, harness, task, f"Report {number}.")
    page = await browsers.open(server, "tasks/task", **device)
    await button(page, "Show more").click()
    runs = page.locator(".timeline a")
    await expect(runs).to_have_count(25)
    await runs.last.click()
    await expect(page.get_by_text("Report 0.")).to_be_in_viewport()
    await expect(runs).to_have_count(25)
    await page.go_back()
    await expect(runs.last).to_be_in_viewport()


async def test_back_and_a_reload_keep_the_search_the_filters_and_the_place(
    browsers, server, admin, harness
):
    for number in range(130):
        await admin.new_task(f"sweep {number}", cron="@daily")
    await admin.new_task("other", cron="@daily")
    page = await browsers.open(server, "tasks")
    await field(page, "Search").fill("sweep ")
    await field(page, "Status").select_option("pending")
    await field(page, "Include archived").check()
    await expect(page.locator(".total")).to_have_text("100 of 130 tasks")
    await button(page, "Show more").click()
    await expect(page.locator(".total")).to_have_text("130 tasks")
    row = page.locator("main .row-link").nth(115)
    key = await row.inner_text()

    for come_back in (page.go_back, link(page, "All tasks").click):
        await row.click()
        await expect(page.get_by_role("heading", name=key)).to_be_in_viewport()
        await come_back()
        await expect(row).to_be_in_viewport()
    await page.reload()
    await expect(row).to_be_in_viewport()
    await expect(field(page, "Search")).to_have_value("sweep ")
    await expect(field(page, "Status")).to_have_value("pending")
    await expect(field(page, "Include archived")).to_be_checked()


@pytest.mark.parametrize(
    ("path", "label", "value"), [("", "Period", "7"), ("settings/webhooks", "State", "failed")]
)
async def test_the_other_filters_are_in_the_address_too(browsers, server, path, label, value):
    page = await browsers.open(server, path)
    await field(page, label).select_option(value)
    await link(page, "Sessions").click()
    await field(page, "Include the runs of tasks").check()
    await page.go_back()
    await expect(field(page, label)).to_have_value(value)
    await page.go_forward()
    await expect(field(page, "Include the runs of tasks")).to_be_checked()


async def test_select_all_takes_every_match_and_not_only_the_loaded(
    browsers, server, admin, harness
):
    for number in range(105):
        await admin.new_task(f"old {number}", cron="@daily")
    await admin.new_task("old and busy")
    await admin.new_task("keep", cron="@daily")
    page = await browsers.open(server, "tasks?search=old")
    await expect(page.locator(".total")).to_have_text("100 of 106 tasks")
    await field(page, "Select all").check()
    await button(page, "Archive 105 tasks").click()
    await expect(page.locator(".total")).to_have_text("1 task")
    left = (await admin.call("task.list"))["tasks"]
    assert {each["key"] for each in left} == {"keep", "old and busy"}


async def test_times_are_on_the_readers_clock_and_name_its_zone(browsers, server, admin, harness):
    await admin.new_task(cron="0 2 * * *", missed="skip")
    server.clock.advance(minutes=180)
    page = await browsers.open(server, timezone_id="Europe/Berlin")
    await expect(field(page, "Needs you").locator("time")).to_contain_text("03:00 CET")
    await expect(page.locator("main")).not_to_contain_text(re.compile(r"\dT\d"))
    await link(page, "task").click()
    await expect(page.locator(".timeline time")).to_contain_text(["03:00 CET"] * 2)


async def test_a_stop_that_comes_after_the_run_does_nothing(browsers, server, admin, harness):
    task = await admin.new_task(cron="@daily")
    await task.do("rerun")
    await harness.take()
    page = await browsers.open(server, "tasks/task")
    sent = asyncio.Event()

    async def end_the_run():
        await task.do("stop")
        await task.ending()
        sent.set()

    await before_call(page, "task.stop", end_the_run)
    await page.reload()
    await button(page, "Stop the run").click()
    await sent.wait()
    # Once a later call is done, so is the stop.
    await button(page, "Archive").click()
    archived = await task.until(lambda now: "archivedAt" in now)
    assert not archived.get("paused")


async def test_a_schedule_in_words_joins_the_day_fields_as_the_server_does(
    browsers, server, admin, harness
):
    await admin.new_task("both", cron="0 2 */2 * mon")
    await admin.new_task("either", cron="0 2 1 * mon")
    page = await browsers.open(server, "tasks")
    await expect(page.get_by_text("every 2 days in a month, only on Monday")).to_be_visible()
    await expect(page.get_by_text("day 1 of the month, and on Monday")).to_be_visible()


async def test_an_address_with_a_bad_filter_can_be_mended(browsers, server, admin, harness):
    await admin.new_task(cron="@daily")
    page = await browsers.open(server, f"tasks?workspace=gone&search={'x' * 201}")
    await expect(page.get_by_role("alert")).to_contain_text("Search must have at most 200")
    await field(page, "Search").fill("")
    await expect(field(page, "Workspace")).to_have_value("gone")
    await field(page, "Workspace").select_option("")
    await expect(link(page, "task")).to_be_visible()


async def test_the_inbox_lists_the_files_that_it_leaves_and_why(browsers, server, admin):
    (server.data / "inbox/plan.docx").write_text("Tidy up")

    async def ignored():
        server.clock.advance(seconds=3)
        return (await admin.call("inbox.get")).get("ignored")

    await eventually(ignored)
    page = await browsers.open(server, "settings/inbox")
    await expect(field(page, "Ignored files")).to_contain_text("plan.docxIts name doesn't end in")
    for suffix in SUFFIXES:
        await expect(page.get_by_text("The inbox takes")).to_contain_text(suffix)


async def test_the_workspace_sandbox_is_chosen_where_the_harness_has_it(browsers, server, admin):
    await server.harness(agents=[{"id": "fake", "sandbox": "basic", "maxSandbox": "workspace"}])
    page = await browsers.open(server)
    await link(page, "Schedule a task").click()
    await field(page, "Key").fill("confined")
    await field(page, "What to do").fill("Tidy up")
    await expect(field(page, "Sandbox").locator("option")).to_have_count(2)
    await field(page, "Sandbox").select_option("workspace")
    await button(page, "Create and run").click()
    await expect(page.get_by_role("heading", name="confined")).to_be_visible()
    assert (await admin.call("task.get", key="confined"))["task"]["sandbox"] == "workspace"
