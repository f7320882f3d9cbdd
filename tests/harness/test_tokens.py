"""Each agent has its own way to report tokens. `tests/agents` tries them on the real ones."""

import pytest

from turnkeeper_harness.acp.tokens import TokenMeter
from turnkeeper_harness.agents.traits import WELL_KNOWN


def reply(total):
    return {"usage": {"totalTokens": total}}


@pytest.mark.parametrize(
    ("agent", "before", "updates", "ending", "counts"),
    [
        ("claude", {}, [{"used": 5}], reply(30), (None, 30)),
        ("claude", {}, [], reply(0), (None, None)),
        ("claude", {}, [], reply("many"), (None, None)),
        ("codex", {"used": 9}, [{"used": n} for n in (9, 10, 10, 20)], reply(31), (30, 31)),
        ("opencode", {}, [], reply(20), (None, None)),
        ("qwen", {}, [{"_meta": reply(10)}] * 2, {}, (20, 20)),
        (
            "vibe",
            {"_meta": {"totalTokens": 70}},
            [{"_meta": {"totalTokens": 80}}],
            reply(99),
            (10, 29),
        ),
    ],
)
def test_a_turn_with_a_tool_call(agent, before, updates, ending, counts):
    meter = TokenMeter(next(each.tokens for each in WELL_KNOWN if each.id == agent))
    meter.note_update(before)
    meter.start_turn()
    for update in updates:
        meter.note_update(update)
    mid_turn = meter.of_turn
    meter.note_reply(ending, used_tools=True)
    assert (mid_turn, meter.of_turn) == counts
