"""A session's transcript, questions and access, in real browsers."""

import json
import re
import signal

import pytest
from playwright.async_api import expect

from tests.console.showcase import diff, showcase, tool
from tests.support.browser import (
    address,
    before_call,
    button,
    dialog,
    entry,
    field,
    prompts,
    queue,
    replies,
    send,
)
from tests.support.wire import chunk, eventually, new_id, permission

pytestmark = pytest.mark.heavy

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


async def test_a_restart_in_mid_turn_loses_and_doubles_nothing(browsers, machine):
    await machine.serve("keep_awake = false")
    await machine.dial_in("keep_awake = false")
    page = await browsers.open(machine, "sessions")
    await button(page, "New session").click()
    await field(page, "Harness").select_option("remote")
    await button(page, "Create").click()
    await send(page, "hello")
    await field(page, "Model").select_option("slow")
    await expect(field(page, "Model")).to_have_value("slow")

    words = " ".join(map(str, range(25)))
    await send(page, words, "queued before")
    await expect(replies(page).last).to_contain_text("0 1 2")
    await expect(entry(page, "queued before")).not_to_contain_text("sending")
    await machine.server.end(signal.SIGKILL)
    await expect(page.get_by_text("Offline, and reconnecting")).to_be_visible()
    await send(page, "typed offline")
    await expect(entry(page, "typed offline")).to_contain_text("not sent yet")
    await machine.serve()

    sent = ["hello", words, "queued before", "typed offline"]
    await expect(replies(page)).to_have_text([f"You said: {each}" for each in sent])
    await expect(prompts(page)).to_have_text(sent)
    await expect(queue(page)).to_have_count(0)
    await expect(page.locator(".offline")).to_have_count(0)


async def test_a_permission_is_answered_from_the_second_browser(
    browsers, server, session, harness, page
):
    await server.token("bob")
    await session.call("session.grant", name="bob", level="edit")
    await send(page, "clean up")
    command = "rm -rf \u202edliub"
    content = [{"type": "content", "content": {"type": "text", "text": command}}]
    question = permission(rawInput={"command": command}, content=content)
    asked = await harness.begin(
        "turn.ask", actionId=(await harness.take())["id"], question=question
    )
    await expect(page.locator(".question pre")).to_have_text([r"rm -rf \u{202e}dliub"] * 2)

    bobs = await browsers.open(server, "sessions", "bob")
    await (
        bobs.get_by_role("main")
        .locator("li", has_text="Needs an answer")
        .get_by_role("link")
        .click()
    )
    await button(bobs, "Allow").click()
    assert await asked == {"answer": {"kind": "selected", "optionId": "ok"}}
    await expect(page.locator(".question")).to_have_count(0)


async def test_a_form_is_answered_with_the_types_that_it_asks_for(session, harness, page):
    fields = {
        "count": {"type": "integer"},
        "note": {"type": "string"},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}]},
        "sure": {"type": "boolean"},
        "tags": {"type": "array", "items": {"enum": ["x", "y"]}},
    }
    form = {"message": "Well?", "requestedSchema": {"type": "object", "properties": fields}}
    question = {"kind": "elicitation", "requestId": new_id(), **form}
    await session.prompt("go")
    asked = await harness.begin(
        "turn.ask", actionId=(await harness.take())["id"], question=question
    )
    await field(page, "count").fill("0")
    await field(page, "size").select_option(label="Small")
    await field(page, "y").check()
    await button(page, "Answer").click()
    assert (await asked)["answer"]["content"] == {
        "count": 0,
        "size": "s",
        "sure": False,
        "tags": ["y"],
    }


