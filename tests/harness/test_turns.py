"""The harness with an agent that behaves."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.wire import eventually
from turnkeeper_harness.config import WorkspaceConfig


async def whoami(session):
    return json.loads((await session.run("whoami"))["reply"])


async def test_the_agent_gets_the_prompt_under_the_actions_id(with_agent, recording):
    session = await with_agent()
    file = {"uri": "file:///a.pdf", "name": "a.pdf", "size": 3}
    ending = await session.run("hello wörld", attachments=[file])
    compact = await session.ending((await session.control("compact"))["actionId"])
    assert (ending["state"], ending["reply"]) == ("completed", "hello wörld")
    assert [(each["id"], each["params"]["prompt"]) for each in recording.of("session/prompt")] == [
        (
            ending["actionId"],
            [{"type": "text", "text": "hello wörld"}, {"type": "resource_link"} | file],
        ),
        (compact["actionId"], [{"type": "text", "text": "/squeeze"}]),
    ]
    assert len(recording.of("initialize")) == 1


async def test_a_flood_of_updates_arrives_whole_and_in_order(with_agent):
    session = await with_agent()
    assert (await session.run("count 5000"))["reply"].split() == [str(n) for n in range(1, 5001)]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("reason refusal", {"stopReason": "refusal"}),
        ("error -32603", {"error": "agent: Internal error: over quota"}),
    ],
)
async def test_an_agents_failure_fails_the_turn(with_agent, prompt, expected):
    session = await with_agent()
    assert (expected | {"state": "failed"}).items() <= (await session.run(prompt)).items()
    assert (await session.run("fine"))["state"] == "completed"


async def test_a_request_with_only_an_id_is_completed_from_its_tool_call(with_agent):
    session = await with_agent()
    request_ids = set()
    for option in ("o1", "o2"):
        action_id = await session.prompt("permission")
        question = await session.question()
        assert (question["toolCall"]["title"], question["toolCall"]["kind"]) == (
            "Edit a.txt",
            "edit",
        )
        request_ids.add(question["requestId"])
        await session.choose(question, option)
        await session.ending(action_id)
        outcome = json.loads(await session.reply_to(action_id))["outcome"]
        assert outcome == {"outcome": "selected", "optionId": option}
    assert len(request_ids) == 2
    kinds = [each["kind"] for each in await session.log()]
    assert kinds[:4] == ["action", "started", "update", "question"]


async def test_a_huge_tool_call_can_still_be_allowed_by_kind(with_agent):
    session = await with_agent(session={"permissions": {"allow": ["edit"]}})
    assert '"o1"' in (await session.run("permission " + "x" * 500))["reply"]
    [asked] = [each["question"] for each in await session.log() if each["kind"] == "question"]
    assert asked["toolCall"]["rawInput"] == "[500002 bytes left out]"


async def test_an_elicitation_reaches_a_person_and_back(with_agent):
    session = await with_agent()
    action_id = await session.prompt("form")
    question = await session.question()
    assert (question["kind"], question["message"]) == ("elicitation", "How many?")
    answer = {"action": "accept", "content": {"n": 3}}
    await session.control("respondElicitation", requestId=question["requestId"], **answer)
    await session.ending(action_id)
    assert json.loads(await session.reply_to(action_id)) == answer


@pytest.mark.parametrize("quirks", ["", "loses_cancel"])
async def test_a_stop_answers_the_open_permission_with_cancelled(with_agent, quirks):
    session = await with_agent(quirks)
    action_id = await session.prompt("permission")
    await session.question()
    await session.control("stop")
    assert (await session.ending(action_id))["state"] == "cancelled"
    assert json.loads(await session.reply_to(action_id)) == {"outcome": {"outcome": "cancelled"}}


async def test_unknown_and_malformed_requests_get_errors(with_agent):
    session = await with_agent()
    for method, code in [("fs/read_text_file", -32601), ("session/request_permission", -32602)]:
        assert json.loads((await session.run(f"request {method}"))["reply"])["code"] == code


async def test_updates_between_turns_are_logged_under_no_turn(with_agent, tmp_path):
    session = await with_agent()
    await session.run(f"afterwards {tmp_path / 'go'}")
    (tmp_path / "go").touch()

    async def all_arrived():
        stray = [each["update"] for each in await session.log() if "requestId" not in each]
        return [each["content"]["text"] for each in stray] == [f"{n} " for n in range(1, 1001)]

    await eventually(all_arrived)
    assert (await session.run("next"))["reply"] == "next"


async def test_settings_apply_at_once_and_again_after_a_restart(with_agent, recording):
    session = await with_agent()
    first = await whoami(session)
    await session.control("setModel", model="large")
    await session.control("setConfigOption", configId="careful", value=False)
    await eventually(lambda: len(recording.of("session/set_config_option")) == 2)
    await session.run("crash")
    second = await whoami(session)
    assert second["born"] != first["born"]
    assert (second["brain"], second["careful"], second["sessionId"]) == (
        "large",
        False,
        first["sessionId"],
    )
    assert (await session.call("session.get"))["configOptions"][0]["currentValue"] == "large"


async def test_a_rejected_setting_fails_one_turn_and_is_dropped(with_agent, recording):
    session = await with_agent()
    await session.control("setModel", model="lrage")
    ending = await session.run("on the wrong model")
    assert ending["state"] == "failed"
    assert "'lrage'" in ending["error"]
    assert "small, large" in ending["error"]
    await session.run("next")
    assert recording.prompts == ["next"]


async def test_sessions_work_in_their_workspace_or_a_scratch_folder(with_agent, admin, tmp_path):
    site = tmp_path.resolve() / "site"
    site.mkdir()
    scratch = await with_agent(workspaces={"site": WorkspaceConfig(str(site))})
    in_site = await admin.new_session(workspace="site")
    folder = Path((await whoami(scratch))["cwd"])
    assert (folder.name, (await whoami(in_site))["cwd"]) == (scratch.id, str(site))
    for session in (in_site, scratch):
        await session.call("session.delete")
    await eventually(lambda: not folder.exists())
    assert site.is_dir()


async def test_an_agent_built_on_the_acp_sdk(with_agent, tmp_path):
    script = str(Path(__file__).with_name("sdk_agent.py"))
    session = await with_agent(command=["env", "-i", f"HOME={tmp_path}", sys.executable, script])
    action_id = await session.prompt("hi", attachments=[{"uri": "file:///a", "name": "a"}])
    await session.choose(await session.question(), "go")
    assert (await session.ending(action_id)).get("error") is None
    assert await session.reply_to(action_id) == "text resource_link go"


async def test_an_option_that_the_agent_changed_can_be_set_again(with_agent):
    session = await with_agent()
    await session.control("setConfigOption", configId="careful", value=True)
    await session.run("relax")
    assert (await whoami(session))["careful"] is False
    await session.control("setConfigOption", configId="careful", value=True)
    assert (await whoami(session))["careful"] is True


async def test_the_model_wins_over_an_older_option_that_also_chose_one(with_agent):
    session = await with_agent()
    await session.control("setConfigOption", configId="brain", value="large")
    await session.control("setModel", model="small")
    assert (await whoami(session))["brain"] == "small"
