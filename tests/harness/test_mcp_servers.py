import sys

import pytest

from turnkeeper_harness.config import (
    ConfigError,
    HarnessConfig,
    McpConfig,
    WorkspaceConfig,
    read_config,
)


async def session_with(with_agent, tmp_path, **server):
    workspaces = {"site": WorkspaceConfig(str(tmp_path), mcp={"docs": McpConfig(**server)})}
    return await with_agent(workspaces=workspaces, session={"workspace": "site"})


async def test_an_agent_is_given_its_workspaces_servers(with_agent, recording, tmp_path):
    session = await session_with(
        with_agent, tmp_path, command=(sys.executable, "-V"), env={"A": "1"}
    )
    await session.run("hello")
    [new] = recording.of("session/new")
    env = [{"name": "A", "value": "1"}]
    assert new["params"]["mcpServers"] == [
        {"name": "docs", "command": sys.executable, "args": ["-V"], "env": env}
    ]


@pytest.mark.parametrize(
    ("mcp", "cause"),
    [
        ({"command": ("no-such-program",)}, "isn't installed"),
        ({"url": "http://127.0.0.1:9"}, "by URL"),
    ],
)
async def test_a_server_that_the_agent_could_not_use_holds_the_queue_and_says_why(
    with_agent, tmp_path, mcp, cause
):
    session = await session_with(with_agent, tmp_path, **mcp)
    await session.prompt("hello")
    assert cause in (await session.until_waiting_for("dispatchFailed"))["waiting"]["error"]


@pytest.mark.parametrize(
    "keys", ["", 'command = ["a"]\nurl = "b"', 'url = "b"\nenv.A = "1"', 'env.A = "1"']
)
def test_a_server_is_either_a_command_or_a_url(tmp_path, keys):
    (file := tmp_path / "c.toml").write_text(
        f'[workspaces.a]\npath = "."\n[workspaces.a.mcp.b]\n{keys}'
    )
    with pytest.raises(ConfigError, match="either `command`"):
        read_config(file, HarnessConfig)


async def test_a_sessions_new_servers_restart_its_agent_with_its_context(with_agent, recording):
    session = await with_agent()
    await session.run("one")
    servers = [
        {"name": "docs", "command": [sys.executable]},
        {"name": "far", "command": ["/absent"]},
    ]
    for prompt in ("two", "three"):
        await session.call("session.update", mcpServers=servers)
        assert (await session.run(prompt))["state"] == "completed"
    [resumed] = recording.of("session/resume") + recording.of("session/load")
    assert [each["name"] for each in resumed["params"]["mcpServers"]] == ["docs"]
    assert "'far' isn't installed" in str(await session.log())
