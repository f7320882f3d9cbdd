"""Browsers on the console, and the parts of its pages by the names that a reader sees."""

import json
from pathlib import Path

from playwright.async_api import expect

from tests.support.wire import PATIENCE

AXE = Path(__file__).parents[2] / "clients/node_modules/axe-core/axe.min.js"
DESKTOP = {"viewport": {"width": 1280, "height": 860}}
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=PATIENCE * 1000)


def address(server):
    return f"http://127.0.0.1:{server.port}/"


class Browsers:
    def __init__(self, chromium):
        self._chromium = chromium
        self.faults = []

    async def blank(self, **device):
        """A browser with storage of its own."""
        context = await self._chromium.new_context(
            **{"locale": "en-GB", "timezone_id": "UTC", **DESKTOP, **device}
        )
        context.on("request", self._check_request)
        context.on("console", self._check_message)
        context.on("weberror", lambda thrown: self.faults.append(str(thrown.error)))
        return await context.new_page()

    async def open(self, server, path="", name=None, **device):
        """A browser that is signed in as the admin, or as a user."""
        token = await server.token(name) if name else server.admin_token
        stored = {"name": "turnkeeper.credentials", "value": json.dumps({"token": token})}
        origin = {"origin": address(server).rstrip("/"), "localStorage": [stored]}
        page = await self.blank(storage_state={"origins": [origin]}, **device)
        await page.goto(f"{address(server)}#/{path}")
        await expect(page.locator(".shell")).to_be_visible()
        return page

    def _check_request(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "http://laptop.test:", "data:")):
            self.faults.append(f"a request for {request.url}")

    def _check_message(self, message):
        # Tests cut connections on purpose.
        is_outage = "WebSocket connection" in message.text or "net::ERR_CONN" in message.text
        # Playwright's relay may pass a frame to a socket that a reload has closed. Ours mustn't.
        is_relayed = "already in CLOSING" in message.text and ".js" not in message.location["url"]
        if message.type == "error" and not (is_outage or is_relayed):
            self.faults.append(message.text)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(within, label):
    return within.get_by_label(label, exact=True)


def dialog(page):
    return page.get_by_role("dialog").last


def queue(page):
    return page.locator(".entry-text")


def entry(page, text):
    return page.locator(".entry", has_text=text)


def prompts(page):
    return page.locator(".prompt > p")


def replies(page):
    return page.locator(".reply")


async def send(page, *texts):
    for text in texts:
        await field(page, "Prompt").fill(text)
        await field(page, "Prompt").press("Enter")


async def before_call(page, method, step):
    """From the page's next load on, a call of the method waits for `step` on its way out."""

    def intercept(socket):
        upstream = socket.connect_to_server()

        async def relay(frame):
            if method in frame:
                await step()
            upstream.send(frame)

        socket.on_message(relay)

    await page.route_web_socket("**/rpc", intercept)


async def serious_violations(page):
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(f"() => {{ {AXE.read_text()} }}")
    found = (await page.evaluate("axe.run()"))["violations"]
    return [
        f"{each['id']}: {node['html']} {node['failureSummary']}"
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]
