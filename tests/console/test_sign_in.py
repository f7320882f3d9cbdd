"""Getting in and out of the console, in real browsers."""

import pytest
from playwright.async_api import expect

from tests.support.browser import address, button, dialog, field, send
from tests.support.proxy import Proxy
from tests.support.wire import eventually

pytestmark = pytest.mark.heavy


async def is_signed_in(page, name):
    await expect(page.locator(".whoami")).to_have_text(f"Signed in as {name}")


async def link_of(server, wire):
    return f"{address(server)}#/sign-in/{(await wire.call('signin.create'))['code']}"


async def test_the_link_of_serve_works_once_and_its_sign_in_outlasts_a_restart(browsers, machine):
    link = (await (await machine.serve()).shows(r"http://\S+/sign-in/\S+"))[0]
    page, latecomer = await browsers.blank(), await browsers.blank()
    await page.goto(link)
    await is_signed_in(page, "admin")
    assert "sign-in" not in page.url
    await latecomer.goto(link)
    await expect(latecomer.get_by_role("alert")).to_contain_text("already used")

    await machine.server.end()
    await machine.serve()
    await page.reload()
    await is_signed_in(page, "admin")
    await latecomer.goto((await machine.run("open")).out.strip())
    await is_signed_in(latecomer, "admin")


async def test_signing_out_ends_a_links_token_in_every_tab(browsers, server, admin):
    async def tokens():
        return (await admin.call("token.list"))["tokens"][0]["tokens"]

    async def only_the_first_is_left():
        return await tokens() == 1

    page = await browsers.blank()
    await page.goto(await link_of(server, admin))
    await page.get_by_role("link", name="Settings").click()
    other_tab = await page.context.new_page()
    await other_tab.goto(address(server))
    await is_signed_in(other_tab, "admin")
    assert await tokens() == 2
    await button(page, "Sign out").click()
    await expect(field(other_tab, "Token")).to_be_visible()
    await eventually(only_the_first_is_left)


async def test_a_pasted_token_signs_in_until_it_is_revoked(browsers, server, admin):
    page = await browsers.blank()
    await page.goto(address(server))
    for token, problem in (
        ("tk_wrong", "accept that token"),
        (await server.token("h", "harness"), "harness"),
    ):
        await field(page, "Token").fill(token)
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text(problem)
    await field(page, "Token").fill(f" {await server.token('bob')} ")
    await page.keyboard.press("Enter")
    await is_signed_in(page, "bob")
    await admin.call("token.revoke", name="bob")
    await expect(page.get_by_role("alert")).to_contain_text("revoked")


async def test_a_link_of_someone_else_asks_before_it_switches(browsers, server, admin):
    page = await browsers.open(server)
    await page.goto(await link_of(server, admin))
    await expect(page).to_have_title("Digest · Turnkeeper")
    for choice, name in (("Stay as admin", "admin"), ("Switch to bob", "bob")):
        await page.goto(await link_of(server, await server.sign_in("bob")))
        await button(page, choice).click()
        await expect(page).to_have_title("Digest · Turnkeeper")
        await is_signed_in(page, name)


async def test_behind_a_proxy_it_names_the_setting_that_it_needs(browsers, server):
    await server.built_in_harness()
    async with Proxy(server.port) as proxy:
        public_url = proxy.url.replace("ws://127.0.0.1", "http://laptop.test").removesuffix("/rpc")
        page = await browsers.blank()
        await page.goto(public_url)
        await field(page, "Token").fill(server.admin_token)
        await page.keyboard.press("Enter")
        await expect(page.get_by_text(f'public_url = "{public_url}"')).to_be_visible()
        await server.restart(public_url=public_url)
        await is_signed_in(page, "admin")


async def test_signing_out_asks_before_it_loses_work_and_owns_up_to_a_live_token(
    browsers, server, session
):
    async def tokens():
        return (await server.admin.call("token.list"))["tokens"][0]["tokens"]

    page = await browsers.blank()
    await page.goto(await link_of(server, server.admin))
    await page.locator(".recent a").click()
    await expect(field(page, "Prompt")).to_be_visible()
    await server.stop()
    await send(page, "typed offline", "and this")
    await field(page, "Prompt").fill("half a thought")
    await page.get_by_role("link", name="Settings").click()
    await button(page, "Sign out").click()
    await expect(dialog(page)).to_contain_text("discards 2 unsent prompts and 1 draft.")
    await expect(dialog(page).locator("pre")).to_have_text(["typed offline", "and this"])
    await button(page, "Cancel").click()
    await is_signed_in(page, "admin")

    await button(page, "Sign out").click()
    await button(page, "Discard and sign out").click()
    await expect(page.get_by_role("status")).to_contain_text("is valid until the server can be")
    await server.start()
    await expect(page.get_by_role("status")).to_contain_text("token has ended")
    assert await tokens() == 1
    assert await page.evaluate("sessionStorage.length") == 0


async def test_signing_out_says_that_a_pasted_token_stays_valid(browsers, server):
    page = await browsers.open(server, "settings/")
    await button(page, "Sign out").click()
    await expect(page.get_by_role("status")).to_contain_text("is still valid")


async def test_every_tab_hears_why_it_was_signed_out_and_keeps_what_was_unsent(
    browsers, server, admin, session
):
    page = await browsers.open(server, name="bob")
    await session.call("session.grant", name="bob", level="edit")
    # This tab's socket is cut off, so only the other tab can tell it.
    deaf, is_cut_off = await page.context.new_page(), False

    def relay(socket):
        upstream = socket.connect_to_server()
        socket.on_message(lambda frame: is_cut_off or upstream.send(frame))
        upstream.on_close(lambda *_: None)

    await deaf.route_web_socket("**/rpc", relay)
    await deaf.goto(f"{address(server)}#/sessions/{session.id}")
    await expect(field(deaf, "Prompt")).to_be_visible()
    is_cut_off = True
    await send(deaf, "a long thought")
    await admin.call("token.revoke", name="bob")
    await expect(dialog(deaf).locator("pre")).to_have_text("a long thought")
    await button(deaf, "Close").click()
    for tab in (page, deaf):
        await expect(tab.get_by_role("alert")).to_contain_text("your token was revoked")


@pytest.mark.parametrize("revoked", [False, True], ids=["live", "revoked"])
async def test_a_new_token_for_a_known_name_says_what_comes_with_it(browsers, server, revoked):
    await server.token("carol", "admin")
    if revoked:
        await server.admin.call("token.revoke", name="carol")
    page = await browsers.open(server, "settings/tokens")
    await button(page, "New token").click()
    await field(page, "Name").fill("carol ")
    notice = dialog(page).get_by_role("status")
    await expect(notice).to_contain_text("was revoked" if revoked else "exists already")
    await expect(notice).to_contain_text("keeps its role, its sessions")
    await expect(field(page, "Role")).to_have_value("admin")
    await button(page, "Add a token for carol").click()
    carol = await server.connect(await page.locator(".secret code").inner_text())
    assert (await carol.call("hello"))["principal"] == {"name": "carol", "role": "admin"}
