"""`turnkeeper acp` under two clients that we didn't write, and `turnkeeper mcp` under the SDK's."""

import asyncio
import json
from contextlib import asynccontextmanager

import acp
import pytest
from acp import schema
from mcp import Client, StdioServerParameters

from tests.support.processes import TURNKEEPER
from tests.support.real_agents import tools_folder
from tests.support.wire import SessionOnWire, eventually, texts

pytestmark = pytest.mark.heavy


class Editor:
    def __init__(self):
        self.updates, self.questions = [], []
        self.choice = asyncio.Future()

    def said(self, kind):
        chunks = (each for each in self.updates if each.session_update == f"{kind}_chunk")
        return "".join(getattr(each.content, "text", "") for each in chunks)

    async def session_update(self, update, **_):
        self.updates.append(update)

    async def request_permission(self, tool_call, **_):
        self.questions.append(tool_call.title)
        outcome = schema.AllowedOutcome(outcome="selected", option_id=await self.choice)
        return schema.RequestPermissionResponse(outcome=outcome)


@asynccontextmanager
async def editing(machine):
    command = (TURNKEEPER, "acp", "--agent", "demo")
    async with acp.spawn_agent_process(editor := Editor(), *command, env=machine.env) as (agent, _):
        await agent.initialize(protocol_version=1)
        yield editor, agent


def prompting(agent, session, text, *blocks):
    prompt = [schema.TextContentBlock(type="text", text=text), *blocks]
    return asyncio.create_task(agent.prompt(session_id=session.id, prompt=prompt))


async def new_session(machine, agent):
    made = await agent.new_session(cwd=str(machine.folder), mcp_servers=[])
    return SessionOnWire(machine.admin, made.session_id)


@pytest.fixture
async def served(machine):
    await machine.serve("keep_awake = false")
    return machine


async def test_an_editor_and_a_viewer_share_one_session(served):
    async with editing(served) as (editor, agent):
        session = await new_session(served, agent)
        await session.call("session.subscribe", afterSeq=0)
        editor.choice.set_result("allow")
        picture = schema.ImageContentBlock(type="image", data="aGk=", mime_type="image/png")
        assert (await prompting(agent, session, "run make", picture)).stop_reason == "end_turn"
        await session.run("from the web")
        await eventually(lambda: editor.said("agent_message").endswith("from the web"))
        with pytest.raises(acp.RequestError, match="no credit"):
            await prompting(agent, session, "fail no credit")
        options = await agent.set_config_option(
            session_id=session.id, config_id="model", value="slow"
        )

    assert (editor.questions, editor.said("user_message")) == (["make"], "from the web")
    viewed = [each["update"] for each in served.admin.log if each["kind"] == "update"]
    assert editor.said("agent_message") == "".join(
        each["content"]["text"] for each in viewed if "content" in each
    )
    [attachment] = (await session.messages())[0]["attachments"]
    assert (await session.call("attachment.get", uri=attachment["uri"]))["data"] == "aGk="
    assert (
        options.config_options[0].current_value
        == (await session.call("session.get"))["settings"]["model"]
        == "slow"
    )


async def test_work_outlasts_the_editor_which_finds_it_again(served):
    async with editing(served) as (editor, agent):
        session = await new_session(served, agent)
        await prompting(agent, session, "hello")
        abandoned = [prompting(agent, session, text) for text in ("run deploy", "afterwards")]
        await eventually(lambda: editor.questions and "number 1" in editor.said("agent_thought"))
    await asyncio.gather(*abandoned, return_exceptions=True)
    assert texts(await session.snapshot()) == ["afterwards"]

    async with editing(served) as (editor, agent):
        listed = await agent.list_sessions(cwd=str(served.folder))
        assert [each.session_id for each in listed.sessions] == [session.id]
        assert (await agent.list_sessions(cwd=str(served.home))).sessions == []
        await agent.load_session(session_id=session.id, cwd=str(served.folder), mcp_servers=[])
        assert (editor.said("user_message"), editor.said("agent_message")) == (
            "hellorun deploy",
            "You said: hello",
        )
        editor.choice.set_result("reject")
        await eventually(
            lambda: editor.said("agent_message").endswith("Not allowed.You said: afterwards")
        )
        with pytest.raises(acp.RequestError, match="shared with you"):
            await agent.load_session(session_id="unknown", cwd=str(served.folder), mcp_servers=[])


