"""Every screen, at two widths and in both themes. SCREENSHOTS names a folder for pictures."""

import asyncio
import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.console.gestures import small_targets
from tests.console.showcase import give_diffs, showcase
from tests.support.browser import DESKTOP, PHONE, address, button, field, serious_violations

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(600)]


def screens(sessions):
    """Each is its path, the button that leads on from there if any, and a text that it shows."""
    busy = f"sessions/{sessions.busy.id}"
    isolated, review = f"sessions/{sessions.isolated.id}", f"review/{sessions.in_review.id}"
    return {
        "digest": ("", None, "3 runs: 1 done, 1 in review, 1 failed."),
        "sessions": ("sessions", None, "Needs an answer"),
        "search": ("search?q=retr", None, "Sessions"),
        "search-empty": ("search", None, "Find earlier work"),
        "new-session": ("sessions", "New session", "Workspace"),
        "session": (busy, None, "outage.log"),
        "steer": (busy, "Steer", "goes first"),
        "sharing": (busy, "Share", "reviewer"),
        "session-settings": (busy, "Session settings", "When a turn fails"),
        "editing": (busy, "Edit", "Cancel"),
        "session-empty": (f"sessions/{sessions.empty.id}", None, "Nothing has run yet"),
        "session-failed": (f"sessions/{sessions.failed.id}", None, "because a turn failed"),
        "session-limited": (f"sessions/{sessions.limited.id}", None, "46% used"),
        "session-asking": (f"sessions/{sessions.asking.id}", None, "Which kind of release"),
        "session-unknown": ("sessions/none", None, "is shared with you"),
        "session-worktree": (isolated, None, "Redo"),
        "turn-diff": (isolated, "4 files changed +8 \N{MINUS SIGN}3", "LONGEST_DELAY"),
        "session-changes": (f"{isolated}/changes", None, "LONGEST_DELAY"),
        "review-list": ("review", None, "Needs review"),
        "review": (review, None, "Protected"),
        "land": (review, "Land", "Commit message"),
        "reply": (review, "Reply", "Keep as a draft"),
        "task-review": ("tasks/add-jitter", None, "Review it"),
        "task-edit-worktree": ("tasks/add-jitter/edit", None, "Land by itself"),
        "board": ("tasks", None, "nightly-deps"),
        "task": ("tasks/nightly-deps", None, "3 packages"),
        "task-failed": ("tasks/flaky-test", None, "It needs the staging database"),
        "task-after": ("tasks/release", None, "Waits for"),
        "task-edit": ("tasks/nightly-deps/edit", None, "At 02:00"),
        "run-now": ("tasks/release-notes", "Run now", "is set to run once"),
        "task-refused": ("new-task", "Create and run", "Key can't be empty"),
        "task-new": ("new-task", None, "What to do"),
        "usage": ("usage?days=365", None, "Days are those of"),
        "usage-by-task": ("usage?days=365&by=task", None, "nightly-deps"),
        "settings": ("settings/", None, "with the role"),
        "notifications": ("settings/notifications", None, "ntfy at"),
        "new-target": ("settings/notifications", "Add a target", "Discord"),
        "defaults": ("settings/defaults", None, "Tasks running at once"),
        "harnesses": ("settings/harnesses", None, "/srv/billing"),
        "tokens": ("settings/tokens", None, "reviewer"),
        "new-token": ("settings/tokens", "New token", "Role"),
        "webhooks": ("settings/webhooks", None, "Delivered"),
        "secrets": ("settings/webhooks", "Secrets", "whsec_"),
        "inbox": ("settings/inbox", None, "triage.md"),
        "disk": ("settings/disk", None, "Sessions on the server"),
    }


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_each_screen_fits_and_passes_axe(browsers, server, receiver, device, theme):
    faults = []

    async def examine(name, text):
        await expect(
            page.locator("main").get_by_text(text).filter(visible=True).first
        ).to_be_visible()
        await expect(page.locator("[aria-busy=true]")).to_have_count(0)
        faults.extend(f"{name}: {each}" for each in await serious_violations(page))
        if device == PHONE:
            faults.extend(f"{name}: under 44 px: {each}" for each in await small_targets(page))
        too_wide = "each => each.scrollWidth > each.clientWidth"
        for box in await page.locator("html, main, dialog, .transcript, .docked").all():
            if await box.evaluate(too_wide):
                faults.append(f"{name} scrolls sideways")
        if folder := os.environ.get("SCREENSHOTS"):
            width = device["viewport"]["width"]
            await page.screenshot(path=Path(folder, f"{name}-{width}-{theme}.png"))

    page = await browsers.blank(color_scheme=theme, **device)
    await page.goto(address(server))
    await examine("sign-in", "paste a token")
    await field(page, "Token").fill(server.admin_token)
    await button(page, "Sign in").click()
    await examine("digest-empty", "nothing needs you")

    sessions = await showcase(server, receiver)
    diffs = asyncio.create_task(give_diffs(sessions.harness))
    await page.clock.set_fixed_time(server.clock.now() / 1000)
    for name, (path, click, text) in screens(sessions).items():
        await page.goto("about:blank")
        await page.goto(f"{address(server)}#/{path}")
        if click:
            await button(page, click).first.click()
        await examine(name, text)
    diffs.cancel()

    await page.goto(f"{address(server)}#/sessions/{sessions.failed.id}")
    await expect(button(page, "Resume")).to_be_enabled()
    await server.stop()
    await examine("offline", "Offline, and reconnecting")
    assert faults == []