async def test_a_viewer_has_no_control_but_export(browsers, server, receiver):
    sessions = await showcase(server, receiver)
    page = await browsers.open(server, name="viewer")
    for session, sign in (
        (sessions.busy, "outage.log"),
        (sessions.failed, "Now push it"),
        (sessions.asking, "git tag -s"),
    ):
        await session.call("session.grant", name="viewer", level="view")
        await page.goto(f"{address(server)}#/sessions/{session.id}")
        await expect(page.get_by_text(sign)).to_be_visible()
        controls = page.locator("main").locator("button:not(.copy), input, select, textarea")
        await expect(controls).to_have_accessible_name("Export")

    await sessions.asking.call("session.grant", name="viewer", level="edit")
    await expect(button(page, "Allow")).to_be_visible()
    await expect(button(page, "Share")).to_have_count(0)
    await sessions.asking.call("session.grant", name="viewer", level="none")
    await expect(page.get_by_role("alert")).to_contain_text("shared with you")
    await page.get_by_role("link", name="Settings").click()
    await expect(page.locator(".tabs a")).to_have_text(
        ["This browser", "Notifications", "Harnesses", "Webhooks"]
    )


async def test_markup_stays_text(server, admin, session, harness, page):
    async def shows_as_text(times):
        await expect(page.locator("main").get_by_text(MARKUP)).to_have_count(times)
        await expect(page.locator("[aria-busy=true]")).to_have_count(0)
        await expect(page.locator("main").locator("img, script, iframe")).to_have_count(0)
        targets = await page.locator("main a").evaluate_all("all => all.map(each => each.href)")
        assert all(each.startswith((f"{address(server)}#/", "https://")) for each in targets)
        assert not [each for each in targets if "sign-in" in each]
        assert await page.evaluate("window.ran") is None

    links = "[a](javascript:ran=1) <javascript:ran=1> [b](#/sign-in/x) [c](data:text/html,x)"
    attachments = [{"uri": "javascript:window.ran=1", "name": MARKUP}]
    await session.call("session.update", title=MARKUP)
    await session.prompt(MARKUP, attachments=attachments)
    await harness.play(
        f"{MARKUP}\n\n{links} ![remote](https://images.invalid/x.png)",
        tool(MARKUP, "edit", content=[diff(MARKUP, "", "x")]),
        {"sessionUpdate": "plan", "entries": [{"content": MARKUP}, {"content": {"a": 1}}, 7]},
        chunk("") | {"content": {"type": "image", "uri": "https://images.invalid/y.png"}},
        chunk("") | {"content": {"type": "image", "mimeType": "image/svg+xml", "data": "AA=="}},
        {"sessionUpdate": "tool_call", "title": {}, "content": [None, {"type": "diff", "path": 1}]},
    )
    await shows_as_text(times=7)
    await expect(page.get_by_role("link", name="remote")).to_be_visible()

    await admin.new_task(f"{MARKUP}/%", MARKUP)
    await harness.play(f"{MARKUP}\n\nGOAL: complete")
    await page.get_by_role("link", name="Tasks").click()
    await shows_as_text(times=2)
    await page.get_by_role("main").get_by_role("link", name=MARKUP).click()
    await shows_as_text(times=3)


async def test_older_turns_load_on_scrolling_up_and_a_stream_does_not_pull_the_reader_down(
    browsers, server, session, harness
):
    for number in range(130):
        await session.prompt(f"prompt {number}")
        await harness.complete(f"reply {number}")
    await session.prompt("last")
    turn = await harness.take()
    page = await browsers.open(server, f"sessions/{session.id}")
    await expect(prompts(page).last).to_be_in_viewport()
    assert await prompts(page).count() < 100

    for oldest in ("prompt 75", "prompt 25", "prompt 0"):
        await page.locator(".transcript").evaluate("box => box.scrollTop = -box.scrollHeight")
        await expect(page.locator(".transcript").get_by_text(oldest, exact=True)).to_be_attached()
    await expect(prompts(page)).to_have_text([*(f"prompt {n}" for n in range(130)), "last"])

    reading = page.get_by_text("prompt 100", exact=True)
    await reading.scroll_into_view_if_needed()
    await harness.call("turn.update", actionId=turn["id"], seq=1, updates=[chunk("more\n\n" * 99)])
    await expect(replies(page).last).to_contain_text("more")
    await expect(reading).to_be_in_viewport()
    await send(page, "next")
    await expect(page.get_by_text("Working…")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("text", "is_slow"),
    [
        ("*a " * 8000 + " a*" * 8000, True),
        ("```cpp\n" + "a" * 49_000, True),
        ("|a" * 300 + "\n" + "|-" * 300 + "\n" + "a\n" * 300, False),
        (">" * 500 + " a", False),
    ],
    ids=["slow to parse", "slow to highlight", "large", "deep"],
)
async def test_markdown_cannot_freeze_the_page(session, harness, page, text, is_slow):
    await session.prompts("odd", "usual")
    await harness.complete(text)
    await harness.complete("**bold**")
    await expect(replies(page).last.locator("strong")).to_have_text("bold")
    shown = replies(page).first.locator("[aria-busy=false]")
    await expect(shown).to_contain_text("a")
    # Whether a slow text is parsed in time depends on the machine.
    if not is_slow:
        await expect(shown.locator(".source")).to_be_visible()


