"""The task form neither starts nor overwrites anything unannounced, and words its refusals."""

import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import has_problem, link
from tests.support.browser import button, field
from tests.support.wire import DONE, TaskOnWire

pytestmark = pytest.mark.heavy


@pytest.fixture
async def new_task(browsers, server, harness):
    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("task")
    await field(page, "What to do").fill("Tidy up")
    return page


async def save(page, name="Save"):
    await button(page, name).click()
    await expect(page.get_by_role("heading", name="Runs")).to_be_visible()


@pytest.mark.parametrize("schedule", ["2026-07-01 09:30:15", "2026-07-01T01:30+01:00"])
async def test_a_finished_one_off_runs_again_only_at_a_time_ahead(
    browsers, server, admin, harness, schedule
):
    task = await admin.new_task(schedule=schedule)
    await harness.play(DONE)
    await task.ending()
    page = await browsers.open(server, "tasks/task/edit")
    await field(page, "Time zone").fill("Asia/Tokyo")
    await save(page)
    moved = await task.get()
    assert (moved["timezone"], moved["status"]) == ("Asia/Tokyo", "done")

    await link(page, "Edit").click()
    # It is 09:00 in Tokyo.
    await field(page, "Time").fill("2027-01-01T08:59")
    await button(page, "Save").click()
    await has_problem(page, "Time", "Time has passed in Asia/Tokyo. Choose a later one.")
    assert await task.get() == moved
    await field(page, "Time").fill("2027-01-01T09:01")
    await save(page)
    assert (await task.get())["nextRunAt"] == "2027-01-01T00:01:00.000Z"


async def test_a_zone_in_which_the_time_has_passed_is_refused(browsers, server, admin, harness):
    await admin.new_task(schedule="2027-01-01T05:00")
    page = await browsers.open(server, "tasks/task/edit")
    await field(page, "Time zone").fill("Asia/Tokyo")
    await button(page, "Save").click()
    await has_problem(page, "Time", re.compile("has passed"))
    await field(page, "When").select_option("now")
    await save(page, "Save and run")
    await expect(button(page, "Stop the run")).to_be_visible()


async def test_an_abandoned_edit_is_announced_and_overwrites_nothing_unasked(
    browsers, server, admin, harness
):
    task = await admin.new_task(cron="@daily", check="make old")
    page = await browsers.open(server, "tasks/task/edit")
    await field(page, "What to do").fill("Mine")
    await field(page, "Check").fill("make mine")
    await field(page, "Cron expression").fill("@weekly")
    await expect(page.get_by_text("unsaved changes")).to_have_count(0)
    await link(page, "Back to the task").click()
    await task.do("update", content="Theirs", check="make theirs", timezone="Asia/Tokyo")

    await link(page, "Edit").click()
    await expect(page.get_by_text("unsaved changes from earlier")).to_contain_text(
        "“What to do”, “Check” and “Cron expression”"
    )
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("What to do and Check changed")
    await expect(field(page, "Conflict in Check")).to_contain_text("make theirs")
    await button(field(page, "Conflict in Check"), "Keep that").click()
    await button(page, "Replace it with mine").click()
    await save(page)
    saved = await task.get()
    assert [saved[name] for name in ("body", "check", "cron", "timezone")] == [
        "Mine",
        "make theirs",
        "@weekly",
        "Asia/Tokyo",
    ]


async def test_discarding_an_earlier_draft_is_undone(new_task):
    await new_task.reload()
    await button(new_task, "Discard them").click()
    await expect(field(new_task, "What to do")).to_have_value("")
    await button(new_task, "Undo").click()
    await expect(field(new_task, "What to do")).to_have_value("Tidy up")


async def test_the_preview_starts_at_the_start_date(browsers, server, admin, harness):
    task = await admin.new_task(cron="0 2 * * *", schedule="2027-03-01T02:00")
    page = await browsers.open(server, "tasks/task/edit")
    first = field(page, "Next runs").get_by_role("listitem").first
    await expect(first).to_have_text("Mon, 1 Mar 2027, 02:00 UTC")
    await field(page, "Not before").fill("2020-01-01T00:00")
    await expect(first).to_have_text("Fri, 1 Jan 2027, 02:00 UTC")
    await field(page, "Not before").fill("2027-04-01T02:01")
    await expect(first).to_have_text("Fri, 2 Apr 2027, 02:00 UTC")
    await save(page)
    assert (await task.get())["nextRunAt"] == "2027-04-02T02:00:00.000Z"


