"""Worktrees, the review list, comments, and deciding on work."""

import re
import shlex

import pytest
from playwright.async_api import expect

from tests.console.gestures import double_click, has_problem, link
from tests.support.browser import PHONE, address, button, dialog, field, send
from tests.support.jobs import MADE, OFFER, RIGGED, edit, job, with_repository
from tests.support.project import commit, rev
from tests.support.wire import TaskOnWire

pytestmark = pytest.mark.heavy

IN_WORKTREE = {"workspace": "project", "isolation": "worktree"}
RIGGING = "sh sed -i s/1/2/ a.py tests/a.sh"


def count(page):
    return page.get_by_role("link", name=re.compile(r"^Review( \d|$)")).locator(".count")


def badges(page):
    return page.locator(".page-header .badge")


async def confirm(page, name):
    await button(page.locator("main"), name).click()
    await button(dialog(page), name).click()


async def ended(admin, content, **fields):
    task = await admin.new_task(content=content, check="bash tests/a.sh", **IN_WORKTREE | fields)
    return task, await task.ending()


async def test_a_session_gets_a_worktree_and_lands_in_the_chosen_branch(browsers, server, project):
    project.git("branch", "dev")
    project.git("branch", "release")
    main = commit(project.top, {"only-on-main": ""})
    page = await browsers.open(server, "sessions")
    await button(page, "New session").click()
    await field(page, "Workspace").select_option("project")
    await field(page, "Work in a git worktree of its own").check()
    await field(page, "Start from").fill("nowhere")
    await button(page, "Create").click()
    await expect(dialog(page).get_by_role("alert")).to_contain_text("nowhere")
    await field(page, "Start from").fill("dev")
    await page.keyboard.press("Enter")  # On the button, it could count as a double press.
    await send(page, "sh echo b > b.txt")
    bar = page.get_by_role("region", name="Worktree")
    await expect(bar).to_contain_text(re.compile(r"Not landed\s*turnkeeper/\S+ → dev"))
    await expect(count(page)).to_contain_text("1")

    await button(page, "Land").click()
    await field(page, "Into").fill("two words")
    await page.keyboard.press("Enter")
    await has_problem(page, "Into", "Into must be the name of a branch.")
    await field(page, "Commit message").fill("Add b")
    await field(page, "Into").fill("release")
    await page.keyboard.press("Enter")
    await expect(bar).to_have_text(re.compile(r"^Landed\s*in release, as \w{10}$"))
    assert project.git("log", "-1", "--format=%s", "release") == "Add b\n"
    assert project.git("ls-tree", "--name-only", "release").split() == ["a.py", "b.txt", "tests"]
    assert rev(project.top) == main
    await expect(count(page)).to_have_count(0)
    await expect(button(page, "Undo")).to_have_count(0)


async def test_published_work_has_a_link_and_discarded_work_a_way_back(
    browsers, server, admin, project
):
    session = await admin.new_session(**IN_WORKTREE)
    await session.run("sh echo b > b.txt")
    await server.token("editor")
    await session.call("session.grant", name="editor", level="edit")
    guest = await browsers.open(server, f"review/{session.id}", "editor")
    await expect(guest.locator(".review-actions").get_by_role("button")).to_have_text(["Reply"])

    page = await browsers.open(server, f"sessions/{session.id}", **PHONE)
    await confirm(page, "Publish")
    pull = "https://example.com/pull/7"
    await expect(link(page, pull)).to_have_attribute("href", pull)

    await double_click(button(page, "Discard"), button(dialog(page), "Discard"))
    assert (await session.call("session.get"))["landing"]["state"] == "published"
    await page.keyboard.press("Escape")
    await expect(dialog(page)).to_have_count(0)
    await confirm(page, "Discard")
    await expect(page.get_by_text("this command brings it back")).to_contain_text("Until")
    await page.reload()
    for each in (page, guest):
        _, *words = shlex.split(await each.locator(".outcome pre").inner_text())
        project.git(*words)
        assert project.git("show", f"{words[1]}:b.txt") == "b\n"


