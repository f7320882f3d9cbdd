"""What the shell is offered on Tab, and how `--help` is laid out."""

import asyncio

import pytest

pytestmark = pytest.mark.heavy

AWKWARD_KEY = "night's $HOME \\ *, too"
# Completes the last word as bash would, and prints each offer as a command would then get it.
IN_BASH = r"""
eval "$(_TURNKEEPER_COMPLETE=bash_source "$0")"
COMP_WORDS=(turnkeeper "$@"); COMP_CWORD=$#
_turnkeeper_completion "$0"
for word in "${COMPREPLY[@]}"; do eval "printf '%s\n' $word"; done
"""


@pytest.fixture
def offers(machine):
    machine.install("bash", "env")
    turnkeeper, machine.program = machine.program, "bash"

    async def complete(*words):
        finished = await machine.run("-c", IN_BASH, turnkeeper, *words)
        assert (finished.code, finished.err) == (0, "")
        return sorted(finished.out.splitlines())

    return complete


async def test_keys_sessions_and_agents_are_offered(offers, machine, server, admin, session):
    machine.env |= {"TURNKEEPER_URL": server.url, "TURNKEEPER_TOKEN": server.admin_token}
    for key in ("nightly", AWKWARD_KEY, "tonight"):
        await admin.new_task(key, cron="@daily")
    await (await admin.new_task("night-old", cron="@daily")).do("archive")
    await (await admin.new_task("now")).session()
    assert await offers("task", "edit", "ni") == [AWKWARD_KEY, "nightly"]
    assert await offers("task", "restore", "") == ["night-old"]
    assert await offers("task", "delete", "nightly", "night") == [AWKWARD_KEY, "night-old"]
    assert await offers("session", "delete", session.id, session.id[:8]) == []
    assert await offers("task", "add", "--after", "to") == ["tonight"]
    assert session.id in await offers("session", "export", session.id[:4])
    assert await offers("watch", "-s", "n") == ["now"]
    assert await offers("send", "--agent", "") == ["fake"]
    await server.built_in_harness()
    await admin.call("workspace.add", path=str(machine.folder), id="here")
    assert await offers("workspace", "remove", "") == ["here"]
    machine.env["TURNKEEPER_TOKEN"] = "wrong"
    assert await offers("task", "show", "") == []


async def test_nothing_is_said_if_the_server_is_absent_silent_or_gone(offers, machine):
    assert await offers("task", "show", "") == []
    writers = []
    async with await asyncio.start_server(lambda _, w: writers.append(w), "127.0.0.1", 0) as silent:
        port = silent.sockets[0].getsockname()[1]
        machine.env |= {"TURNKEEPER_URL": f"ws://127.0.0.1:{port}", "TURNKEEPER_TOKEN": "any"}
        assert await offers("task", "show", "") == []
        [writer] = writers
        writer.close()
    assert await offers("task", "show", "") == []


async def test_help_groups_the_commands(machine):
    sections = (await machine.run("--help")).out.split("\n\n")
    [review] = (each for each in sections if each.startswith("Review its work:"))
    assert ("\n  undo " in review, "\n  serve " in review) == (True, False)
