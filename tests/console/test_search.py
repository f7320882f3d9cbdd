"""One box finds sessions and tasks, and opens at the match."""

import asyncio
import json
import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import link, small_targets
from tests.support.browser import (
    PHONE,
    address,
    button,
    field,
    prompts,
    replies,
    send,
    serious_violations,
)
from tests.support.jobs import OFFER, changed, job
from tests.support.wire import TOOL

pytestmark = pytest.mark.heavy

MARKUP = '<img src=x onerror="window.ran=1">'

# The highlighted words that are on the screen, with nothing in front of them.
SHOWS = """words => [...(CSS.highlights.get("match") ?? [])].some((range) => {
    const { x, y, height } = range.getBoundingClientRect();
    const front = document.elementFromPoint(x + 1, y + height / 2);
    return `${range}` === words && front === range.startContainer.parentElement;
})"""


def box(page):
    return field(page, "Search sessions and tasks")


def results(page):
    return page.locator(".results[aria-busy=false] li")


def match(page):
    return page.locator("[aria-current=location]")


async def open_only_result(page, query, words):
    await page.keyboard.press("Control+k")
    await box(page).fill(query)
    await expect(results(page).locator(".snippet mark")).to_have_text([words])
    await box(page).press("ArrowDown")
    await page.keyboard.press("Enter")
    await expect(match(page)).to_be_focused()
    await expect(page.locator("[aria-busy=true]")).to_have_count(0)
    await page.wait_for_function(SHOWS, arg=words)


async def test_each_kind_of_match_opens_at_its_words(browsers, server, session, harness):
    await session.call("session.update", title="Shop")
    await session.prompt("filler\n" * 300 + "the Café's checkout")
    names = ["a.py", "b.py", "c.py", "d.py", "tariff.py"]
    files = [{"path": name, "status": "added"} for name in names]
    changes = {"files": files, "totalFiles": 5, "additions": 5, "deletions": 0}
    said = [TOOL, "filler\n\n" * 80 + "The migra", "tion failed: 数据库连接" + "\n\nfiller" * 80]
    await harness.play(*said, stopReason="end_turn", changes=changes)
    await session.call("queue.pause")
    await session.prompt("filler\n" * 100 + "still waiting")
    page = await browsers.open(server)

    for query, words, kind in [
        ("CAFE", "Café", "prompt"),
        ("migr failed", "migration failed", "reply"),
        ("数据", "数据", "reply"),
        ("tariff", "tariff", "turn-changes"),
        ("waiting", "waiting", "entry"),
    ]:
        await open_only_result(page, query, words)
        await expect(match(page)).to_contain_class(kind)

    await field(page, "Prompt").press("a")
    await session.call("queue.resume")
    await harness.take()
    await expect(match(page)).to_contain_class("prompt")
    await expect(field(page, "Prompt")).to_be_focused()

    await page.goto(f"{address(server)}#/sessions/{session.id}?at=99999")
    await expect(page.get_by_text("isn't in the session")).to_be_visible()
    await expect(prompts(page)).to_have_count(2)


async def test_a_match_far_back_opens_without_all_that_came_after(browsers, server, admin):
    harness = await server.harness(**OFFER)
    session = await admin.new_session()
    for number in range(80):
        await session.prompt(f"prompt {number}")
        changes = changed("tariff.py") if number == 15 else changed()
        await harness.play(f"reply n{number:02}", stopReason="end_turn", changes=changes)
    page = await browsers.open(server, "search?q=reply", **PHONE)
    await expect(results(page)).to_have_count(20)
    await button(page, "Show more").click()
    await expect(results(page)).to_have_count(40)

    await open_only_result(page, "n35", "n35")
    await expect(prompts(page).last).to_have_text("prompt 79")
    await open_only_result(page, "n15", "n15")
    await page.reload()
    await page.wait_for_function(SHOWS, arg="n15")
    await expect(prompts(page)).to_have_text([f"prompt {n}" for n in range(6, 26)])
    assert await serious_violations(page) + await small_targets(page) == []
    await button(page, "Undo").click()
    await job(harness, "undo", changes=changed("tariff.py"))
    await expect(button(page, "Redo")).to_be_visible()
    await open_only_result(page, "tariff", "tariff")

    await link(page, "Show earlier turns").click()
    await expect(page.get_by_text("reply n05")).to_be_in_viewport()
    await expect(link(page, "Show earlier turns")).to_have_count(0)
    await page.go_back()
    await link(page, "Show later turns").click()
    await expect(match(page)).to_contain_text("prompt 26")
    await expect(match(page)).to_be_in_viewport()
    await expect(replies(page)).to_have_text([f"reply n{n}" for n in range(16, 37)])
    await link(page, "Go to the latest").click()
    await expect(page.get_by_text("reply n79")).to_be_in_viewport()

    await page.go_back()
    await expect(link(page, "Go to the latest")).to_be_visible()
    await field(page, "Prompt").fill("one more")
    await button(page, "Send").click()
    await expect(prompts(page).last).to_have_text("one more")
    await expect(prompts(page).last).to_be_in_viewport()


async def test_tasks_and_sessions_are_listed_as_text(admin, session, harness, page):
    await send(page, f"{MARKUP} (c++ [")
    await harness.complete()
    for number in range(6):
        await admin.new_task(f"job-{number}", f"{MARKUP} nightly", cron="0 2 * * *")
    await link(page, "Search").click()
    await expect(box(page)).to_be_focused()
    await box(page).fill("(c++ [")
    await expect(results(page)).to_have_count(1)
    await box(page).fill(MARKUP)
    await expect(results(page)).to_contain_text([MARKUP] * 6)
    await expect(page.get_by_text("Found 6 tasks, and 1 result in sessions.")).to_be_attached()
    await expect(page.locator("main img")).to_have_count(0)

    await results(page).last.click()
    await link(page, "Back to the search").click()
    await expect(box(page)).to_have_value(MARKUP)
    await link(page, "Show all 6 tasks").click()
    await expect(page.locator("main .row-link")).to_have_count(6)
    await page.goto(f"{page.url.partition('#')[0]}#/search?q=%00{'x' * 300}")
    await expect(page.get_by_text("Nothing matches")).to_be_visible()


async def test_a_late_answer_is_ignored_and_an_incomplete_one_is_asked_for_again(session, page):
    await session.prompts("apple", "pear")
    late, is_indexing = asyncio.Queue(), True

    def intercept(socket):
        def relay(frame):
            answer = json.loads(frame)
            if "results" not in answer.get("result", {}):
                socket.send(frame)
            elif answer["result"]["results"][0]["snippet"] == "apple":
                late.put_nowait(lambda: socket.send(frame))
            else:
                answer["result"]["incomplete"] = is_indexing
                socket.send(json.dumps(answer))

        socket.connect_to_server().on_message(relay)

    await page.route_web_socket("**/rpc", intercept)
    await page.reload()
    await link(page, "Search").click()
    await box(page).fill("apple")
    deliver = await late.get()
    await box(page).fill("pear")
    await expect(page.get_by_text("still indexing")).to_be_visible()
    await page.evaluate(
        "new MutationObserver(() => window.wasStale ||= "
        "document.querySelector('.snippet')?.textContent !== 'pear')"
        ".observe(document.body, {childList: true, characterData: true, subtree: true})"
    )
    deliver()
    is_indexing = False
    await expect(page.get_by_text("still indexing")).to_have_count(0)
    await expect(results(page)).to_contain_text(["pear"])
    assert await page.evaluate("window.wasStale") is False
    await expect(page).to_have_url(re.compile(r"#/search\?q=pear$"))
