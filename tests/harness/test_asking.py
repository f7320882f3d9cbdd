"""An agent is put in its asking mode before every turn, or the session says that it isn't."""

import json

import pytest

from tests.support.processes import SCRIPTED_AGENT, agent_toml, all_end, harness_processes
from tests.support.wire import eventually

ASKING = {"ask_mode": "ask"}


async def whoami(session):
    return json.loads((await session.run("whoami"))["reply"])


async def unasked(session):
    return (await session.call("session.get")).get("mayActUnasked")


@pytest.mark.parametrize("quirk", ["mode_option", "modes"])
async def test_the_mode_is_set_again_after_a_change_and_after_a_resume(with_agent, quirk):
    session = await with_agent(quirk, agent=ASKING, session={"permissions": "allow"})
    assert ((await whoami(session))["mode"], await unasked(session)) == ("ask", None)
    await session.run("loosen")
    assert (await whoami(session))["mode"] == "ask"
    processes = harness_processes()
    await session.run("crash")
    await all_end(processes)
    assert (await whoami(session))["mode"] == "ask"


@pytest.mark.parametrize("quirks", ["", "mode_option,set_in_its_ways"])
async def test_a_mode_that_can_not_be_set_fails_the_turn_unsent(with_agent, recording, quirks):
    session = await with_agent(quirks, agent=ASKING)
    ending = await session.run("write made")
    assert (ending["state"], recording.prompts) == ("failed", [])
    assert "can't be put in the mode 'ask'" in ending["error"]


async def test_an_owner_may_choose_another_mode_and_the_session_shows_it(with_agent):
    session = await with_agent("mode_option", agent=ASKING | {"ask_env": {"ASK": "1"}})
    await session.control("setConfigOption", configId="mode", value="free")
    assert "mode 'free'" in await eventually(lambda: unasked(session))
    facts = await whoami(session)
    assert (facts["mode"], "ASK" in facts["env"]) == ("free", False)
    assert "mode 'free'" in await unasked(session)

    await session.control("setConfigOption", configId="mode", value="ask")
    facts = await whoami(session)
    assert (facts["mode"], facts["env"]["ASK"], await unasked(session)) == ("ask", "1", None)


async def test_an_unknown_agent_is_said_to_act_unasked(machine):
    told = agent_toml("told", SCRIPTED_AGENT) + 'ask_env = { ASK = "1" }\n'
    await machine.serve(agent_toml("unknown", SCRIPTED_AGENT) + told)
    for agent in ("unknown", "told"):
        said = [
            (await machine.run("send", "-a", agent, "--wait", "hi")).err,
            (await machine.run("session", "show")).out,
            (await machine.run("task", "add", "-a", agent, "--at", "1h", "Tidy")).err,
        ]
        assert ["may act without asking" in each for each in said] == [agent == "unknown"] * 3
    assert (await machine.run("doctor")).out.count("may act without asking") == 1


async def test_a_turn_in_which_the_agent_says_nothing_fails(with_agent):
    session = await with_agent()
    silent, _ = await session.prompts("mute", "now push it")
    assert "without a word" in (await session.ending(silent))["error"]
    assert await session.waits_for() == "turnFailed"


async def test_words_just_after_the_end_are_no_silence(with_agent):
    ending = await (await with_agent(agent={"late_output_seconds": 2})).run("tardy here")
    assert (ending["state"], ending["reply"]) == ("completed", "here")


async def test_allowing_edits_allows_only_those_of_the_project(with_agent, tmp_path):
    session = await with_agent(session={"permissions": {"allow": ["edit"]}})
    assert "selected" in (await session.run("edit src/new.py"))["reply"]
    (tmp_path / "scratch" / session.id / "link").symlink_to(tmp_path)
    for path, why in [
        ("../beside", "outside"),
        ("link/file", "outside"),
        ("~/.bashrc", "outside"),
        (".git/hooks/pre-commit", ".git"),
        ("app/.Claude/settings.local.json", ".claude"),
    ]:
        turn = await session.prompt(f"edit {path}")
        question = await session.question()
        assert why in question["caution"]
        await session.choose(question, "o1")
        await session.ending(turn)