async def test_a_scratch_folder_is_chosen_over_the_default_workspace(admin, harness, new_task):
    await harness.register(workspaces=[{"id": "site"}])
    await admin.call("config.set", workspace="site")
    await new_task.reload()
    await field(new_task, "When").select_option("cron")
    await expect(field(new_task, "Workspace")).to_have_value("site")
    await button(new_task, "Allow everything, in a worktree").click()
    for choice, workspace, submit in (
        ("A scratch folder", None, "Create"),
        ("site", "site", "Save"),
    ):
        await field(new_task, "Workspace").select_option(label=choice)
        await save(new_task, submit)
        assert (await TaskOnWire(admin, "task").get()).get("workspace") == workspace
        await link(new_task, "Edit").click()


async def test_a_refusal_stands_beside_its_field_under_its_label_and_in_its_unit(new_task):
    page, minutes = new_task, "Time limit (minutes)"
    fold = page.get_by_text("Limits and other options")
    await fold.click()
    for label, text, words in (
        (minutes, "0", f"{minutes} must be more than 0."),
        (minutes, "9999999", f"{minutes} must be at most 525600."),
        ("Cost limit (USD)", "0", "Cost limit (USD) must be more than 0."),
        ("Rounds in all", "101", "Rounds in all must be at most 100."),
        ("Rounds in all", "1.5", "Rounds in all must be a whole number."),
        ("Deadline", "soon", re.compile("^Deadline")),
        ("Webhook", "ftp://files.test/", re.compile("^Webhook")),
        ("What to do", "  ", "What to do can't be empty."),
        ("Check", "# nothing", "Check has no command, so it could never fail."),
        ("Key", "a\x7fb", "Key can't be empty or hold control characters."),
    ):
        before = await field(page, label).input_value()
        await field(page, label).fill(text)
        await fold.click()
        await button(page, "Create and run").click()
        await has_problem(page, label, words)
        await expect(field(page, label)).to_be_focused()
        await expect(field(page, label)).to_be_in_viewport()
        await field(page, label).fill(before)
        await expect(page.get_by_role("alert")).to_have_count(0)
        if label in ("What to do", "Check", "Key"):
            await fold.click()


async def test_the_base_protection_and_landing_are_set_kept_and_cleared(
    browsers, server, admin, project
):
    async def saved():
        task = await TaskOnWire(admin, "task").get()
        return task.get("base"), task.get("protect"), task.get("land")

    async def edit():
        await save(page, "Save")
        await link(page, "Edit").click()
        return await saved()

    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("task")
    await field(page, "What to do").fill("Tidy up")
    await field(page, "When").select_option("cron")
    await field(page, "Cron expression").fill("0 2 1 6 *")
    await field(page, "Workspace").select_option("project")
    worktree = field(page, "Give each run its own git worktree and branch")
    await worktree.check()
    await field(page, "Start from").fill("main")
    await field(page, "Check").fill("true")
    await field(page, "Land by itself").check()
    await field(page, "Protected files").select_option("own")
    await field(page, "Globs to protect").fill(" \n")
    await button(page, "Create").press("Enter")
    await has_problem(page, "Globs to protect", "Globs to protect can't be empty.")
    await field(page, "Globs to protect").fill("spec/**\n\n*.snap")
    await save(page, "Create")
    await link(page, "Edit").click()

    await field(page, "What to do").fill("Tidy more")
    assert await edit() == ("main", ["spec/**", "*.snap"], "auto")
    await field(page, "Protected files").select_option("off")
    assert await edit() == ("main", [], "auto")
    await field(page, "Protected files").select_option("default")
    await worktree.uncheck()
    assert await edit() == (None, None, None)
