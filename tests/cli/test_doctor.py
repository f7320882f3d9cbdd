"""`doctor` reports what the server's harnesses can run, and where this shell differs."""

import json

from tests.support.processes import SCRIPTED_AGENT, agent_toml
from tests.support.wire import refused


def install(folder, name="goose"):
    folder.mkdir(exist_ok=True)
    (program := folder / name).write_text(f"#!/bin/sh\nexec {' '.join(SCRIPTED_AGENT)}\n")
    program.chmod(0o755)
    return str(folder)


async def test_doctor_tries_each_agent(machine):
    quirks = ("fine", "logged_out", "expired", "dies")
    config = "".join(agent_toml(each, SCRIPTED_AGENT, QUIRKS=each) for each in quirks)
    (machine.root / "h.toml").write_text(config + agent_toml("absent", ["no-such-agent"]))
    report = await machine.run("doctor", "--config", machine.root / "h.toml", "--json")
    assert report.code == 1
    agents = {each["id"]: each for each in json.loads(report.out)["agents"]}
    assert {name: each["status"] for name, each in agents.items()} == {
        "fine": "ready",
        "logged_out": "loggedOut",
        "expired": "loggedOut",
        "dies": "broken",
        "absent": "broken",
        "demo": "ready",
    }
    assert "cannot find module" in agents["dies"]["problem"]
    healthy = await machine.run("doctor")
    assert (healthy.code, "✓ demo" in healthy.out, "opencode" in healthy.out) == (0, True, True)


async def test_it_says_where_the_shell_and_the_server_differ(machine):
    ours, theirs = (install(machine.root / each) for each in ("ours", "theirs"))
    await machine.serve()
    lacking = await machine.run("doctor", PATH=ours)
    assert (lacking.code, "✓ goose" in lacking.out) == (1, False)
    assert "goose is in this shell, but the server doesn't have it" in lacking.out

    await machine.server.end()
    await machine.serve(PATH=theirs)
    same, other, none = [await machine.run("doctor", PATH=each) for each in (theirs, ours, "")]
    assert [each.code for each in (same, other, none)] == [0, 1, 1]
    assert f"but {theirs}/goose for the server" in other.out
    assert "the server has goose, but this shell doesn't" in none.out


async def test_an_agent_is_tried_in_the_servers_environment(machine):
    path = install(machine.root / "agents")
    await machine.serve(PATH=path, QUIRKS="logged_out")
    report = await machine.run("doctor", PATH=path)
    assert (report.code, "goose is not logged in" in report.out) == (1, True)


async def test_a_user_hears_of_their_own_dialling_harnesses_alone(machine):
    await machine.serve()
    alice = {"TURNKEEPER_URL": machine.url, "TURNKEEPER_TOKEN": await machine.token("alice")}
    nowhere = await machine.run("doctor", **alice)
    assert (nowhere.code, "No harness takes work from you" in nowhere.out) == (1, True)

    await machine.dial_in(agent_toml("secret", SCRIPTED_AGENT), "private")
    harness = await machine.dial_in('users = ["alice"]\n' + agent_toml("own", SCRIPTED_AGENT))
    agents = (await machine.run("doctor", "--json", **alice)).json["agents"]
    assert [(each["harness"], each["id"], each["sandbox"]) for each in agents] == [
        ("remote", "own", "basic"),
        ("remote", "demo", None),
    ]
    await harness.end()
    offline = await machine.run("doctor", **alice)
    assert (offline.code, "is offline" in offline.out) == (1, True)


async def test_a_harness_that_does_not_answer_is_not_vouched_for(server, admin, harness):
    async def answer(**reply):
        await harness.send(id=(await harness.next("agent.check"))["id"], **reply)

    async def wait():
        await harness.next("agent.check")
        server.clock.advance(minutes=2)

    for cause, happening in [
        ("no method", lambda: answer(error={"code": -32601, "message": "no method"})),
        ("malformed", lambda: answer(result={"agents": 1})),
        ("in time", wait),
        ("connection ended", harness.close),
    ]:
        checking = await admin.begin("harness.check", harness="bench")
        await admin.settle()
        await happening()
        with refused("invalid_state", cause):
            await checking
