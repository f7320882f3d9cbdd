import json
import signal

import pytest

from tests.support.processes import SCRIPTED_AGENT, agent_toml
from tests.support.wire import SessionOnWire, eventually, texts


@pytest.fixture(autouse=True)
async def _server(machine):
    await machine.serve()


async def sessions(machine):
    return (await machine.admin.call("session.list"))["sessions"]


async def test_a_folder_has_its_session_and_the_reply_is_all_of_stdout(machine):
    first = await machine.run("send", "--agent", "demo", "--wait", "hello", "there")
    assert (first.code, first.out) == (0, "You said: hello there\n")
    assert "Started session" in first.err

    (machine.folder / ".git").mkdir()
    (machine.folder / "src").mkdir()
    again = await machine.run(
        "send", "-a", "demo", "-w", "--json", "again", cwd=machine.folder / "src"
    )
    [session] = await sessions(machine)
    assert (session["workspace"], again.json["agentSessionId"]) == (
        "project",
        session["agentSessionId"],
    )
    assert (again.json["state"], again.json["reply"]) == ("completed", "You said: again")

    await machine.run("send", "-a", "demo", "--new", "hi")
    await machine.run("send", "-a", "demo", "hi", cwd=machine.home)
    assert [each["workspace"] for each in await sessions(machine)] == ["home", "project", "project"]


async def test_work_never_goes_to_demo_unasked(machine):
    await machine.run("send", "-a", "demo", "a trial")
    refused = await machine.run("send", "real work")
    assert (refused.code, "--agent" in refused.err) == (1, True)

    await machine.server.end()
    await machine.serve(agent_toml("scripted", SCRIPTED_AGENT))
    assert (await machine.run("send", "--wait", "real work")).out == "real work\n"


async def test_stdin(machine):
    made = await machine.run("session", "create", "--agent", "demo", "--scratch")
    session = SessionOnWire(machine.admin, made.out.strip())
    await session.call("queue.pause")
    send = ("send", "--session", session.id[:6].upper())
    queued = await machine.run(*send, stdin="\ufeff第一\r\ntwo\r\n".encode())
    assert ("as number 1" in queued.out, "queue resume" in queued.err) == (True, True)
    await machine.run(*send, "Review:", "-", stdin=b"the diff\n")
    for stdin, code, cause in [
        (b" \n", 2, "blank"),
        (b"\xff", 2, "UTF-8"),
        (b"x" * 2**21, 1, "limit"),
    ]:
        refused = await machine.run(*send, stdin=stdin)
        assert (refused.code, cause in refused.err) == (code, True)
    assert texts(await session.snapshot()) == ["第一\ntwo", "Review:\n\nthe diff"]


async def test_it_says_when_unattended_work_would_stop_to_ask(machine):
    asks = await machine.run("send", "-a", "demo", "hi")
    assert "--permissions allow" in asks.err
    allowed = await machine.run("send", "-a", "demo", "-w", "--permissions", "allow", "run ls")
    assert "--permissions" not in allowed.err
    assert allowed.out.startswith("Allowed.")


async def test_a_turn_that_ends_badly_has_its_own_exit_code(machine):
    failed = await machine.run("send", "-a", "demo", "--wait", "fail over quota")
    assert (failed.code, failed.out) == (5, "")
    assert "over quota" in failed.err
    assert "queue retry" in failed.err


async def test_text_from_agents_and_users_can_not_drive_the_terminal(machine):
    nasty = "a\x1b]0;title\x07\x9b2J\rb\u202e"
    sent = await machine.run("send", "-a", "demo", "-w", nasty)
    assert sent.out == "You said: a\\x1b]0;title\\x07\\x9b2J\\rb\\u202e\n"
    session = SessionOnWire(machine.admin, (await sessions(machine))[0]["agentSessionId"])
    await session.call("session.update", title=nasty)
    await session.call("queue.pause")
    await session.prompt(nasty)
    for command in (["session", "list"], ["queue"], ["queue", "--json"]):
        shown = (await machine.run(*command)).out
        assert "title" in shown
        assert not set(shown) & set("\x1b\x07\x9b\r\u202e")
    assert texts(json.loads(shown)) == [nasty]