async def test_markdown_is_drawn_as_it_streams(session, harness, page):
    await session.prompt("go")
    turn = await harness.take()
    for seq in range(1, 201):
        updates = [chunk(f"- **{seq}**\r\n")]
        await harness.call("turn.update", actionId=turn["id"], seq=seq, updates=updates)
    await expect(replies(page).locator("li strong")).to_have_text([*map(str, range(1, 201))])


async def test_a_prompt_for_a_session_that_is_gone_keeps_its_text(session, page):
    await before_call(page, "session.control", lambda: session.call("session.delete"))
    await page.reload()
    await send(page, "a long thought")
    await expect(field(page, "Not sent")).to_contain_text("a long thought")


async def test_a_blank_title_leaves_a_name_to_click(session, page):
    await session.call("session.update", title="Named")
    await expect(page.locator(".recent a")).to_have_text("Named")
    await session.call("session.update", title=" ")
    await expect(page.locator(".recent a")).to_contain_text(f"Untitled {session.id[:8]}")


async def test_a_title_that_nobody_gave_still_gives_way_to_the_agents(session, harness, page):
    await send(page, "Mend the login")
    await harness.complete("I have mended it.")
    await expect(page).to_have_title("Mend the login · Turnkeeper")
    await button(page, "Session settings").click()
    await field(page, "Title").fill("Another")
    await field(page, "Title").fill("Mend the login ")
    await button(page, "Save").click()
    await expect(dialog(page)).to_have_count(0)

    await send(page, "more")
    await harness.play("All is well.", {"sessionUpdate": "session_info_update", "title": "Login"})
    await page.get_by_role("link", name="All sessions").click()
    await expect(page.locator("main .row-link, .reply-start")).to_have_text(
        ["Login", "All is well."]
    )


async def test_a_session_is_renamed_and_deleted(admin, session, page):
    await button(page, "Session settings").click()
    await field(page, "Title").fill("Renamed")
    await field(page, "Permissions").select_option("some")
    await field(page, "edit").check()
    await button(page, "Save").click()
    await expect(page).to_have_title("Renamed · Turnkeeper")
    assert (await session.call("session.get"))["permissions"] == {
        "allow": ["read", "search", "edit"]
    }

    await button(page, "Session settings").click()
    await button(page, "Delete the session").click()
    await button(dialog(page), "Delete").click()
    await expect(page.get_by_text("No sessions yet")).to_be_visible()
    assert (await admin.call("session.list"))["sessions"] == []


async def test_a_session_is_exported_by_its_owner_and_by_a_viewer(
    browsers, server, session, harness, page
):
    async def download(page, label):
        async with page.expect_download() as started:
            await button(page, f"Export as {label}").click()
        file = await started.value
        return file.suggested_filename, (await file.path()).read_text()

    await session.prompt("Größe?")
    await harness.complete("Forty-two.")
    await button(page, "Session settings").click()
    name, text = await download(page, "Markdown")
    assert name == f"session-{session.id}.md"
    assert text.startswith("# `Größe?`")
    assert "Forty-two." in text

    bobs = await browsers.open(server, f"sessions/{session.id}", "bob")
    await session.call("session.grant", name="bob", level="view")
    await button(bobs, "Export").click()
    name, text = await download(bobs, "JSON")
    assert name == f"session-{session.id}.json"
    assert "Forty-two." in str(json.loads(text))

    # The server itself refuses this.
    await bobs.route("**/export?*", lambda route: route.continue_(url=f"{route.request.url}x"))
    await button(bobs, "Export as Markdown").click()
    await expect(dialog(bobs).get_by_role("alert")).to_contain_text("must be markdown or json")
    assert "status of 4" in browsers.faults.pop()


