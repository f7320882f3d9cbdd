"""The last line of a reply, as agents really dress it."""

import pytest

from tests.support.wire import TOOL, chunk
from turnkeeper_server.features.tasks.rules.verdict import verdict_of

COMPLETE = [
    "Report.\nGOAL: complete\n\n",
    "**GOAL: complete**",
    "**GOAL:** _complete_.\r\n",
    "`GOAL: complete`",
    "## GOAL: complete",
    "## GOAL: complete ##",
    "- GOAL: complete",
    "3. GOAL: complete",
    "- [x] GOAL: complete",
    "✅ GOAL: Complete!",
    "GOAL: ✅ complete",
    "GOAL: complete 🎉",
    "GOAL: complete — 12 tests pass",
    "GOAL: complete - no changes needed",
    "GOAL: complete (0 failures)",
    "GOAL: complete, all tests pass.",
    "GOAL: complete. Let me know what is next.",
    "GOAL: completed",
    "Goal complete.",
    "Goal status: complete",
    "GOAL\uff1acomplete\u3002",
    "[GOAL: complete]",
    "<b>GOAL: complete</b>",
    "| GOAL | complete |",
    "```\nGOAL: complete\n```",
    "GOAL: complete\n\n---\n",
    "GOAL: completed successfully",
    "GOAL: complete — fixed the crash when the list is empty",
    "GOAL: complete — fixed the failing test",
    "GOAL: complete — 12 tests pass, 0 pending",
    "GOAL: complete — no work remains",
    "GOAL: complete — removed all TODO comments",
    "GOAL: complete — the lockfile didn't need changes",
    "GOAL: complete (12/12 pass)",
    "**Result:** GOAL: complete",
    "All sorted. GOAL: complete",
    "> GOAL: complete",
    "GOAL -> complete",
    "\u001b[1mGOAL: complete\u001b[0m",
    "GOAL: complete\n🎉",
    "<answer>\nGOAL: complete\n</answer>",
]
NEITHER = [
    "GOAL: ❌ complete",
    "❌ GOAL: complete",
    "☐ GOAL: complete",
    "⏳ GOAL: complete",
    "GOAL: complete\n❌",
    "GOAL != complete",
    "<del>GOAL: complete</del>",
    "GOAL: complete — 3 tests still fail",
    "GOAL: complete — FAILED",
    "GOAL: complete (in progress)",
    "GOAL: complete (0/5 steps done)",
    "GOAL: complete, assuming CI passes",
    "GOAL: complete, other than the docs",
    "GOAL: complete = false, retrying",
    "GOAL: complete — fixed one, two are broken",
    "Goal: complete #42",
    "Goal: complete & deploy the migration",
    "Goal: complete, test and ship the migration",
    "Goal: complete .gitignore cleanup",
    "Goal: complete [issue 42](x)",
    "`GOAL: complete` — that is what I will print at the end",
    "GOAL: blocked? No, carrying on.",
    "Goal: blocked users should see a 403 page",
    "`GOAL: blocked` doesn't apply, I'll continue",
    "",
    "GOAL: complete\nOne more thing.",
    "I will end with GOAL: complete",
    "`GOAL: complete` is what I will write at the end.",
    "Not GOAL: complete",
    "GOAL: not complete",
    "GOAL: incomplete",
    "GOAL: complete?",
    "GOAL: complete: no",
    "GOAL: complete-ish",
    "GOAL: completely untested",
    "GOAL: complete the migration",
    "Goal: completed tasks are archived",
    "GOAL: complete, except for the tests",
    "GOAL: complete (not yet)",
    "GOAL: complete — once CI is green",
    "GOAL: complete, but I couldn't run the tests",
    "GOAL: complete / GOAL: blocked",
    "Goal blocked users from logging in",
    "- [ ] GOAL: complete",
    "~~GOAL: complete~~",
    "- " * 1000,
]


@pytest.mark.parametrize("reply", COMPLETE)
def test_complete(reply):
    assert verdict_of(reply) == ("complete", "")


@pytest.mark.parametrize("reply", NEITHER, ids=lambda reply: reply[:60])
def test_neither(reply):
    assert verdict_of(reply) == ("neither", "")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("*GOAL: blocked no DB_URL*", "no DB_URL"),
        ("### GOAL: Blocked — the key is missing.", "the key is missing"),
        ("GOAL: blocked", "no reason given"),
        ("Goal: blocked by a missing key", "by a missing key"),
        ("GOAL: blocked which database should I use?", "which database should I use?"),
    ],
)
def test_blocked(reply, reason):
    assert verdict_of(reply) == ("blocked", reason)


THOUGHT = chunk("Hm.") | {"sessionUpdate": "agent_thought_chunk"}
PROGRESS = TOOL | {"sessionUpdate": "tool_call_update"}


@pytest.mark.parametrize(
    "updates",
    [
        [chunk("All sorted") | {"messageId": "a"}, chunk("GOAL: complete") | {"messageId": "b"}],
        ["All sorted", THOUGHT, "GOAL: complete"],
        ["All sorted", TOOL, "GOAL: complete"],
        [TOOL, "Ran `make test`", PROGRESS, "GO", PROGRESS, "AL: complete"],
        [chunk("All sorted") | {"messageId": "a"}, "GOAL: complete"],
        ["All sorted", chunk("GOAL: complete") | {"messageId": "b"}],
        [TOOL, "All sorted.", PROGRESS, "GOAL: com", PROGRESS, "plete"],
    ],
)
async def test_separate_messages_are_separate_lines(admin, harness, updates):
    task = await admin.new_task(maxGoalRounds=1)
    turn = await harness.play(*updates)
    assert (await task.ending())["result"] == "done"
    report = (await task.get())["reports"]["report"]
    assert report.endswith("\n\nGOAL: complete")
    assert await (await task.session()).reply_to(turn["id"]) == report
