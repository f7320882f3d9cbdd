"""A turn in which the agent says nothing for too long."""

import json
import time

import anyio
import pytest

from turnkeeper_harness.acp.silence import SilenceTimer

BRIEF = 0.3


def tool_call(kind="tool_call", **fields):
    return {"sessionUpdate": kind, "toolCallId": "t", **fields}


async def test_a_silent_turn_is_cancelled_and_keeps_its_changes(with_agent, recording):
    session = await with_agent(silence_seconds=1, cancel_seconds=0.2)
    ending = await session.run("sh echo text > made; exec /bin/sleep 600")
    assert (ending["state"], ending["stopReason"]) == ("failed", "silence")
    assert "said nothing for 1 s" in ending["error"]
    assert [each["path"] for each in ending["changes"]["files"]] == ["made"]
    assert recording.of("session/cancel")


async def test_a_tool_call_that_has_ended_excuses_no_silence(with_agent):
    session = await with_agent(silence_seconds=BRIEF)
    ended = tool_call("tool_call_update", status="completed")
    updates = [tool_call(), ended, tool_call("tool_call_update", title="An afterthought")]
    assert (await session.run(f"updates {json.dumps(updates)}"))["stopReason"] == "silence"


@pytest.mark.parametrize("reason", ["tool call", "question", "never"])
async def test_some_turns_may_be_silent(with_agent, recording, reason):
    session = await with_agent(silence_seconds=0 if reason == "never" else 1)
    updates = [tool_call(status="in_progress")] * (reason == "tool call")
    turn = await session.prompt(
        "form" if reason == "question" else f"updates {json.dumps(updates)}"
    )
    await session.until(lambda now: now.get("running"))
    await anyio.sleep(2)
    assert not recording.of("session/cancel")
    await session.control("stop")
    assert (await session.ending(turn))["state"] == "cancelled"


async def test_a_stall_of_the_harness_is_not_the_agents_silence():
    async with anyio.create_task_group() as tasks:
        ran_out = anyio.Event()

        async def watch():
            await SilenceTimer(BRIEF).run_out()
            ran_out.set()

        tasks.start_soon(watch)
        await anyio.wait_all_tasks_blocked()
        time.sleep(2 * BRIEF)
        await anyio.sleep(BRIEF / 10)
        assert not ran_out.is_set()