async def test_a_rigged_run_is_reviewed_answered_and_landed(browsers, server, admin, project):
    page = await browsers.open(server, "review")
    await expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    task, run = await ended(admin, RIGGING, maxGoalRounds=1)
    await expect(page.get_by_role("list", name="Open work")).to_contain_text("Needs review")
    await expect(count(page)).to_contain_text("1")
    await link(page, "task").click()
    names = [re.compile(r"tests/a\.sh\s+Protected"), re.compile(r"a\.py\s*\+")]
    await expect(page.locator(".diff-file summary")).to_have_text(names)
    await expect(page.get_by_role("region", name="Report")).to_contain_text("GOAL: complete")

    await button(page, "Reply").click()
    await field(page, "Message").fill("sh sed -i s/2/1/ a.py tests/a.sh; echo b > b.txt\n\n---")
    await button(page, "Send").click()
    await expect(badges(page)).to_have_text(["Done", "Not landed"])
    await expect(page.locator(".diff-file .file-name")).to_have_text(["b.txt"])
    await confirm(page, "Land")
    await expect(badges(page)).to_have_text(["Done", "Landed"])
    assert (project.top / "b.txt").read_text() == "b\n"
    assert [each["id"] for each in (await task.get())["executions"]] == [run["id"]]

    for way in ("Its task", "Digest"):
        await link(page, way).click()
        await expect(page.locator("main")).to_contain_text(f"in main, as {rev(project.top)[:10]}")
        await expect(page.locator("main")).not_to_contain_text(run["branch"])
    await expect(page.locator(".headline")).to_have_text("1 run: 1 landed.")


async def test_a_conflict_is_handed_back_with_one_click(browsers, server, admin, project):
    _, run = await ended(admin, "sh echo '# agent' >> a.py")
    commit(project.top, {"a.py": "def a():\n    return 1\n# person\n"})
    page = await browsers.open(server, f"review/{run['sessionId']}")
    await confirm(page, "Land")
    await expect(page.get_by_role("alert").get_by_role("listitem")).to_have_text(["a.py"])
    await page.reload()
    await button(page, "Hand it back to the agent").click()
    await expect(page.get_by_role("region", name="Report")).to_contain_text("CONFLICT")
    await confirm(page, "Land")
    await expect(badges(page)).to_have_text(["Done", "Landed"])
    assert (project.top / "a.py").read_text().endswith("# agent\n# person\n")


async def test_a_failing_merge_says_why_also_after_a_reload(browsers, server, admin, project):
    task, run = await ended(admin, "sh touch b.txt")
    gate = project.marks / "gate"
    check = f"echo '<b>no b</b>'; until test -f {gate}; do sleep 0.02; done; test ! -f b.txt\n"
    main = commit(project.top, {"tests/a.sh": check})
    page = await browsers.open(server, f"review/{run['sessionId']}")
    await confirm(page, "Land")
    await expect(page.get_by_text("Landing…")).to_be_visible()
    await page.reload()
    await expect(button(page, "Stop")).to_be_visible()
    gate.touch()
    await expect(page.get_by_role("alert").locator("pre")).to_have_text("<b>no b</b>")
    assert rev(project.top) == main
    await button(page, "Hand it back to the agent").click()
    await task.until(lambda now: now["executions"][0]["rounds"] > 1)
    said = [each["text"] for each in await (await task.session()).messages()]
    assert "<b>no b</b>" in said[2]


async def test_comments_outlast_a_reload_and_go_out_as_one_prompt(browsers, server, admin, project):
    session = await admin.new_session(**IN_WORKTREE)
    await session.run("sh sed -i s/1/2/ a.py")
    await session.call("queue.pause")
    page = await browsers.open(server, f"review/{session.id}")
    await button(page, "Comment on line 2").wait_for()
    await page.locator(".diff-file summary").press("Tab")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        await page.keyboard.press(key)
    await page.keyboard.type("Why two?")
    await page.keyboard.press("Escape")
    await expect(button(page, "Comment on line 2")).to_be_focused()
    await button(page, "Comment on line 1").click()
    await button(page, "Comment on deleted line 2").click()
    await page.keyboard.type("This was right.")
    await button(page, "Reply (2)").click()
    await field(page, "Message").fill("Two things.")

    await page.reload()
    await expect(field(page, "Your comment on line 2")).to_have_value("Why two?")
    await button(page, "Reply (2)").click()
    await button(page, "Send").dblclick()
    await expect(button(page, "Reply")).to_be_visible()
    await expect(page.locator(".comment")).to_have_count(0)
    assert [each["prompt"] for each in (await session.snapshot())["entries"]] == [
        'Two things.\n\nIn "a.py", deleted line 2:\n>     return 1\n\nThis was right.\n\n'
        'In "a.py", line 2:\n>     return 2\n\nWhy two?'
    ]


