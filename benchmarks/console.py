"""How quickly the console opens a long session, and how evenly it scrolls back through all of it.
The same for a long diff.

Needs `chromium`. Every reply has Markdown, a code block and a tool call.
"""

import asyncio
import json
import shutil
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from playwright.async_api import Page, async_playwright

from benchmarks.fixtures import BenchBot, with_bot
from benchmarks.runner import Runner, Server
from turnkeeper_client import Bot, Turn
from turnkeeper_protocol.changes import ChangedFile, Diff
from turnkeeper_protocol.jobs import DiffRead

MESSAGES = 10_000
REPLY = (
    "I changed **two** files:\n\n- `a.py`\n- `b.py`\n\n```python\ndef f(n):\n    return n + 1\n```"
)
OPENINGS = 5
DIFF_LINES = 10_000
CODE = (
    "def delay_{0}(attempt: int, longest: float = 60.0) -> float:",
    '    """Seconds to wait before try number {0}."""',
    "    if attempt < 0:  # A clock that went back.",
    '        raise ValueError(f"no attempt {{attempt}}")',
    "    return min(2**attempt, longest) * uniform(0.5, 1)",
)

# Scrolls at a steady speed, and gives the time between frames.
SCROLL = """async (box, pixels) => {
    const gaps = [];
    let last = await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < 600; frame++) {
        box.scrollTop += pixels;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


# Gives the times until the first line is drawn and until it is highlighted, and the longest frame.
OPEN_DIFF = """async hash => {
    const started = performance.now(), times = [];
    let last = started, longest = 0;
    location.hash = hash;
    for (const wanted of [".line", ".line .hljs-keyword"]) {
        do {
            await new Promise(requestAnimationFrame);
            longest = Math.max(longest, -last + (last = performance.now()));
        } while (!document.querySelector(wanted));
        times.push(last - started);
    }
    return [...times, longest];
}"""


class DiffBot(Bot):
    """Answers with a diff of Python, in which a third of the functions are deleted."""

    def __init__(self, files: int) -> None:
        super().__init__(["bench"], can=["changes"])
        lines = [
            "+-+"[number % 3] + line.format(number)
            for number in range(DIFF_LINES // files // len(CODE))
            for line in CODE
        ]
        deleted = sum(line.startswith("-") for line in lines)
        added, names = len(lines) - deleted, [f"module_{number}.py" for number in range(files)]
        hunk = "\n".join([f"@@ -1,{deleted} +1,{added} @@", *lines, ""])
        self._diff = Diff(
            tuple(ChangedFile(name, "modified", added, deleted) for name in names),
            "".join(f"diff --git a/{name} b/{name}\n{hunk}" for name in names),
        )

    async def run(self, turn: Turn) -> str:
        return "end_turn"

    async def read_diff(self, wanted: DiffRead) -> Diff:
        return self._diff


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


async def report_scrolling(
    page: Page, when: str, box: str = ".transcript", pixels: int = -60
) -> None:
    gaps = await page.locator(box).evaluate(SCROLL, pixels)
    median, worst = statistics.median(gaps), statistics.quantiles(gaps, n=100)[-1]
    print(f"{when}: a frame takes {median:.1f} ms, and {worst:.1f} ms at the 99th percentile")


def address_of(server: Server) -> str:
    return server.url.replace("ws", "http", 1).removesuffix("rpc")


@asynccontextmanager
async def signed_in(server: Server) -> AsyncIterator[Page]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page()
        stored = json.dumps(json.dumps({"token": server.token}))
        await page.add_init_script(f"localStorage['turnkeeper.credentials'] = {stored}")
        yield page


async def measure_diff(server: Server, files: int) -> None:
    async with with_bot(server, DiffBot(files)) as client, signed_in(server) as page:
        changes, openings = f"#/sessions/{(await client.create_session('bench')).id}/changes", []
        for _ in range(OPENINGS):
            await page.goto("about:blank")
            await page.goto(address_of(server))
            await page.get_by_text("nothing needs you").wait_for()
            openings.append(await page.evaluate(OPEN_DIFF, changes))
        drawn, highlighted, longest = map(statistics.median, zip(*openings, strict=True))
        print(
            f"a diff of {DIFF_LINES:,} lines in {files} file(s) shows in {drawn:.0f} ms and is "
            f"highlighted in {highlighted:.0f} ms. The longest frame takes {longest:.0f} ms"
        )
        await report_scrolling(page, "scrolling down it", "main", 60)


async def measure(server: Server, messages: int) -> None:
    address = f"{address_of(server)}#/sessions/{await long_session(server, messages)}"
    async with signed_in(server) as page:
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
    for files in (1, 100):
        async with runner.turnkeeper() as server:
            await measure_diff(server, files)