async def test_waiting_outlasts_a_restart_and_an_interrupt_leaves_the_prompt(machine):
    session = await machine.admin.new_session(agentPreset="demo")
    await session.call("queue.pause")
    patient = await machine.start("send", "-s", session.id, "--wait", "morning")
    await patient.shows("paused")
    impatient = await machine.start("send", "-s", session.id, "--wait", "later")
    await impatient.shows("paused")
    assert await impatient.end(signal.SIGINT) == 130

    await machine.server.end(signal.SIGKILL)
    await machine.serve()
    assert texts(await machine.admin.on(session).snapshot()) == ["morning", "later"]
    await machine.admin.on(session).call("queue.resume")
    assert await patient.exit_code() == 0
    assert patient.output.count("You said: morning") == 1


async def test_activity_in_an_older_session_does_not_make_it_the_folders(machine):
    older = (await machine.run("send", "-a", "demo", "--json", "one")).json["agentSessionId"]
    newer = (await machine.run("send", "-a", "demo", "--json", "--new", "two")).json
    await SessionOnWire(machine.admin, older).run("busy")
    assert (await machine.run("queue", "--json")).json["agentSessionId"] == newer["agentSessionId"]


async def test_a_closed_stdin_or_a_deleted_folder_is_no_crash(machine):
    script = '"$0" send -a demo hi <&-; /bin/rmdir "$PWD"; "$0" send -a demo hi'
    shell = await machine.start("-c", script, machine.program, program="/bin/sh")
    await shell.shows("(?s)Sent .*no longer exists")


async def fail_unseen(machine):
    sent = (await machine.run("send", "-a", "demo", "--json", "fail no database")).json
    session = SessionOnWire(machine.admin, sent["agentSessionId"])
    await session.ending(sent["actionId"])
    return session


async def test_a_prompt_is_held_after_a_failure_that_nobody_was_shown(machine):
    session = await fail_unseen(machine)
    held = await machine.run("send", "-a", "demo", "now push it")
    assert (held.code, held.out[:5]) == (0, "Held ")
    assert all(words in held.err for words in ("no database", "queue retry", "queue resume"))
    [entry] = (await session.snapshot())["entries"]
    await machine.run("queue", "resume")
    assert (await session.ending(entry["actionId"]))["state"] == "completed"


async def test_a_prompt_is_held_after_a_crash(machine):
    await machine.run("send", "-a", "demo", "sleep 600")
    await machine.server.end(signal.SIGKILL)
    await machine.serve()
    held = await machine.run("send", "-a", "demo", "now push it")
    assert (held.out[:5], "was cut off" in held.err) == ("Held ", True)


async def test_a_failure_that_send_has_shown_holds_nothing(machine):
    assert (await machine.run("send", "-a", "demo", "--wait", "fail no database")).code == 5
    assert (await machine.run("send", "-a", "demo", "again")).out.startswith("Sent ")


@pytest.mark.parametrize("live", [False, True])
async def test_a_failure_that_watch_has_shown_holds_nothing(machine, live):
    if live:
        await machine.run("send", "-a", "demo", "--wait", "hello")
    else:
        await fail_unseen(machine)
    watch = await machine.start("watch")
    await watch.shows("Nothing is running")
    if live:
        await fail_unseen(machine)
    await watch.shows("failed: demo: no database")

    async def is_seen():
        return not (await machine.admin.call("digest.get"))["attention"]

    await eventually(is_seen)
    assert (await machine.run("send", "-a", "demo", "again")).out.startswith("Sent ")


@pytest.mark.heavy
async def test_the_demo_agent_plays_a_usage_limit(machine):
    sent = await machine.run("send", "-a", "demo", "--wait", "limit 1")
    assert (sent.code, sent.out) == (0, "The limit has reset. Done.\n")
    assert "cut off by a usage limit" in sent.err
    added = await machine.run("task", "add", "-a", "demo", "--wait", "limit 1")
    assert (added.code, "done (1 round" in added.out, "1 wait" in added.out) == (0, True, True)
