"""Usage limits, holds, silence and ordered tasks read as waits, and not as failures."""

import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import double_click, has_problem, link
from tests.support.browser import address, before_call, button, entry, field, prompts
from tests.support.jobs import DONE, job
from tests.support.limits import HOUR, hit_limit
from tests.support.wire import TaskOnWire, chunk
from turnkeeper_protocol.wire import timestamp

pytestmark = pytest.mark.heavy


async def catch_up(page, server):
    await page.clock.set_fixed_time(server.clock.now() / 1000)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


async def test_a_usage_limit_reads_as_a_wait(browsers, server, session, harness):
    page = await browsers.open(server, f"sessions/{session.id}", timezone_id="Asia/Tokyo")
    marked = []

    async def note():
        marked.append(True)

    await before_call(page, "action.seen", note)
    await catch_up(page, server)
    await page.reload()
    await session.prompt("go")
    await hit_limit(harness, server.clock.now() + HOUR)
    await expect(page.locator(".docked > .notice")).to_contain_text(
        re.compile("in 60 min, on .* 10:00")
    )
    await expect(page.locator(".turn")).to_contain_text("A usage limit cut this turn off")
    await expect(entry(page, "go")).to_contain_text("continues after a usage limit")
    await expect(page.locator(".page-header .badge")).to_have_text("Usage limit")
    await expect(page.locator(".bad").or_(button(page, "Retry"))).to_have_count(0)
    server.clock.advance(minutes=59, seconds=15)
    await catch_up(page, server)
    await expect(page.get_by_role("timer")).to_have_text("in 45 s")

    await link(page, "All sessions").click()
    await expect(page.locator(".list .badge")).to_have_text("Usage limit")
    await page.go_back()
    await button(page, "Try now").press("Enter")
    await harness.complete("Done.")
    await expect(page.locator(".turn").last).to_contain_text("continued after a usage limit")
    await expect(page.locator(".page-header .badge")).to_have_text("Idle")
    assert marked == []


async def test_a_removed_continuation_leaves_no_failure(session, harness, page):
    await session.prompt("go")
    await hit_limit(harness)
    await expect(page.locator(".page-header .badge")).to_have_text("Usage limit")
    await button(page, "Remove").click()
    await expect(page.locator(".page-header .badge")).to_have_text("Idle")


@pytest.mark.parametrize("ending", ["Enter", "Escape"])
async def test_the_editor_holds_its_entry(session, harness, page, ending):
    await session.call("queue.pause")
    await session.prompt("a")
    await button(page, "Edit").press("Enter")
    await field(page, "Edit the prompt").fill("a, but better")
    await button(page, "Resume").click()
    await expect(page.locator(".docked > .notice")).to_contain_text("it is being edited")
    assert await harness.started() == []

    await field(page, "Edit the prompt").press(ending)
    assert (await harness.take())["prompt"] == ("a, but better" if ending == "Enter" else "a")
    if ending == "Escape":
        await button(page, "Undo").click()
        await expect(field(page, "Edit the prompt")).to_have_value("a, but better")


async def test_the_hold_comes_back_after_someone_elses_edit(session, harness, page):
    await session.call("queue.pause")
    action_id = await session.prompt("a")
    await button(page, "Edit").click()
    await session.call("queue.edit", actionId=action_id, prompt="theirs")
    await expect(page.locator(".editor q")).to_have_text("theirs")
    await button(page, "Resume").click()
    await session.until_waiting_for("editing")
    await link(page, "All sessions").click()
    assert (await harness.take())["prompt"] == "theirs"


async def test_silence_shows_until_the_agent_speaks(server, harness, turn, page):
    await expect(prompts(page)).to_have_text(["first"])
    server.clock.advance(minutes=7)
    await catch_up(page, server)
    notice = page.get_by_text("Nothing heard for 7 minutes")
    await expect(notice).to_be_visible()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[chunk("Here.")])
    await expect(notice).to_have_count(0)


async def test_quotas_show_in_the_session_and_stay_fresh_on_the_board(
    server, session, harness, page
):
    async def report(used):
        resets_at = timestamp(server.clock.now() + HOUR)
        quota = [{"name": "5 hours", "usedPercent": used, "resetsAt": resets_at}]
        await harness.call("agent.report", agentSessionId=session.id, quota=quota)

    await report(41.5)
    await expect(page.locator(".quota")).to_contain_text("5 hours: 41% used")
    await link(page, "Tasks").click()
    await expect(field(page, "Quotas")).to_contain_text("41% used")
    await report(100)
    await session.prompt("go")
    await hit_limit(harness, server.clock.now() + HOUR)
    await expect(field(page, "Quotas")).to_contain_text(re.compile("limit until .*01:00.*100%"))