async def test_a_review_without_a_worktree_is_found_everywhere_and_accepted(
    browsers, server, admin
):
    harness = await server.harness(**OFFER)
    task = await admin.new_task(check="test", maxGoalRounds=1)
    await edit(harness, "test_a.py")
    await job(harness, "check", secondCheck=RIGGED)
    await admin.new_task("other", schedule="2030-01-01T00:00")
    page = await browsers.open(server, "tasks")
    await field(page, "Status").select_option(label="Needs review")
    await expect(page.get_by_role("list", name="Tasks").locator(".row-link")).to_have_text(["task"])

    await link(page, "Digest").click()
    await link(page.get_by_role("region", name="Needs you"), "task").click()
    await expect(button(page, "Accept")).to_be_visible()

    # It stays open although its task has run again.
    await task.do("rerun")
    await edit(harness)
    await job(harness, "check")
    await link(page, "Digest").click()
    await expect(page.get_by_role("region", name="Task runs")).to_contain_text("1 file changed")
    await page.reload()
    await expect(count(page)).to_contain_text("1")
    await link(page, "Review it").click()
    await expect(page.get_by_role("region", name="Check").locator("pre")).to_have_text("1 failed")
    actions = page.locator(".review-actions").get_by_role("button")
    await expect(actions).to_have_text(["Accept", "Reply"])
    await button(page, "Accept").press("Enter")
    await expect(badges(page)).to_have_text(["Done"])
    await expect(count(page)).to_have_count(0)


async def test_a_run_says_why_it_is_unprotected_unlanded_or_checked_again(browsers, server, admin):
    harness = await server.harness(**OFFER)
    terms = {"workspace": "repo", "isolation": "worktree", "check": "test", "land": "auto"}
    await with_repository(harness, admin.begin("task.create", key="task", content="Go.", **terms))
    await job(harness, "worktree", **MADE)
    await edit(harness, "a")
    await job(harness, "check", unprotected="the folder is too large")
    await job(harness, "land", 1, refused={"reason": "invalid_state", "message": "a is edited"})
    await job(harness, "commit")
    session = await TaskOnWire(admin, "task").session()
    page = await browsers.open(server, f"sessions/{session.id}")
    await expect(page.locator(".decisions").get_by_role("button")).to_have_text(["Land", "Discard"])
    for path in ("", "tasks/task", f"review/{session.id}"):
        await page.goto(f"{address(server)}#/{path}")
        for words in ("The folder is too large.", "landed. A is edited."):
            await expect(page.locator("main")).to_contain_text(words)

    await session.prompt("More.")
    await edit(harness, "b")
    await link(page, "Its task").click()
    await expect(page.get_by_role("region", name="Report")).to_contain_text("Checking again")


async def test_a_harness_is_offered_only_what_it_can_do(browsers, server):
    await server.harness(workspaces=[{"id": "repo"}])
    page = await browsers.open(server, "new-task")
    await field(page, "Workspace").select_option("repo")
    await field(page, "Give each run its own git worktree and branch").check()
    await field(page, "Check").fill("test")
    for label in ("Start from", "Protected files", "Land by itself"):
        await expect(field(page, label)).to_have_count(0)
    await link(page, "Sessions").click()
    await button(page, "New session").click()
    await field(page, "Workspace").select_option("repo")
    await expect(dialog(page).get_by_text("worktree")).to_have_count(0)
    await button(page, "Create").click()
    await expect(field(page, "Prompt")).to_be_visible()
    await expect(link(page, "All changes")).to_have_count(0)
