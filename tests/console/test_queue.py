"""The queue, in real browsers."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import would_warn_on_leaving
from tests.support.browser import (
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
from tests.support.wire import chunk, permission, texts

pytestmark = pytest.mark.heavy


async def edit(page, old, new):
    await button(entry(page, re.compile(f"^{old}")), "Edit").click()
    await field(page, "Edit the prompt").fill(new)


async def test_two_browsers_share_one_queue(browsers, server, session, harness, page):
    await server.token("bob")
    await button(page, "Share").click()
    await field(page, "Name").fill("bob")
    await field(page, "Access").select_option("edit")
    await expect(dialog(page)).to_contain_text("can run commands")
    await button(dialog(page), "Share").click()
    await expect(dialog(page).get_by_role("listitem")).to_have_text(["adminowner", "bobcan edit"])
    await page.keyboard.press("Escape")
    bobs = await browsers.open(server, f"sessions/{session.id}", "bob")

    await send(page, "first", "tpyo")
    turn = await harness.take()
    await send(bobs, "urgent", "needless")
    await expect(queue(page)).to_have_text(["tpyo", "urgent", "needless"])
    await expect(entry(page, "urgent")).to_contain_text("bob")
    await edit(bobs, "tpyo", "typo")
    await bobs.keyboard.press("Enter")
    await expect(button(entry(bobs, "typo"), "Edit")).to_be_focused()
    await button(entry(page, "needless"), "Remove").click()
    for each in (page, bobs):
        await expect(queue(each)).to_have_text(["typo", "urgent"])

    await button(entry(page, "urgent"), "Steer").click()
    assert "cancelling" not in (await session.snapshot())["running"]
    await button(dialog(page), "Steer").click()
    await harness.finish(await harness.cancelled(), "cancelled")
    await harness.complete("On ", "it.")
    for each in (page, bobs):
        await expect(prompts(each)).to_have_text(["first", "urgent", "typo"])
        await expect(replies(each)).to_have_text(["On it."])
        await expect(each.get_by_role("heading", level=1)).to_have_text("first")
    assert await session.state(turn["id"]) == "cancelled"


async def test_entries_are_reordered_by_mouse_and_by_keyboard(session, turn, page):
    handle = button(entry(page, re.compile("^c")), "Reorder")
    top = await queue(page).first.bounding_box()
    await handle.hover()
    await page.mouse.down()
    await page.mouse.move(top["x"], top["y"], steps=8)
    await page.mouse.up()
    await session.until(lambda now: texts(now) == ["c", "a", "b"])
    await expect(queue(page)).to_have_text(["c", "a", "b"])

    await page.reload()
    await handle.press("Space")
    for place in (1, 2, 3):
        await expect(page.get_by_text(f"Over place {place} of 3")).to_be_attached()
        await page.evaluate("new Promise(done => setTimeout(done))")  # Then it listens for keys.
        await page.keyboard.press("ArrowDown" if place < 3 else "Space")
    await session.until(lambda now: texts(now) == ["a", "b", "c"])


async def test_compact_has_no_edit_button(session, turn, page):
    await button(page, "Session settings").click()
    await button(page, "Compact the context").click()
    controls = entry(page, "Compact the context").get_by_role("button")
    await expect(controls).to_have_count(3)
    assert [await each.get_attribute("title") for each in await controls.all()] == [
        "Reorder",
        "Steer",
        "Remove",
    ]


async def test_removing_an_entry_as_it_starts_is_no_error(browsers, server, session, harness, turn):
    page = await browsers.open(server)

    async def start_it_first():
        await harness.finish(turn["id"])
        await harness.take()

    await before_call(page, "queue.remove", start_it_first)
    await page.goto(f"{page.url}sessions/{session.id}")
    await page.reload()
    await button(page, "Remove").first.click()
    await expect(page.locator(".toast.plain")).to_contain_text("had already left the queue")
    await expect(prompts(page)).to_have_text(["first", "a"])
    await expect(page.locator(".bad")).to_have_count(0)


async def test_an_edit_that_comes_too_late_is_kept(session, harness, turn, page):
    await edit(page, "a", "a, but")
    await session.call("queue.steer", actionId=(await session.snapshot())["entries"][0]["actionId"])
    await harness.finish(await harness.cancelled(), "cancelled")
    await expect(page.get_by_text("Your text is kept")).to_be_visible()
    await page.keyboard.type(" better")
    await field(page, "Prompt").fill("half a thought")
    await page.reload()
    await expect(field(page, "Prompt")).to_have_value("half a thought")
    await button(page, "Queue as a new prompt").click()
    await session.until(lambda now: texts(now) == ["b", "c", "a, but better"])


async def test_an_edit_that_lost_a_conflict_is_kept(session, turn, page):
    await edit(page, "a", "mine")
    action_id = (await session.snapshot())["entries"][0]["actionId"]
    await session.call("queue.edit", actionId=action_id, prompt="theirs")
    await expect(page.locator(".editor q")).to_have_text("theirs")
    await expect(field(page, "Edit the prompt")).to_have_value("mine")
    await button(page, "Replace it with mine").click()
    await session.until(lambda now: texts(now) == ["mine", "b", "c"])


async def test_a_refused_prompt_stays_and_can_be_sent_again(session, turn, page):
    await session.prompts(*map(str, range(47)))
    await send(page, "one too many")
    await expect(entry(page, "one too many")).to_contain_text("limit of 50")
    await expect(page.get_by_role("alert")).to_be_in_viewport()
    assert await would_warn_on_leaving(page)
    await button(page, "Clear").click()
    await button(dialog(page), "Clear").click()
    await expect(queue(page)).to_have_text(["one too many"])
    await button(page, "Edit").click()
    await button(page, "Queue as a new prompt").click()
    await session.until(lambda now: texts(now) == ["one too many"])


async def test_a_question_is_seen_above_a_long_queue(session, harness, turn, page):
    await session.prompts(*map(str, range(40)))
    await entry(page, re.compile("^39")).scroll_into_view_if_needed()
    asked = await harness.begin("turn.ask", actionId=turn["id"], question=permission())
    await expect(button(page, "Allow")).to_be_in_viewport()
    await button(page, "Allow").press("Enter")
    await asked
    await expect(page.locator(".docked")).to_be_focused()


async def test_the_focus_stays_where_its_control_was(turn, page):
    await button(page, "Remove").nth(1).press("Enter")
    await expect(entry(page, re.compile("^c"))).to_be_focused()
    await button(page, "Clear").press("Enter")
    await expect(button(dialog(page), "Cancel")).to_be_focused()
    await button(dialog(page), "Clear").press("Enter")
    await expect(page.locator(".docked")).to_be_focused()
    await page.get_by_role("link", name="All sessions").press("Enter")
    await expect(page.get_by_role("main")).to_be_focused()


async def test_text_typed_while_an_edit_is_saved_is_kept(session, turn, page):
    typed = asyncio.Event()

    await before_call(page, "queue.edit", typed.wait)
    await page.reload()
    await edit(page, "a", "one")
    editor = field(page, "Edit the prompt")
    await editor.dispatch_event("keydown", {"key": "Escape", "isComposing": True})
    await editor.press("Enter")
    await page.keyboard.type(" two")
    typed.set()
    await button(page, "Replace it with mine").click()
    await session.until(lambda now: texts(now) == ["one two", "b", "c"])


async def test_each_wait_is_explained_and_can_be_ended(session, harness, turn, page):
    notice = page.locator(".docked > .notice")
    await button(page, "Stop").click()
    await harness.finish(await harness.cancelled(), "cancelled")
    await expect(notice).to_contain_text("because a turn was stopped")
    await button(page, "Resume").click()
    await harness.play(error="out of credit")
    await expect(notice).to_contain_text("because a turn failed")
    await button(page.locator(".turn", has_text="Out of credit"), "Retry").click()
    assert (await harness.refuse("no such program"))["prompt"] == "a"
    await expect(notice).to_contain_text("no such program")
    await button(page, "Try now").click()
    await harness.take()
    await button(page, "Pause the queue").click()
    await expect(notice).to_contain_text("The queue is paused.")
    await harness.close()
    await expect(notice).to_contain_text("is offline")


async def test_a_prompt_is_added_to_the_running_turn(session, harness, page):
    running, _ = await session.prompts("first", "and this")
    await expect(entry(page, "and this").get_by_role("button")).to_have_count(4)
    await harness.take(canInject=True)
    await harness.call("turn.update", actionId=running, seq=1, updates=[chunk("before")])
    for taken in (False, True):
        await button(page, "Add to the running turn").click()
        await expect(entry(page, "and this")).to_contain_text("joining")
        await harness.answer_injection(taken)
    await expect(page.locator(".toast")).to_contain_text("stays in the queue")
    await expect(queue(page)).to_have_count(0)
    await harness.call("turn.update", actionId=running, seq=2, updates=[chunk("after")])
    for _ in range(2):
        await expect(page.locator(".reply > *")).to_contain_text(["before", "and this", "after"])
        await page.reload()


async def test_files_are_pasted_dropped_or_picked_and_never_shown_as_a_page(session, harness, page):
    give = """(box, [how, name]) => {
        const files = new DataTransfer();
        files.items.add(new File(["<script>ran = 1</script>"], name, { type: "text/html" }));
        const event = how == "paste" ? ClipboardEvent : DragEvent;
        const details = { clipboardData: files, dataTransfer: files, bubbles: true };
        box.dispatchEvent(new event(how, details));
    }"""
    chips = page.locator(".composer .chip")
    for count, how in enumerate(("paste", "drop"), start=1):
        await field(page, "Prompt").evaluate(give, [how, f"{how}.html"])
        await expect(chips).to_have_count(count)
    files = [
        {"name": name, "mimeType": "", "buffer": bytes(size)}
        for name, size in (("small", 9), ("huge", 11 << 20))
    ]
    await page.locator("[type=file]").set_input_files(files)
    await expect(page.locator(".toast")).to_contain_text("huge is over the limit of 10 MiB")
    await expect(chips).to_have_text(["paste.html", "drop.html", "small"])
    await button(page, "Remove small").click()
    await page.reload()
    await send(page, "look")
    assert [each["name"] for each in (await harness.take())["attachments"]] == [
        "paste.html",
        "drop.html",
    ]

    async with page.expect_download() as downloading:
        await button(page.locator(".prompt"), "drop.html").click()
    assert (await (await downloading.value).path()).read_text() == "<script>ran = 1</script>"


async def test_a_removal_is_undone_in_its_place_with_its_files(session, turn, page):
    file = await session.call("attachment.upload", name="notes.txt", data="aGk=")
    waiting = (await session.snapshot())["entries"]
    await session.call(
        "queue.edit", actionId=waiting[0]["actionId"], prompt="a", attachments=[file]
    )
    await expect(button(page, "notes.txt")).to_be_visible()
    await button(page, "Remove").first.click()
    await expect(page.locator(".toast")).to_contain_text("Removed “a”.")
    await session.call("queue.remove", actionId=waiting[1]["actionId"])
    await button(page, "Undo").click()
    restored = await session.until(lambda now: texts(now) == ["a", "c"])
    assert restored["entries"][0]["attachments"] == [file]


async def test_clearing_the_queue_is_undone(session, turn, page):
    await session.control("compact")
    await session.prompt("d")
    await expect(queue(page)).to_have_count(5)
    await button(page, "Clear").click()
    await button(dialog(page), "Clear").click()
    await expect(queue(page)).to_have_count(0)
    await button(page, "Undo").click()
    await expect(queue(page)).to_have_text(["a", "b", "c", "Compact the context", "d"])


async def test_an_undo_that_finds_the_queue_full_keeps_the_text(session, turn, page):
    await button(page, "Remove").first.click()
    await expect(queue(page)).to_have_count(2)
    await session.prompts(*map(str, range(48)))
    await button(page, "Undo").click()
    await expect(page.locator(".refused .entry-text")).to_have_text("a")
    await button(page, "Discard").click()
    await button(page, "Undo").click()
    await expect(field(page, "Edit the prompt")).to_have_value("a")


async def test_retry_leaves_a_persons_pause_and_lifts_a_failures(session, harness, turn, page):
    await button(page, "Pause the queue").click()
    await session.until_waiting_for("paused")
    await harness.finish(turn["id"], error="out of credit")
    await button(page, "Retry").click()
    await expect(queue(page)).to_have_text(["first", "a", "b", "c"])
    assert await session.waits_for() == "paused"
    await button(page, "Resume").click()
    await harness.play(error="still out")
    await button(page.locator(".turn", has_text="Still out"), "Retry").click()
    assert (await harness.take())["prompt"] == "first"


@pytest.mark.parametrize(
    "text",
    ["word " * 400 + "end", "word " * 100 + "end", "one\nend"],
    ids=["long", "wide", "lines"],
)
async def test_a_waiting_prompt_is_read_in_full_also_by_a_viewer(
    browsers, server, session, turn, text
):
    await session.prompt(text)
    await server.token("viewer")
    await session.call("session.grant", name="viewer", level="view")
    page = await browsers.open(server, f"sessions/{session.id}", "viewer")
    await button(page, "Show all").click()
    assert await queue(page).last.inner_text() == text
    assert await queue(page).last.evaluate("box => box.scrollHeight <= box.clientHeight")


async def test_a_waiting_prompts_files_are_removed(session, harness, page):
    await session.prompt("first")
    turn = await harness.take()
    files = [{"uri": f"file:///{name}", "name": name} for name in ("secret.env", "x.log")]
    await session.prompt("look", attachments=files)
    chips = page.locator(".entry .chip")
    await button(page, "Remove secret.env").click()
    await expect(chips).to_have_text(["x.log"])
    await button(page, "Undo").click()
    await expect(chips).to_have_count(2)

    await button(page, "Remove secret.env").click()
    await expect(chips).to_have_count(1)
    action_id = (await session.snapshot())["entries"][0]["actionId"]
    await session.call("queue.edit", actionId=action_id, prompt="look again")
    await button(page, "Undo").click()
    await expect(page.locator(".toast")).to_contain_text("was changed meanwhile")
    await expect(queue(page)).to_have_text(["look again"])
    await button(page, "Edit").click()
    await button(page, "Remove x.log").click()
    await button(page, "Save").click()
    await expect(entry(page, "look")).to_be_visible()
    await harness.finish(turn["id"])
    assert not (await harness.take()).get("attachments")
    await expect(prompts(page)).to_have_text(["first", "look again"])
    await expect(page.locator(".chip")).to_have_count(0)


async def test_an_upload_outlasts_a_visit_elsewhere_and_a_reload_owns_up(session, page):
    async def attach(name):
        may_go.clear()
        file = {"name": name, "mimeType": "", "buffer": b"x"}
        await page.locator("[type=file]").set_input_files(file)
        await expect(page.get_by_text(f"Uploading {name}")).to_be_visible()

    may_go = asyncio.Event()
    await before_call(page, "attachment.upload", may_go.wait)
    await page.reload()
    await attach("slow.log")
    await page.get_by_role("link", name="Tasks").click()
    await expect(page.get_by_text("No tasks yet")).to_be_visible()
    assert await would_warn_on_leaving(page)
    await page.go_back()
    await field(page, "Prompt").fill("look")
    await expect(button(page, "Send")).to_be_disabled()
    may_go.set()
    await expect(page.locator(".composer .chip")).to_have_text(["slow.log"])
    assert not await would_warn_on_leaving(page)

    await attach("lost.log")
    page.once("dialog", lambda warning: warning.accept())
    await page.reload()
    await expect(page.get_by_text("A reload cut off the upload of lost.log")).to_be_visible()
    await expect(page.locator(".composer .chip")).to_have_text(["slow.log"])
    may_go.set()


async def test_many_removals_are_all_undone_into_their_old_order(session, turn, page):
    await session.prompts("d", "e")
    for left in (5, 4, 3, 2):
        await expect(queue(page)).to_have_count(left)
        await button(page, "Remove").first.click()
    await expect(page.locator(".toast").last).to_contain_text("“d”")
    for restored in ("de", "cde", "bcde", "abcde"):
        await button(page, "Undo").last.click()
        await expect(queue(page)).to_have_text(list(restored))