async def test_a_run_that_waits_for_a_limit_needs_nobody(browsers, server, admin, harness):
    task = await admin.new_task("first")
    await hit_limit(harness, server.clock.now() + HOUR)
    await admin.new_task("second")
    page = await browsers.open(server)
    await expect(region(page, "Waiting for a usage limit")).to_contain_text("goes on by itself")
    await expect(region(page, "Needs you")).to_have_count(0)
    await link(page, "Tasks").click()
    await expect(field(page, "Tasks").get_by_role("listitem")).to_have_count(2)
    await expect(field(page, "Tasks")).to_contain_text("its agent is at its usage limit")
    await link(page, "first").click()
    await expect(page.locator(".page-header .badge")).to_have_text("Usage limit")

    server.clock.advance(minutes=20)
    await double_click(button(page, "Try now"), button(page, "Stop the run"))
    await harness.play(DONE)
    assert (await task.ending())["result"] == "done"
    await expect(region(page, "Runs")).to_contain_text("1 wait for a usage limit (20 min)")
    await harness.play("GOAL: complete")
    await page.goto(address(server) + "#/")
    await expect(page.locator(".headline")).to_have_text(
        "2 runs: 2 done. 1 wait for a usage limit."
    )


async def test_a_task_names_those_that_hold_it_up(browsers, server, admin, harness):
    await admin.new_task("a/b?", maxBlockedResumes=0)
    await admin.new_task("later", after=["a/b?"])
    page = await browsers.open(server, "tasks")
    await expect(page.locator(".awaited")).to_have_text("Waits for a/b?")
    await harness.play("GOAL: blocked <b>no access</b>")
    await expect(page.locator(".awaited")).to_contain_text(re.compile("ended failed.*<b>no access"))
    await link(page, "later").press("Enter")
    await expect(page.locator(".terms a")).to_have_text("a/b?")
    await page.go_back()
    await page.locator(".awaited a").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("a/b?")


async def test_a_precheck_that_finds_nothing_is_no_warning(browsers, server, admin, harness):
    await admin.new_task(cron="@hourly", precheck="new-issues")
    server.clock.advance(minutes=60)
    await job(harness, "check", 1)
    page = await browsers.open(server, "tasks/task")
    await expect(region(page, "Runs")).to_contain_text("The precheck found nothing to do.")
    await expect(page.locator("main .warn")).to_have_count(0)


async def test_the_form_orders_tasks_and_words_its_refusals(browsers, server, admin, harness):
    for key in ("build", "gone"):
        await admin.new_task(key, cron="@yearly")
    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("ship")
    await field(page, "What to do").fill("Ship it")
    await field(page, "When").select_option("cron")
    await field(page, "build").press("Space")
    await field(page, "gone").check()
    await field(page, "Precheck").fill("git fetch")
    await page.get_by_text("Limits and other options").click()
    await field(page, "After a restart").select_option("stop")
    await admin.call("task.delete", key="gone")
    await button(page, "Create").click()
    await has_problem(page, "Comes after", "Comes after names 'gone', but there is no such task.")
    await field(page, "gone").uncheck()
    await button(page, "Create").press("Enter")
    await expect(page.locator(".terms")).to_contain_text(
        re.compile("build.*git fetch.*ends as interrupted")
    )

    await page.goto(address(server) + "#/tasks/build/edit")
    await field(page, "ship").check()
    await expect(field(page, "build")).to_have_count(0)
    await button(page, "Save").click()
    await has_problem(page, "Comes after", "Comes after makes a circle: build → ship → build.")

    await page.goto(address(server) + "#/tasks/ship/edit")
    await field(page, "build").uncheck()
    await field(page, "Precheck").clear()
    await button(page, "Save").press("Enter")
    await expect(region(page, "Runs")).to_be_visible()
    assert {"after", "precheck"}.isdisjoint(await TaskOnWire(admin, "ship").get())


async def test_a_search_finds_an_earlier_task_among_many(browsers, server, admin, harness):
    for number in range(10, 40):
        await admin.new_task(f"step-{number}", cron="@yearly")
    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("last")
    await field(page, "What to do").fill("Sum up")
    await field(page, "Find a task").fill("step-25")
    await field(page, "Find a task").press("Enter")
    await field(page, "step-25").check()
    await button(page, "Create and run").click()
    await expect(page.locator(".awaited")).to_have_text("Waits for step-25")
