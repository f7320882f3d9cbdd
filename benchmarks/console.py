"""How quickly the console opens a long session, and how evenly it scrolls back through all of it.

Needs `chromium`. Every reply has Markdown, a code block and a tool call.
"""

import asyncio
import json
import shutil
import statistics
import time

from playwright.async_api import Page, async_playwright

from benchmarks.fixtures import BenchBot, with_bot
from benchmarks.runner import Runner, Server
from turnkeeper_client import Turn

MESSAGES = 10_000
REPLY = (
    "I changed **two** files:\n\n- `a.py`\n- `b.py`\n\n```python\ndef f(n):\n    return n + 1\n```"
)
OPENINGS = 5

# Scrolls up at a steady speed, and gives the time between frames.
SCROLL = """async pixels => {
    const box = document.querySelector(".transcript"), gaps = [];
    let last = await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < 600; frame++) {
        box.scrollTop -= pixels;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


async def reply(turn: Turn) -> None:
    call = {"toolCallId": "1", "title": "make test", "kind": "execute", "status": "completed"}
    await turn.update({"sessionUpdate": "tool_call", **call})
    await turn.say(REPLY)


async def long_session(server: Server, messages: int) -> str:
    async with with_bot(server, BenchBot(reply)) as client:
        session = await client.create_session("bench")
        for number in range(messages // 2):
            await session.wait((await session.prompt(f"prompt {number}")).action_id)
        return session.id


async def report_scrolling(page: Page, when: str) -> None:
    gaps = await page.evaluate(SCROLL, 60)
    median, worst = statistics.median(gaps), statistics.quantiles(gaps, n=100)[-1]
    print(f"{when}: a frame takes {median:.1f} ms, and {worst:.1f} ms at the 99th percentile")


async def measure(server: Server, messages: int) -> None:
    base = server.url.replace("ws", "http", 1).removesuffix("rpc")
    address = f"{base}#/sessions/{await long_session(server, messages)}"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page()
        stored = json.dumps(json.dumps({"token": server.token}))
        await page.add_init_script(f"localStorage['turnkeeper.credentials'] = {stored}")
        openings = []
        for _ in range(OPENINGS):
            await page.goto("about:blank")
            started = time.perf_counter()
            await page.goto(address)
            await page.wait_for_function("() => document.querySelector('.reply .hljs')")
            openings.append(time.perf_counter() - started)
        print(f"{messages:,} messages open in {statistics.median(openings) * 1000:.0f} ms")

        await report_scrolling(page, "scrolling back while older pages load")
        while await page.locator(".older-marker, .unready").count():
            await page.locator(".transcript").evaluate("box => box.scrollTop = -box.scrollHeight")
            await asyncio.sleep(0.1)
        await page.locator(".transcript").evaluate("box => box.scrollTop = -box.scrollHeight / 2")
        await report_scrolling(
            page, f"with all {await page.locator('.turn').count():,} turns loaded"
        )


async def run(runner: Runner) -> None:
    async with runner.turnkeeper() as server:
        await measure(server, MESSAGES)
