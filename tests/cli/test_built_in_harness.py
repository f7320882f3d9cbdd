"""The built-in harness runs in a process of its own, which begins and ends with the server."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.processes import SCRIPTED_AGENT, TURNKEEPER, agent_toml, all_end, is_running
from tests.support.wire import eventually

AGENT = agent_toml("scripted", SCRIPTED_AGENT)
# Like a shell's job, it leads a process group, and has the limit on files that many systems give.
AS_A_JOB = (
    sys.executable,
    "-Sc",
    "import os, resource as r, sys; os.setpgid(0, 0);"
    "r.setrlimit(r.RLIMIT_NOFILE, (777, r.getrlimit(r.RLIMIT_NOFILE)[1]));"
    "os.execv(sys.argv[1], sys.argv[1:])",
    TURNKEEPER,
)


async def at_work(machine, prompt):
    session = await machine.admin.new_session()
    action_id = await session.prompt(prompt)
    await eventually(lambda: session.reply_to(action_id))
    return session, action_id


async def test_a_harness_that_dies_is_started_again_and_none_outlives_the_server(machine):
    server = await machine.serve(AGENT, launcher=AS_A_JOB)
    session, cut_off = await at_work(machine, "orphan")
    first = server.descendants()
    server.built_in_harness.kill()
    await all_end(first)
    await server.shows("(?s)harness was ended by signal 9.*harness is running again")
    assert (await session.ending(cut_off))["state"] == "interrupted"
    assert server.output.count("listening on") == 1

    await at_work(machine, "orphan")
    second = server.descendants()
    await server.end(signal.SIGKILL)
    await all_end(second)


@pytest.mark.heavy
async def test_agents_get_the_persons_file_limit_and_no_token(machine):
    server = await machine.serve('sandbox = "off"\n' + AGENT, launcher=AS_A_JOB)
    for starts in (1, 2):
        harness = server.built_in_harness
        session, action_id = await at_work(machine, "sh ulimit -n; env")
        _, seen = json.loads(await session.reply_to(action_id))
        assert (seen.split()[0], "tk_" in seen) == ("777", False)
        for each in (harness, psutil.Process(server.process.pid)):
            assert each.rlimit(psutil.RLIMIT_NOFILE)[0] > 777
        for name in ("cmdline", "environ"):
            assert b"tk_" not in Path(f"/proc/{harness.pid}/{name}").read_bytes()
        harness.kill()
        await server.shows(f"(?s)(running again.*){{{starts}}}")
    assert re.findall(r"starts again in (\S+) s", server.output) == ["0.25", "0.5"]


@pytest.mark.heavy
async def test_ctrl_c_ends_every_agent_before_the_server_exits(machine):
    server = await machine.serve(AGENT, launcher=AS_A_JOB)
    await at_work(machine, "orphan")
    tree = server.descendants()
    os.killpg(server.process.pid, signal.SIGINT)
    assert await server.exit_code() == 0
    assert not [each for each in tree if is_running(each)]
    assert "built-in harness" not in server.output


@pytest.mark.heavy
async def test_a_turn_gets_its_grace_when_both_processes_are_sent_sigterm(machine, tmp_path):
    server = await machine.serve(AGENT)
    session, running = await at_work(machine, f"hold {tmp_path / 'go'}")
    server.built_in_harness.terminate()
    server.process.terminate()
    await server.shows("Stopping")
    (tmp_path / "go").touch()
    assert await server.exit_code() == 0
    await machine.serve()
    assert await machine.admin.on(session).state(running) == "completed"


@pytest.mark.heavy
async def test_a_stopping_server_does_not_wait_for_a_harness_that_has_died(machine):
    server = await machine.serve("grace_seconds = 3600\n" + AGENT, options=["--json-logs"])
    await at_work(machine, "hold")
    server.process.terminate()
    await server.shows("Stopping")
    server.built_in_harness.kill()
    assert await server.exit_code() == 0
    messages = [json.loads(line)["message"] for line in server.output.splitlines()]
    assert "The built-in harness was ended by signal 9." in messages


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("config", "cause"),
    [("[agents.mine]", "needs a `command`"), ('scratch = "work"', "inside the data folder")],
)
async def test_what_the_harness_refuses_is_said_once_before_anything_starts(machine, config, cause):
    (machine.data / "turnkeeper.toml").write_text(config)
    refused = await machine.run("serve", "--data", machine.data, "--port", "0")
    assert (refused.code, refused.err.count(cause), refused.out) == (1, 1, "")
    assert not (machine.data / "turnkeeper.db").exists()
