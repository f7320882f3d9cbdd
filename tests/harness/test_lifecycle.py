"""Agents that won't start, won't stop, die, babble, or sit idle."""

import json
import sys

import pytest

from tests.support.processes import all_end, confined_process, harness_processes, is_running
from tests.support.wire import eventually, texts
from turnkeeper_harness.config import WorkspaceConfig

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a subreaper")


async def process_of(session):
    return confined_process(json.loads((await session.run("whoami"))["reply"])["pid"])


@pytest.mark.parametrize(
    ("setup", "error"),
    [
        ({"command": ["no-such-agent"]}, "'no-such-agent' is not on the harness's PATH"),
        ({"quirks": "dies"}, "exited with status 1: cannot find module 'brain'"),
        ({"quirks": "hangs", "launch_seconds": 0.3}, "wasn't ready in 0.3 s"),
        ({"quirks": "logged_out"}, "not logged in"),
        (
            {"workspaces": {"w": WorkspaceConfig("/no/such")}, "session": {"workspace": "w"}},
            "is missing: /no/such",
        ),
    ],
)
async def test_a_failed_launch_keeps_the_prompt_and_says_why(with_agent, setup, error):
    session = await with_agent(**setup)
    await session.prompt("kept")
    snapshot = await session.until_waiting_for("dispatchFailed")
    assert error in snapshot["waiting"]["error"]
    assert (texts(snapshot), harness_processes()) == (["kept"], [])


async def test_a_stop_during_the_launch_leaves_no_agent(with_agent, recording):
    session = await with_agent("hangs")
    action_id = await session.prompt("never sent")
    await eventually(lambda: recording.of("initialize"))
    await session.control("stop")
    assert (await session.ending(action_id))["state"] == "cancelled"
    assert (harness_processes(), recording.prompts) == ([], [])


@pytest.mark.parametrize(("quirk", "cancels"), [("", 1), ("loses_cancel", 2)])
async def test_an_agent_that_obeys_a_cancel_lives_on(with_agent, recording, quirk, cancels):
    session = await with_agent(quirk)
    before = await process_of(session)
    action_id = await session.prompt("hold")
    await eventually(lambda: session.reply_to(action_id))
    await session.control("stop")
    assert (await session.ending(action_id))["state"] == "cancelled"
    assert len(recording.of("session/cancel")) >= cancels
    assert await process_of(session) == before


@on_linux
async def test_an_agent_that_ignores_a_cancel_is_killed_with_all_that_it_started(with_agent):
    session = await with_agent("stubborn", cancel_seconds=0.2)
    agent = await process_of(session)
    action_id, steered = await session.prompts("deaf", "next")
    orphan = confined_process(await eventually(lambda: session.reply_to(action_id)))
    await session.call("queue.steer", actionId=steered)
    assert (await session.ending(action_id))["state"] == "cancelled"
    assert not is_running(agent)
    assert not is_running(orphan)
    assert (await session.ending(steered))["state"] == "completed"
    endings = [each["requestId"] for each in await session.log() if each["kind"] == "finished"]
    assert endings.count(action_id) == 1


@on_linux
async def test_children_do_not_outlive_an_agent_that_is_killed(with_agent):
    session = await with_agent()
    agent = await process_of(session)
    action_id = await session.prompt("orphan")
    orphan = confined_process(await eventually(lambda: session.reply_to(action_id)))
    agent.kill()
    assert (await session.ending(action_id))["error"] == "agent was killed by SIGKILL"
    assert not is_running(orphan)


@pytest.mark.parametrize(("quirk", "method"), [("", "session/resume"), ("loads", "session/load")])
async def test_a_crash_fails_the_turn_and_the_next_resumes(with_agent, recording, quirk, method):
    session = await with_agent(quirk)
    assert (await session.run("crash out of memory"))["error"].endswith("status 3: out of memory")
    assert (await session.run("again"))["reply"] == "again"
    assert (len(recording.of("session/new")), len(recording.of(method))) == (1, 1)
    assert "replayed" not in json.dumps(await session.log())


@pytest.mark.parametrize("quirk", ["forgetful", "amnesiac"])
async def test_lost_context_fails_one_turn_and_the_next_starts_afresh(with_agent, recording, quirk):
    session = await with_agent(quirk)
    await session.run("crash")
    assert "can't be restored" in (await session.run("relies on context"))["error"]
    assert (await session.run("fresh"))["state"] == "completed"
    assert recording.prompts == ["crash", "fresh"]


async def test_an_idle_agent_is_shut_down_and_resumed(with_agent, recording):
    session = await with_agent(idle_seconds=0.05)
    await session.run("first")
    await eventually(lambda: not harness_processes())
    assert (await session.run("later"))["state"] == "completed"
    assert len(recording.of("session/resume")) == 1


async def test_no_more_agents_idle_than_may_work(with_agent, admin):
    oldest = await process_of(await with_agent(capacity=1))
    newest = await process_of(await admin.new_session())
    await all_end([oldest])
    assert is_running(newest)


async def test_deleting_a_session_ends_its_agent(with_agent):
    session = await with_agent()
    agent = await process_of(session)
    action_id = await session.prompt("hold")
    await eventually(lambda: session.reply_to(action_id))
    await session.call("session.delete")
    await all_end([agent])


async def test_junk_is_skipped_and_unknown_updates_pass(with_agent):
    session = await with_agent()
    ending = await session.run("junk")
    assert (ending["state"], ending["reply"]) == ("completed", "a\ufffdz")
    assert (await session.log())[2]["update"] == {"sessionUpdate": "from_the_future", "novel": [1]}
    assert (await session.log())[4]["update"] == {"sessionUpdate": "usage_update", "used": None}


@pytest.mark.parametrize(
    ("prompt", "why"), [("big 50000000", "over the limit"), ("deep", "nested")]
)
async def test_an_update_that_can_not_be_stored_leaves_a_marker(with_agent, prompt, why):
    session = await with_agent()
    assert (await session.run(prompt))["state"] == "completed"
    marker = (await session.log())[2]["update"]
    assert marker["sessionUpdate"] == "_turnkeeper_omitted"
    assert why in marker["why"]


@pytest.mark.heavy
async def test_a_line_past_the_limit_fails_the_turn(with_agent):
    session = await with_agent()
    assert (await session.run(f"big {65 * 2**20}"))["error"] == "agent wrote a line of over 64 MiB"
    assert harness_processes() == []


async def test_an_agent_that_dies_of_its_history_starts_afresh_in_the_end(with_agent):
    session = await with_agent("choking")
    await session.run("crash")
    action_id = await session.prompt("relies on context")
    for _ in range(2):
        await session.until_waiting_for("dispatchFailed")
        await session.call("queue.resume")
    assert "can't be restored" in (await session.ending(action_id))["error"]
    assert (await session.run("fresh"))["state"] == "completed"
