"""Rules for commands, from the command line through the demo agent."""

import pytest

from tests.support.wire import SessionOnWire

pytestmark = pytest.mark.heavy


@pytest.fixture(autouse=True)
async def _server(machine):
    machine.install("git", "bash", "bwrap")
    default = 'permissions = { allow = ["read"], commands = { deny = ["rm"] } }'
    await machine.serve(f'[workspaces.project]\npath = "{machine.folder}"\n{default}\n')


async def only_session(machine):
    [session] = (await machine.admin.call("session.list"))["sessions"]
    return session


async def test_rules_add_to_those_of_the_workspace_and_the_transcript_names_them(machine):
    allowed = await machine.run("send", "-a", "demo", "-w", "--allow-command", "ls", "run ls -l")
    assert ("Allowed" in allowed.out, "rule commands.allow: ls" in allowed.err) == (True, True)
    assert "beyond what it has (read; runs `ls`; never `rm`), the queue stops" in allowed.err
    denied = await machine.run("send", "-a", "demo", "-w", "--permissions", "allow", "run rm a")
    assert ("Not allowed" in denied.out, "rule commands.deny: rm" in denied.err) == (True, True)
    assert "allow; never `rm`" in (await machine.run("session", "show")).out
    await machine.run("session", "update", "--clear-rules")
    assert (await only_session(machine))["permissions"] == "allow"
    mistake = await machine.run("session", "update", "--deny-command", "git push*")
    assert (mistake.code, "is not a rule" in mistake.err) == (2, True)


async def test_always_adds_the_rule_that_the_question_shows(machine):
    await machine.run("send", "-a", "demo", "run git diff --stat")
    await SessionOnWire(machine.admin, (await only_session(machine))["agentSessionId"]).question()
    assert "from now on `git diff`" in (await machine.run("answer")).out
    assert (await machine.run("answer", "always")).code == 0
    assert "Allowed" in (await machine.run("send", "-a", "demo", "-w", "run git diff HEAD")).out


async def test_night_is_a_worktree_the_sandbox_and_all_but_pushing(machine):
    await machine.run("demo", ".")
    night = {"allow": "all", "commands": {"deny": ["rm", "git push"]}}
    sent = await machine.run("send", "-a", "demo", "--night", "-w", "run git push")
    assert "Not allowed" in sent.out, sent
    added = await machine.run("task", "add", "-a", "demo", "--night", "--at", "1h", "--json", "Go")
    for made in (await only_session(machine), added.json):
        assert (made["isolation"], made["sandbox"]) == ("worktree", "workspace")
        assert made["permissions"] == night