async def test_a_cancel_withdraws_only_the_editors_own_prompts(served):
    async with editing(served) as (_, agent):
        session = await new_session(served, agent)
        theirs = await session.prompt("sleep 600")
        waiting = prompting(agent, session, "never")
        await session.until(lambda now: now["entries"])
        await agent.cancel(session_id=session.id)
        assert ((await waiting).stop_reason, await session.state(theirs)) == (
            "cancelled",
            "running",
        )

        await session.control("stop")
        await session.ending(theirs)
        running = prompting(agent, session, "sleep 601")
        await session.until(lambda now: "running" in now)
        await agent.cancel(session_id=session.id)
        assert (await running).stop_reason == "cancelled"


async def test_acpx_keeps_a_session_across_its_runs(served):
    async def acpx(*arguments):
        program, path = (
            tools_folder() / "outside/node_modules/.bin/acpx",
            tools_folder() / "node/bin",
        )
        options = ("--agent", f"{TURNKEEPER} acp --agent demo", "--approve-all", "--ttl", "60")
        run = await served.start(
            *options, *arguments, program=program, PATH=f"{path}:/usr/bin:/bin"
        )
        assert await run.exit_code() == 0, run.output
        return run.output

    await acpx("sessions", "new")
    [info] = (await served.admin.call("session.list"))["sessions"]
    session = SessionOnWire(served.admin, info["agentSessionId"])
    await session.call("session.subscribe", afterSeq=0)
    assert "You said: hello" in await acpx("prompt", "hello")
    assert "Allowed" in await acpx("prompt", "run make")
    assert session.id in await acpx("sessions", "list")
    await acpx("sessions", "close")
    assert [each["prompt"] for each in served.admin.log if "prompt" in each] == [
        "hello",
        "run make",
    ]