async def test_a_failure_on_screen_counts_as_seen(browsers, server, session, harness):
    await session.prompt("migrate")
    await harness.play(error="no database")

    async def needs():
        return (await server.admin.call("digest.get"))["attention"]

    async def is_seen():
        return not await needs()

    assert await needs()
    page = await browsers.open(server, f"sessions/{session.id}")
    await expect(page.get_by_text("no database")).to_be_visible()
    await eventually(is_seen)
    sent = await session.control("prompt", prompt="again", holdAfterFailure=True)
    assert sent["state"] == "running"


async def test_a_session_goes_by_the_start_of_its_id_as_on_the_command_line(
    browsers, machine, asker
):
    listed = (await machine.run("session", "list")).out
    page = await browsers.open(machine, f"sessions/{asker.id[:8]}")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Deploy")
    shown = await page.locator(".page-header code").inner_text()
    assert shown == asker.id[:8]
    assert shown in listed.split()


async def test_a_share_reaches_a_tab_that_is_on_the_session(browsers, server, session, harness):
    await session.prompt("hello")
    page = await browsers.open(server, f"sessions/{session.id}", "bob")
    for _ in ("the first time", "after it was taken away"):
        await expect(page.get_by_role("alert")).to_contain_text("shared with you")
        await session.call("session.grant", name="bob", level="view")
        await expect(prompts(page)).to_have_text(["hello"])
        await session.call("session.grant", name="bob", level="none")


async def test_the_share_dialog_shows_the_access_that_each_person_really_has(server, session, page):
    for name, role, level in (("ann", "admin", "view"), ("bob", "user", "edit")):
        await server.token(name, role)
        await session.call("session.grant", name=name, level=level)
    await server.admin.call("token.revoke", name="bob")
    await button(page, "Share").click()
    await expect(dialog(page).get_by_role("listitem")).to_have_text(
        ["adminowner", "annadmin: full access", "bobrevoked: no access"]
    )
    await field(page, "Name").fill("carl")
    await button(dialog(page), "Share").click()
    await expect(field(page, "Name")).to_have_accessible_description(re.compile("Nobody is named"))


async def test_long_texts_are_cut_between_words(session, harness, page):
    await send(page, "unmistakable " * 200)
    await harness.complete("Finished. " + "interminably " * 400)
    whole_words = re.compile(r"^(unmistakable )+unmistakable…$")
    await expect(page.get_by_role("heading", level=1)).to_have_text(whole_words)
    await expect(prompts(page)).to_have_text(whole_words)
    await page.get_by_role("link", name="Digest").click()
    await expect(page.locator(".ending a")).to_have_text(whole_words)
    await expect(page.locator(".last-reply")).to_have_text(
        re.compile(r"^\s*(… ?|Finished\. )?(interminably )+interminably…$")
    )


async def test_the_list_of_sessions_comes_back_as_long_as_it_was(browsers, server, admin, harness):
    for _ in range(105):
        await admin.new_session()
    page = await browsers.open(server, "sessions")
    rows = page.locator("main .row-link")
    await button(page, "Show more").click()
    await rows.nth(104).click()
    await expect(field(page, "Prompt")).to_be_visible()
    await page.reload()
    await page.go_back()
    await expect(rows.nth(104)).to_be_in_viewport()


async def test_ending_a_share_is_undone(server, session, page):
    await server.token("bob")
    await session.call("session.grant", name="bob", level="edit")
    await page.reload()
    await button(page, "Share").click()
    await button(page, "Stop sharing with bob").click()
    await button(page, "Undo").click()
    await expect(field(page, "People with access")).to_contain_text("bobcan edit")
    await expect(button(page, "Undo")).to_have_count(0)


async def test_typing_sends_the_harness_one_hint(page, session, harness):
    await harness.register(can=["prepare"])
    await field(page, "Prompt").press_sequentially("hello")
    await field(page, "Prompt").press("Enter")
    await harness.take()
    [hint] = harness.received("agent.prepare")
    assert hint["params"]["agentSessionId"] == session.id
