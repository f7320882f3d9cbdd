"""A turn's summary, its diff, and undo. Most of these run on the real harness and real git."""

import re

import pytest
from playwright.async_api import expect

from tests.console.gestures import double_click, link
from tests.support.browser import button, dialog, field, send
from tests.support.jobs import OFFER, changed, edit, job
from tests.support.project import commit, write

pytestmark = pytest.mark.heavy


@pytest.fixture
async def working(admin, project):
    return await admin.new_session(workspace="project")


def summaries(page):
    return page.get_by_role("group", name="Changes")


def file_in(page, name):
    return page.locator(".diff-file").filter(has=page.locator("summary", has_text=name))


async def diff_of(browsers, server, session, script):
    """A page with the diff of a turn that ran the script open."""
    assert (await session.run(f"sh {script}"))["reply"].startswith("[0,")
    page = await browsers.open(server, f"sessions/{session.id}")
    await page.get_by_title("Show the diff").last.click()
    await expect(page.locator(".diff-file").first).to_be_visible()
    return page


async def test_a_turn_is_seen_undone_and_redone_by_keyboard(browsers, server, project, working):
    page = await browsers.open(server, f"sessions/{working.id}")
    await send(page, "sh true", "sh sed -i s/1/2/ a.py", "sh echo b > b.txt")
    await expect(summaries(page)).to_have_count(2)
    first = summaries(page).first
    await expect(first).to_contain_text("1 file changed +1 \N{MINUS SIGN}1")
    assert not [each for each in page.workers if "highlight" in each.url]

    await first.get_by_title("Show the diff").press("Enter")
    await expect(dialog(page).locator("ins")).to_have_text("    return 2")
    await expect(dialog(page).locator("del .hljs-keyword")).to_have_text("return")
    await page.keyboard.press("Escape")
    await expect(first.get_by_title("Show the diff")).to_be_focused()

    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(button(first, "Redo")).to_be_focused()
    assert "return 1" in (project.top / "a.py").read_text()
    assert (project.top / "b.txt").exists()
    await page.reload()
    await expect(page.locator(".turn.undone")).to_contain_text("Undone")
    await double_click(button(first, "Redo"), button(first, "Undo"))
    await expect(page.locator(".turn.undone")).to_have_count(0)
    assert "return 2" in (project.top / "a.py").read_text()

    await link(page, "All changes").click()
    await expect(page.locator(".diff-file .file-name")).to_have_text(["a.py", "b.txt"])
    assert [each.get("type") for each in await working.log()].count("undo") == 2


async def test_a_conflict_names_its_files_and_a_viewer_can_only_look(
    browsers, server, project, working
):
    await working.run("sh sed -i s/1/2/ a.py")
    write(project.top, {"a.py": "mine\n"})
    page = await browsers.open(server, f"sessions/{working.id}")
    await button(page, "Undo").click()
    await expect(page.get_by_role("alert")).to_contain_text("Nothing was undone.")
    await expect(page.get_by_role("alert").get_by_role("listitem")).to_have_text(["a.py"])

    await server.token("viewer")
    await working.call("session.grant", name="viewer", level="view")
    page = await browsers.open(server, f"sessions/{working.id}", "viewer")
    await expect(summaries(page).get_by_role("button")).to_have_text([re.compile("1 file")])
    await link(page, "All changes").click()
    await expect(page.locator("ins")).to_have_text("    return 2")
    await expect(page.locator("main").get_by_role("button")).to_have_count(0)