@asynccontextmanager
async def over_mcp(served):
    await served.dial_in('keep_awake = false\nusers = ["*"]\ndefault_agent = "demo"')
    env = served.env | {"TURNKEEPER_TOKEN": await served.token("helper", "bot", actsFor="admin")}
    async with Client(StdioServerParameters(command=TURNKEEPER, args=["mcp"], env=env)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        yield client, call


async def test_an_agent_queues_a_prompt_schedules_a_task_and_reads_its_report(served):
    async with over_mcp(served) as (client, call):
        session = {"session_id": (await call("create_session", title="By a bot"))["agentSessionId"]}
        queued = await call("queue_prompt", **session, prompt="hello")
        reply = await call("get_reply", **session, action_id=queued["actionId"], wait_seconds=30)
        assert (reply["state"], reply["reply"]) == ("completed", "You said: hello")
        assert (await call("list_sessions"))["sessions"][0]["title"] == "By a bot"

        assert (await call("schedule_task", key="later", content="x", cron="@daily"))["nextRunAt"]
        assert "five" in await call("schedule_task", key="bad", content="x", cron="often")
        await call("schedule_task", key="now", content="Tidy up")

        async def report():
            return (await call("read_report", key="now"))["report"]

        assert "Tidy up" in await eventually(report)
        run = (await call("read_report", key="now"))["run"]
        for run_id in ("", run["id"].upper()):
            assert (await call("read_report", key="now", run_id=run_id))["run"]["id"] == run["id"]
        assert [each["key"] for each in (await call("list_tasks"))["tasks"]] == ["now", "later"]

        on_wire = SessionOnWire(served.admin, session["session_id"])
        assert "no failure holds" in await call("resume_queue", **session)
        for way_on in ("remove_prompt", "resume_queue"):
            failed = await call("queue_prompt", **session, prompt="fail no database")
            await on_wire.ending(failed["actionId"])
            held = await call("queue_prompt", **session, prompt="now push it")
            assert all(words in held["held"] for words in ("no database", way_on))
            entry = {"action_id": held["actionId"]} if way_on == "remove_prompt" else {}
            await call(way_on, **session, **entry)
            ending = await on_wire.ending(held["actionId"])
            assert ending["state"] == ("removed" if entry else "completed")
        failed = await call("queue_prompt", **session, prompt="fail again")
        await call("get_reply", **session, action_id=failed["actionId"], wait_seconds=30)

        assert "held" not in await call("queue_prompt", **session, prompt="run rm")
        await on_wire.question()
        assert (await call("get_queue", **session))["queue"]["running"]["questions"]
        tools = json.dumps([each.input_schema for each in (await client.list_tools()).tools])
        assert not [word for word in ("permission", "answer", "check") if word in tools.lower()]


async def test_an_agent_reads_a_diff_of_bounded_size(machine):
    machine.install("git")
    await machine.run("demo", ".")
    await machine.serve(f'[workspaces.project]\npath = "{machine.folder}"\n')
    session = await machine.admin.new_session(
        agentPreset="demo", workspace="project", permissions="allow"
    )
    small = await session.run("write a.txt small")
    await session.run("write b.txt " + "a line\n" * 20_000)
    env = machine.env | {"TURNKEEPER_TOKEN": await machine.token("helper", "bot", actsFor="admin")}
    async with Client(StdioServerParameters(command=TURNKEEPER, args=["mcp"], env=env)) as client:

        async def call(tool, **arguments):
            return (
                await client.call_tool(tool, {"session_id": session.id} | arguments)
            ).structured_content

        assert (await call("get_reply", action_id=small["actionId"]))["changes"] == small["changes"]
        one, whole = await call("get_diff", action_id=small["actionId"]), await call("get_diff")
        assert (one["patch"].endswith("+small\n"), one["truncated"]) == (True, False)
        assert (len(whole["files"]), whole["truncated"]) == (2, True)
        assert 39_000 < len(whole["patch"]) <= 40_000
        assert await call("get_diff", path="a.txt") == one


async def test_an_mcp_tool_reports_an_outage_and_works_after_it(served):
    token = await served.token("helper", "bot", actsFor="admin")
    env = served.env | {"TURNKEEPER_TOKEN": token, "TURNKEEPER_PATIENCE": "0.5"}
    async with Client(StdioServerParameters(command=TURNKEEPER, args=["mcp"], env=env)) as client:
        await served.server.end()
        failed = await client.call_tool("list_tasks", {})
        assert (failed.is_error, "out of reach" in failed.content[0].text) == (True, True)
        await served.serve()

        async def works():
            return not (await client.call_tool("list_tasks", {})).is_error

        await eventually(works)


async def test_mcp_takes_only_a_bots_token(served):
    for env in ({}, {"TURNKEEPER_TOKEN": served.admin_token}):
        refused = await served.run("mcp", **env)
        assert (refused.code, "--role bot" in refused.err) == (4, True)


async def test_an_agent_is_told_of_a_usage_limit_and_gets_the_real_reply(served):
    async with over_mcp(served) as (_, call):
        session = {"session_id": (await call("create_session", title="By a bot"))["agentSessionId"]}
        queued = await call("queue_prompt", **session, prompt="limit 3600")
        on_wire = SessionOnWire(served.admin, session["session_id"])
        await on_wire.until_waiting_for("usageLimit")
        prompt = session | {"action_id": queued["actionId"]}
        reply = await call("get_reply", **prompt)
        assert (reply["state"], "usage limit" in reply["waiting"]) == ("queued", True)
        await on_wire.call("queue.resume")
        reply = await call("get_reply", **prompt, wait_seconds=30)
        assert (reply["state"], reply["reply"]) == ("completed", "The limit has reset. Done.")
        assert [each["actionId"] for each in reply["cutOff"]] == [queued["actionId"]]
