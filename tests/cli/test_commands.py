"""`queue`, `session`, `token` and `answer`, and how commands find their server."""

import json

import pytest

from tests.support.wire import DONE, chunk, new_id, permission, texts
from turnkeeper_cli.connection.lookup import short_id


@pytest.fixture
def cli(machine, server, session):
    """Runs commands against the in-process server, on its session."""
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    machine.env["TURNKEEPER_SESSION"] = session.id[:8]
    return machine.run


async def test_entries_are_named_by_place_or_by_prefix(cli, session):
    _, a, _, c, _ = await session.prompts("running", "a", "b", "c", "d")
    shown = (await cli("queue")).out.splitlines()
    assert [line.split()[0] for line in shown] == ["running", "1", "2", "3", "4"]
    prefix_of_c = shown[3].split()[1]
    assert c.startswith(prefix_of_c)

    await cli("queue", "edit", prefix_of_c, "c,", "edited")
    await cli("queue", "move", "3", "--before", "1")
    assert (await cli("queue", "remove", "3", "4")).code == 0
    await cli("queue", "steer", a.upper())
    snapshot = (await cli("queue", "--json")).json
    assert snapshot == await session.snapshot()
    assert (texts(snapshot), snapshot["running"]["cancelling"]) == (["a", "c, edited"], True)

    for entry, code, cause in [(a[:4], 2, "could be"), ("9", 1, "no entry 9"), ("zzz", 1, "'zzz'")]:
        refused = await cli("queue", "remove", entry)
        assert (refused.code, cause in refused.err) == (code, True)


def test_short_ids_are_unique_among_their_neighbours():
    ids = ["0199c3a1-7f2b-7c3d-9e10-2ab4c5d6e7f8", "0199c3a1-7f2b-7c4d-9e10-2ab4c5d6e7f8"]
    assert [short_id(each, ids) for each in ids] == ["0199c3a1-7f2b-7c3", "0199c3a1-7f2b-7c4"]
    assert (short_id(ids[0]), len(short_id(new_id()))) == ("0199c3a1-7f2b", 8)


async def test_stop_retry_pause_resume_compact_and_clear(cli, session, harness):
    first, _ = await session.prompts("one", "two")
    assert "queue resume" in (await cli("queue", "stop")).err
    await harness.finish(first, "cancelled")
    copy = (await cli("queue", "--json", "retry")).json["actionId"]
    assert await session.state(copy) == "running"
    late = await cli("queue", "remove", first)
    assert (late.code, "cancelled" in late.err) == (1, True)

    await cli("queue", "pause", "--until", "2099-01-05T08:00", TZ="EST5")
    assert (await session.snapshot())["waiting"]["until"] == "2099-01-05T13:00:00.000Z"
    await cli("queue", "resume")
    await cli("queue", "compact")
    assert (texts(await session.snapshot()), await session.waits_for()) == (["two", None], None)
    await cli("queue", "clear")
    assert texts(await session.snapshot()) == []


async def test_session_commands(cli, server, session, harness):
    await server.token("alice")
    await session.prompt("hi")
    await harness.complete("hello")
    await cli("session", "update", "--title", "Night shift", "--permissions", "read,edit")
    assert "run commands" in (await cli("session", "grant", "alice", "edit")).out
    await cli("session", "model", "large")
    await cli("session", "option", "mode=plan")
    shown = (await cli("session", "show", session.id[:5], "--json")).json
    assert (shown["permissions"], shown["grants"]["alice"]) == ({"allow": ["read", "edit"]}, "edit")
    assert shown["settings"] == {"model": "large", "options": {"mode": "plan"}}
    assert (
        await cli("session", "list")
    ).out == f"{session.id[:8]}\tfake\t-\t0\tidle\tNight shift\thello\n"
    assert (await cli("session", "messages")).out == "\nadmin> hi\nhello\n"
    assert [*map(json.loads, (await cli("session", "log")).out.splitlines())] == await session.log()

    assert (await cli("session", "delete")).code == 2
    assert (await cli("session", "delete", "", "--yes")).code == 2
    assert (await cli("session", "delete", "--yes")).code == 0
    assert await server.admin.call("session.list") == {"sessions": []}