async def test_every_kind_of_change_shows_and_stays_text(browsers, server, project, working):
    before = {"old name": "1\n2\n3\n", "run": "x\n", "link": "x\n", "mixed": "a\nb\n"}
    commit(project.top, before | {"dos": "a\r\nb\r\n", "dashes": "-- a/x\n", "gone": "x\n"})
    script = r"""mv 'old name' 'new "name"'; chmod +x run; rm link gone; ln -s a.py link
        printf 'a\r\nb\n' > mixed; printf 'a\r\nc\r\n' > dos; printf '\0' > binary; touch empty
        printf '++ b/y\ndiff --git a/z b/z' > dashes; printf '%03000d!\n' 0 > long
        printf '<img src=x> \342\200\256 \033[2J\n' > "$(printf '<b>\n\342\200\256\351 b.js')"
    """
    page = await diff_of(browsers, server, working, script)
    expected = {
        'old name → new "name"': "Its content is the same.",
        "run": "It was an ordinary file, and is now an executable file.",
        "link": "is now a symbolic link.",
        "dos": "Its lines end in CRLF.",
        "binary": "no lines to show",
        "empty": "The file is empty.",
    }
    for name, words in expected.items():
        await expect(file_in(page, name).locator(".remark")).to_contain_text(words)
    lines = {
        r"<b>\u{a}\u{202e}\xe9 b.js": [r"<img src=x> \u{202e} \u{1b}[2J"],
        "dashes": ["-- a/x", "++ b/y", "diff --git a/z b/zNo newline at the end"],
        "dos": ["a", "b", "c"],
        "gone": ["x"],
        "link": ["x", "a.pyNo newline at the end"],
        "long": ["0" * 1000 + "Show 2,001 more characters"],
        "mixed": ["a", "aCRLF", "b"],
    }
    for name, texts in lines.items():
        await file_in(page, name).scroll_into_view_if_needed()
        await expect(file_in(page, name).locator(".code")).to_have_text(texts)
    await expect(page.locator("mark")).to_have_text([r"\u{202e}", r"\u{1b}"])
    await button(page, "Show 2,001 more characters").click()
    await expect(file_in(page, "long").locator(".code")).to_have_text("0" * 3000 + "!")
    await expect(page.locator("main img, main b")).to_have_count(0)


async def test_a_long_diff_is_drawn_only_near_the_screen(browsers, server, working):
    page = await diff_of(browsers, server, working, "seq 10000 | sed 's/^/x = /' > long.py")
    await expect(page.locator(".hljs-number").first).to_have_text("1")
    await expect(dialog(page)).to_contain_text("x = 5000")
    await page.get_by_role("region", name="Diff").press("End")
    await expect(page.locator(".hljs-number").last).to_have_text("10000")
    await expect(page.locator(".gutter").last).to_have_attribute("data-new", "10000")
    assert await page.locator(".line").count() < 5000


async def test_what_a_cut_patch_lacks_is_fetched_by_its_path(browsers, server, working):
    script = "yes $(printf %0900d 0) | head -n 3000 > huge; mkdir z; seq 150 | split -l1 - z/"
    page = await diff_of(browsers, server, working, script)
    await expect(page.locator(".diff-file")).to_have_count(100)
    await button(page, "Show more").click()
    await button(file_in(page, "z/ft"), "Load it").click()
    await expect(file_in(page, "z/ft").locator("ins")).to_have_text("150")
    await button(file_in(page, "huge"), "Load it").click()
    await expect(file_in(page, "huge")).to_contain_text("is cut here")

    await field(page, "File or folder").fill("z/ab")
    await page.keyboard.press("Enter")
    await expect(page.locator("ins")).to_have_text(["2"])


async def test_a_summary_says_what_it_lacks_also_without_a_reply(browsers, server, admin):
    harness = await server.harness(**OFFER)
    session = await admin.new_session()
    page = await browsers.open(server, f"sessions/{session.id}")
    await session.prompts("one", "two", "three")
    doubts = {"skipped": [{"path": "dump.sql", "reason": "it is too large"}], "overlapped": True}
    for changes in (changed(*"abcdef") | doubts, changed() | {"error": "the disk is full"}):
        await harness.play(stopReason="end_turn", changes=changes)
    for words in ("and 2 more files", "dump.sql changed", "It is too large.", "Another session"):
        await expect(summaries(page).first).to_contain_text(words)
    await expect(summaries(page).last).to_contain_text("The disk is full.")
    await expect(button(page, "Undo")).to_have_count(1)

    cut_off = await harness.take()
    harness = await server.harness(**OFFER, instanceId="two")
    await harness.call("turn.changes", actionId=cut_off["id"], changes=changed("late"))
    await expect(summaries(page).last).to_contain_text("late")


async def test_a_running_undo_shows_and_can_be_stopped(browsers, server, admin):
    harness = await server.harness(**OFFER)
    session = await admin.new_session()
    await session.prompt("Edit.")
    await edit(harness, "a")
    page = await browsers.open(server, f"sessions/{session.id}")
    await button(page, "Undo").click()
    await expect(page.get_by_text("Changing files back…")).to_be_visible()
    await button(page, "Stop").click()
    await harness.next("job.cancel")
    await job(harness, "undo", 1, refused={"reason": "invalid_state", "message": "it was stopped"})
    await expect(page.get_by_role("alert")).to_contain_text("Nothing was undone.")
    await expect(button(page, "Stop")).to_have_count(0)
