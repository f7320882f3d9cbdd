"""A double click, tap or key press acts once, whatever comes under it."""

import json

import pytest
from playwright.async_api import expect

from tests.console.gestures import double_click, middle_of
from tests.support.browser import PHONE, button, dialog, entry, queue, send
from tests.support.wire import eventually, texts

pytestmark = pytest.mark.heavy


async def prompts_taken(session, page):
    """Once a later prompt is in, so is anything that the page sent before it."""
    await send(page, "last")
    await session.until(lambda now: texts(now)[-1:] == ["last"])
    return [each["prompt"] for each in await session.log() if each.get("type") == "prompt"][:-1]


async def test_allow_does_not_approve_the_next_request(browsers, machine, asker):
    page = await browsers.open(machine, f"sessions/{asker.id}")
    sent = await asker.prompt(json.dumps(["ls", "rm -rf ~"]))
    second = page.locator(".question", has_text="rm -rf ~")
    await double_click(button(page, "Allow"), button(second, "Allow"))
    await button(second, "Reject").click()
    await asker.ending(sent)
    answers = map(json.loads, (await asker.reply_to(sent)).splitlines())
    assert [each["outcome"]["optionId"] for each in answers] == ["yes", "no"]


async def test_a_question_takes_no_click_as_it_appears(browsers, machine, asker):
    page = await browsers.open(machine, f"sessions/{asker.id}")
    await page.evaluate("""() => new MutationObserver(() => {
        const allow = document.querySelector(".question .primary");
        if (allow) window.atFirst ??= getComputedStyle(allow).pointerEvents;
    }).observe(document.body, { childList: true, subtree: true })""")
    await asker.prompt(json.dumps(["ls"]))
    await button(page, "Allow").click()
    assert await page.evaluate("atFirst") == "none"


async def test_remove_takes_one_prompt(session, turn, page):
    await expect(queue(page)).to_have_count(3)
    now_last = page.locator(".entry:last-child", has=page.get_by_text("b", exact=True))
    await double_click(button(page, "Remove").last, button(now_last, "Remove"))
    await prompts_taken(session, page)
    assert texts(await session.snapshot()) == ["a", "b", "last"]


async def test_a_double_tap_that_nothing_counts_removes_one_prompt(browsers, server, session, turn):
    page = await browsers.open(server, f"sessions/{session.id}", **PHONE)
    place = await middle_of(button(page, "Remove").last)
    # Time stands still, so both halves are within a double tap on any machine.
    await page.clock.install(time=0)
    await page.clock.pause_at(3600)

    async def is_redrawn():
        await page.clock.run_for(1)
        return await queue(page).count() == 2

    await page.mouse.click(*place, click_count=1)
    await eventually(is_redrawn)
    await page.mouse.click(*place, click_count=1)
    await page.clock.resume()
    await button(page, "Pause the queue").click()
    assert texts(await session.until_waiting_for("paused")) == ["a", "b"]
    assert await middle_of(button(page, "Remove").last) == place


@pytest.mark.parametrize("by", ["mouse", "held key", "two keys"])
async def test_retry_runs_the_prompt_once(session, harness, page, by):
    await session.prompt("migrate")
    await harness.play(error="no database")
    retry = button(page, "Retry")
    if by == "mouse":
        await double_click(retry, retry)
    else:
        await retry.focus()
        await page.clock.install(time=0)
        await page.clock.pause_at(3600)
        await page.keyboard.down("Enter")
        await harness.take()
        await expect(retry).to_have_attribute("aria-disabled", "false")
        if by == "two keys":
            await page.keyboard.up("Enter")
        else:
            await page.clock.run_for(1000)
        await page.keyboard.down("Enter")
        await page.keyboard.up("Enter")
        await page.clock.resume()
    assert await prompts_taken(session, page) == ["migrate", "migrate"]


async def test_stop_the_run_starts_no_new_one(browsers, server, admin, harness):
    task = await admin.new_task()
    await harness.take()
    page = await browsers.open(server, "tasks/task")
    await double_click(button(page, "Stop the run"), button(page, "Run now"))
    await button(page, "Archive").click()
    archived = await task.until(lambda now: "archivedAt" in now)
    assert (archived["status"], len(archived["executions"])) == ("stopped", 1)


async def test_a_dialog_is_not_confirmed_by_the_click_that_opened_it(session, turn, page):
    await double_click(button(entry(page, "c").last, "Steer"), button(dialog(page), "Steer"))
    await button(dialog(page), "Cancel").click()
    await prompts_taken(session, page)
    assert "cancelling" not in (await session.snapshot())["running"]
