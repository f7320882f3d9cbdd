"""Rules for commands, in a real browser."""

import pytest
from playwright.async_api import expect

from tests.support.browser import button, field, serious_violations
from tests.support.wire import TaskOnWire, permission

pytestmark = pytest.mark.heavy


async def test_rules_are_typed_in_the_settings_and_added_by_an_answer(
    browsers, server, session, harness
):
    page = await browsers.open(server, f"sessions/{session.id}")
    await button(page, "Session settings").click()
    await field(page, "Commands to reject").press_sequentially("git push\n\nrm ")
    assert await serious_violations(page) == []
    await button(page, "Save").click()
    await expect(field(page, "Commands to reject")).to_be_hidden()

    await session.prompt("work")
    turn = (await harness.take())["id"]
    await harness.call("turn.ask", actionId=turn, question=permission() | {"command": "rm a"})
    await harness.begin("turn.ask", actionId=turn, question=permission() | {"command": "make test"})
    await button(page, "Always allow “make test” here").click()
    for _ in ("as it happened", "from the server's messages"):
        await expect(page.locator(".verdict")).to_have_text(
            [
                "No person answered. Turnkeeper chose “Reject”, by the rule “commands.deny: rm”.",
                "admin chose “Allow”, and added the rule “commands.allow: make test”.",
            ]
        )
        await page.reload()
    rules = {"allow": ["make test"], "deny": ["git push", "rm"]}
    assert (await session.call("session.get"))["permissions"] == {"allow": [], "commands": rules}


async def test_night_sets_three_fields_and_keeps_the_rules_of_the_workspace(
    browsers, server, admin, harness
):
    workspace = {"id": "site", "permissions": {"allow": [], "commands": {"deny": ["rm"]}}}
    await harness.register(
        workspaces=[workspace],
        agents=[{"id": "fake", "sandbox": "basic", "maxSandbox": "workspace"}],
    )
    await admin.call("config.set", workspace="site")
    page = await browsers.open(server, "new-task")
    await field(page, "Key").fill("task")
    await field(page, "What to do").fill("Tidy up")
    await page.get_by_role("checkbox", name="Night").check()
    await expect(field(page, "Commands to reject")).to_have_value("rm\ngit push")
    await button(page, "Create and run").click()
    await expect(button(page, "Stop the run")).to_be_visible()
    task = await TaskOnWire(admin, "task").get()
    assert (task["isolation"], task["sandbox"]) == ("worktree", "workspace")
    assert task["permissions"] == {"allow": "all", "commands": {"deny": ["rm", "git push"]}}
