"""Agents that are started while their prompt is still being written."""

import json
import time
from pathlib import Path

import pytest

from tests.support.processes import all_end, confined_process, harness_processes, is_running
from tests.support.project import Project
from tests.support.recording import Recording
from tests.support.wire import eventually

pytestmark = pytest.mark.heavy

NO_SUCH_SERVER = [{"name": "docs", "command": ["no-such-program"]}]


async def start_early(session, recording, method="session/new"):
    """Return the new processes, once the agent has been told to open its session."""
    count, others = len(recording.of(method)), harness_processes()
    await session.call("session.prepare")
    await eventually(lambda: recording.of(method)[count:])
    return [each for each in harness_processes() if each not in others]


async def facts_of(session):
    return json.loads((await session.run("whoami"))["reply"])


async def test_the_turn_takes_the_agent_with_the_settings_chosen_since(with_agent, recording):
    session = await with_agent()
    started = await start_early(session, recording)
    await session.control("setModel", model="large")
    facts = await facts_of(session)
    assert (facts["brain"], confined_process(facts["pid"]) in started) == ("large", True)


async def test_a_prompt_joins_a_start_that_is_under_way(with_agent, recording, tmp_path):
    session = await with_agent("slow")
    await start_early(session, recording, "initialize")
    await session.call("session.prepare")
    action_id = await session.prompt("hello")
    await session.call("changes.get")  # The harness answers this after it has the turn.
    (tmp_path / "go").touch()
    assert (await session.ending(action_id))["state"] == "completed"
    assert len(recording.of("initialize")) == 1


async def test_what_the_agent_was_told_meanwhile_is_logged_with_its_turn(with_agent, recording):
    session = await with_agent()
    await session.call("session.update", mcpServers=NO_SUCH_SERVER)
    await start_early(session, recording)
    await session.run("hello")
    assert json.dumps(await session.log()).count("left out an MCP server") == 1


async def test_an_agent_is_replaced_if_the_turn_needs_another(with_agent, recording):
    session = await with_agent(sandbox="off")
    await session.call("session.update", mcpServers=NO_SUCH_SERVER)
    unconfined = await start_early(session, recording)
    await session.call("session.update", sandbox="basic")
    assert (await session.run("hello"))["state"] == "completed"
    assert not any(map(is_running, unconfined))
    assert json.dumps(await session.log()).count("left out an MCP server") == 1


@pytest.mark.parametrize("quirk", ["forgetful", "amnesiac"])
async def test_an_agent_that_gets_no_prompt_goes_without_a_trace(with_agent, recording, quirk):
    session = await with_agent(quirk, idle_seconds=0.05)
    await session.call("session.update", mcpServers=NO_SUCH_SERVER)
    before = await session.call("session.get")
    await start_early(session, recording)
    await eventually(lambda: not harness_processes())
    assert await session.call("session.get") == before
    assert (await session.run("hello"))["state"] == "completed"


async def test_a_failed_start_is_left_for_the_turn_to_report(with_agent, recording):
    session = await with_agent("forgetful")
    await session.run("crash")
    log = await session.log()
    await start_early(session, recording, "session/resume")
    await eventually(lambda: not harness_processes())
    assert await session.log() == log
    assert "can't be restored" in (await session.run("relies on context"))["error"]


async def test_a_turn_that_joins_a_hanging_start_says_so(with_agent, recording):
    session = await with_agent("hangs", launch_seconds=1)
    await session.call("session.prepare")
    await session.prompt("kept")
    waiting = (await session.until_waiting_for("dispatchFailed"))["waiting"]
    assert "wasn't ready in 1 s" in waiting["error"]


async def test_deleting_the_session_ends_a_start_that_is_under_way(with_agent, recording, tmp_path):
    session = await with_agent("hangs")
    started = await start_early(session, recording, "initialize")
    await session.call("session.delete")
    await all_end(started)
    await eventually(lambda: not (tmp_path / "scratch" / session.id).exists())


async def test_a_person_has_one_such_agent_and_it_takes_only_free_room(
    server, admin, with_agent, recording
):
    worked = await with_agent(capacity=2, users=("*",))
    worker = confined_process((await facts_of(worked))["pid"])
    first = await start_early(await admin.new_session(), recording)
    second = await start_early(await admin.new_session(), recording)
    await all_end(first)

    alices = await (await server.sign_in("alice")).new_session()
    await alices.call("session.prepare")
    await worked.call("changes.get")  # The harness answers this after it has taken the hint.
    after_the_hint = time.time_ns()
    assert any(map(is_running, second))
    assert (await facts_of(alices))["born"] > after_the_hint
    await all_end(second)
    assert is_running(worker)


async def test_a_harness_can_be_told_to_start_agents_only_for_turns(admin, with_agent):
    await with_agent(start_early=False)
    [harness] = (await admin.call("options.get"))["harnesses"]
    assert "prepare" not in harness["can"]


async def test_a_worktree_is_unlocked_only_for_a_turn_and_left_when_it_goes(
    server, admin, tmp_path
):
    project = Project(tmp_path / "real")
    recording = Recording(project.marks / "agent.jsonl")
    async with project.serving(server, RECORD=str(recording.file)):
        session = await admin.new_session(workspace="project", isolation="worktree")
        await session.run("write c.txt")
        await session.run("crash")
        [state] = (project.top / ".git/worktrees").iterdir()
        (lock := state / "index.lock").touch()
        await start_early(session, recording, "session/resume")
        assert lock.exists()
        folder = Path((await facts_of(session))["cwd"])
        assert (lock.exists(), len(recording.of("session/resume"))) == (False, 1)

        await session.run("crash")
        started = await start_early(session, recording, "session/resume")
        await session.call("changes.discard")
        assert (folder.exists(), any(map(is_running, started))) == (False, False)
