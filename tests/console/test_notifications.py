"""Settings for notifications, and the links that messages hold."""

import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import has_problem, link
from tests.support.browser import PHONE, address, button, dialog, field
from tests.support.chat_services import NTFY, SECRET, ChatServices, target_of, text_of
from tests.support.local_server import LocalServer
from tests.support.wire import DONE, eventually, permission
from turnkeeper_protocol import console

pytestmark = pytest.mark.heavy


@pytest.fixture(autouse=True)
async def services(monkeypatch):
    async with ChatServices() as services:
        services.stand_in(monkeypatch)
        yield services


async def test_a_user_adds_tests_and_removes_a_target(browsers, server, services):
    page = await browsers.open(server, "settings/", "bob", timezone_id="Asia/Tokyo")
    await link(page, "Notifications").press("Enter")
    await button(page, "Add a target").press("Enter")
    await expect(field(page, "URL")).to_be_focused()
    await expect(field(page, "URL")).to_have_attribute("type", "password")
    unlisted = services.own_ntfy.replace("127.0.0.1", "localhost")
    for url, words in (("nonsense", "URL"), (unlisted, "Only an admin may use the host")):
        await field(page, "URL").fill(url)
        await page.keyboard.press("Enter")
        await has_problem(page, "URL", re.compile(words))
    await field(page, "URL").fill(NTFY)
    await field(page, "Delay (seconds)").fill("5")
    await field(page, "Once a day, with the digest").check()
    await field(page, "Time of the digest").fill("07:30")
    await button(dialog(page), "Add").dblclick()
    row = page.locator(".target")
    await expect(row).to_contain_text(
        "Questions after 5 s, what needs you, the digest at 07:30 (Asia/Tokyo)."
    )

    await button(row, "Send a test").press("Enter")
    await expect(row.get_by_role("status")).to_have_text("The ntfy service took the message.")
    assert "This is a test" in text_of(await services.next())
    services.status = 503
    await button(row, "Send a test").click()
    await expect(row.get_by_role("status")).to_contain_text(re.compile("The test failed.*503"))
    assert SECRET not in await page.content() + await page.evaluate(
        "JSON.stringify([localStorage, sessionStorage])"
    )

    await button(row, "Remove").press("Enter")
    await expect(button(dialog(page), "Cancel")).to_be_focused()
    await button(dialog(page), "Remove").press("Enter")
    await expect(page.get_by_text("No targets yet")).to_be_visible()


async def test_the_digest_leads_to_a_target_that_keeps_failing(
    browsers, server, admin, session, harness, services
):
    services.status = 503
    await admin.call("notify.add", url=services.own_ntfy, delayMs=0)
    await session.prompt("go")
    await harness.begin("turn.ask", actionId=(await harness.take())["id"], question=permission())

    async def is_in_the_digest():
        server.clock.advance(seconds=30)
        return "notify" in [each["kind"] for each in (await admin.call("digest.get"))["attention"]]

    await eventually(is_in_the_digest)
    page = await browsers.open(server)
    await link(page, "Notifications").click()
    await expect(page.locator(".target .badge")).to_have_text("Failing")
    await expect(page.locator(".target")).to_contain_text(re.compile("ntfy at 127.0.0.1.*503"))
    services.status = 200
    await button(page, "Send a test").press("Enter")
    await expect(page.locator(".target .badge")).to_have_count(0)
    assert "error" not in await target_of(admin)


async def test_a_target_that_a_restore_paused_says_so(browsers, machine, services, tmp_path):
    original, copy = LocalServer(tmp_path / "original"), LocalServer(tmp_path / "copy")
    await original.start()
    await original.admin.call("notify.add", url=services.own_ntfy)
    await original.stop()
    await machine.run("backup", "b.db", "--data", original.data)
    await machine.run("restore", "b.db", "--data", copy.data)
    await copy.start()
    try:
        page = await browsers.open(copy, "settings/notifications")
        await expect(page.locator(".target .badge")).to_have_text("Paused")
        await button(page, "Send a test").click()
        await expect(page.locator(".target .badge")).to_have_count(0)
    finally:
        await copy.stop()


async def test_a_server_without_the_extra_says_how_to_install_it(browsers, server, monkeypatch):
    messenger = "turnkeeper_server.features.notifications.service.messenger"
    monkeypatch.setattr(f"{messenger}.find_spec", lambda _: None)
    page = await browsers.open(server, "settings/notifications")
    await expect(page.locator(".notice code").first).to_have_text("turnkeeper[notify]")
    await expect(button(page, "Add a target")).to_have_count(0)


@pytest.mark.parametrize("way", ["token", "link"])
async def test_each_link_opens_its_place_after_signing_in_on_a_phone(
    browsers, server, admin, harness, way
):
    key = "a/b? #50% é"
    task = await admin.new_task(key)
    await harness.play(f"The first run.\n{DONE}")
    run = await task.ending()
    await task.do("rerun", force=True)
    await harness.play(f"The second run.\n{DONE}")
    session = await admin.new_session(title="Deploy")
    base = address(server).rstrip("/")
    for url, title, text in (
        (console.run_link(base, key, run["id"]), key, "The first run."),
        (console.task_link(base, key), key, "The second run."),
        (console.session_link(base, session.id), "Deploy", "Nothing has run yet"),
        (console.digest_link(base), "Digest", "2 runs: 2 done."),
    ):
        page = await browsers.blank(**PHONE)
        await page.goto(url)
        await field(page, "Token").fill(server.admin_token)
        if way == "token":
            await button(page, "Sign in").tap()
        else:
            page = await page.context.new_page()  # As a scanned code does.
            await page.goto(console.sign_in_link(base, (await admin.call("signin.create"))["code"]))
        await expect(page.get_by_role("heading", level=1)).to_have_text(title)
        await expect(page.locator("main").get_by_text(text).first).to_be_visible()
        await page.context.close()