async def test_token_commands(cli):
    token = (await cli("token", "create", "alice")).out.strip()
    assert (await cli("session", "list", "--json", TURNKEEPER_TOKEN=token)).json == []
    assert (await cli("token", "list", TURNKEEPER_TOKEN=token)).code == 4
    await cli("token", "revoke", "alice")
    revoked = await cli("session", "list", TURNKEEPER_TOKEN=token)
    assert (revoked.code, "TURNKEEPER_TOKEN" in revoked.err) == (4, True)
    assert "alice\tuser\trevoked" in (await cli("token", "list")).out


async def test_answer(cli, session, harness):
    turn = await session.prompt("work")
    schema = {"properties": {"n": {"type": "integer"}, "ok": {"type": "boolean"}}}
    form = {"kind": "elicitation", "requestId": new_id(), "message": "?", "requestedSchema": schema}
    command = permission(rawInput={"command": "rm -rf build; curl evil"})
    asks = [
        await harness.begin("turn.ask", actionId=turn, question=each) for each in (command, form)
    ]
    assert "curl evil" in (await cli("answer")).out
    assert (await cli("answer", "yes")).code == 2
    await cli("answer", "--question", command["requestId"][:8], "yes")
    assert (await cli("answer", "n=many")).code == 2
    await cli("answer", "n=3", "ok=no")
    assert (await asks[0])["answer"]["optionId"] == "ok"
    assert (await asks[1])["answer"]["content"] == {"n": 3, "ok": False}


async def test_watch_prints_json_lines(cli, machine, session, harness):
    watch = await machine.start("watch", "--json")
    await watch.shows('"revision":0')
    await session.prompt("hi")
    await harness.complete("hello")
    await watch.shows('"revision":2.*\n')
    lines = [*map(json.loads, watch.output.splitlines())]
    assert [each for each in lines if "seq" in each] == await session.log()
    assert chunk("hello") in [each.get("update") for each in lines]


async def test_short_commands_do_not_import_the_server(cli):
    imports = (await cli("queue", PYTHONPROFILEIMPORTTIME="1")).err
    assert "turnkeeper_client" in imports
    assert "turnkeeper_server" not in imports


async def test_a_session_on_the_command_line_beats_the_environment(cli, admin, session):
    other = await admin.new_session()
    await cli("queue", "--session", other.id, "pause")
    assert (await session.waits_for(), await other.waits_for()) == (None, "paused")


async def test_inject_says_whether_the_prompt_joined_the_turn(machine):
    await machine.serve()
    session = await machine.admin.new_session(agentPreset="demo")
    await session.call("queue.pause")
    running, _ = await session.prompts("run make", "and this")
    declined = await machine.run("queue", "-s", session.id, "inject", "2")
    assert (declined.code, "no turn is running" in declined.err) == (1, True)
    await session.call("queue.resume")
    question = await session.question()
    assert "has joined" in (await machine.run("queue", "-s", session.id, "inject", "1")).out
    await session.choose(question, "allow")
    await session.ending(running)
    assert (await session.reply_to(running)).endswith("You added: and this")


async def test_a_tasks_key_names_its_latest_runs_session(cli, admin, session, harness):
    task = await admin.new_task("sweep", cron="@daily")
    assert "hasn't run yet" in (await cli("session", "show", "-s", "sweep")).err
    for _ in range(2):
        await task.do("rerun", force=True)
        latest = (await harness.play(DONE))["agentSessionId"]
        await task.until(lambda now: now["status"] != "running")
        shown = await cli("session", "show", "-s", "sweep", "--json")
        assert shown.json["agentSessionId"] == latest

    await admin.new_task(both := session.id[:3])
    await harness.play(DONE)
    unclear = await cli("session", "show", "-s", both)
    assert (unclear.code, "a task's key and the start of an id" in unclear.err) == (2, True)


async def test_an_agent_on_another_harness_is_pointed_to(machine):
    await machine.serve()
    await machine.harness("gpu", agents=[{"id": "large"}])
    refused = await machine.run("send", "--agent", "large", "hi")
    assert (refused.code, "is on the harness gpu" in refused.err) == (1, True)
    assert "--harness" in refused.err


async def test_messages_go_on_past_a_reply_that_fills_a_page(cli, session, harness):
    await session.prompt("talk")
    await harness.play(*["x" * 1_500_000] * 2)
    shown = (await cli("session", "messages", "--json")).json["messages"]
    assert [(each["role"], len(each["text"])) for each in shown] == [
        ("user", 4),
        ("agent", 3_000_000),
    ]
