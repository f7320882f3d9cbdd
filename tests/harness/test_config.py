from pathlib import Path

import pytest

from turnkeeper_harness.agents import catalog
from turnkeeper_harness.config import AgentConfig, ConfigError, HarnessConfig, read_config
from turnkeeper_harness.harness import Harness

CLEAN = """default_agent = "mine"
[agents.mine]
command = ["bin/agent", "acp"]
[workspaces."站点"]
path = "~/site"
permissions = { allow = ["read", "edit"] }
"""


def read(tmp_path, content):
    (file := tmp_path / "harness.toml").write_bytes(content)
    return read_config(file, HarnessConfig)


def test_paths_start_from_the_file_or_from_home(tmp_path):
    config = read(tmp_path, CLEAN.encode())
    assert config.agents["mine"].command == (str(tmp_path / "bin/agent"), "acp")
    assert config.workspaces["站点"].path == str((Path.home() / "site").resolve())


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    saved = CLEAN.replace("\n", "\r\n").encode("utf-8-sig")
    assert read(tmp_path, saved) == read(tmp_path, CLEAN.encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"capacity = ", "line 1|end of document"),
        (b"capcity = 2", "capcity"),
        (b"capacity = 0", "capacity"),
        (b'[agents.a]\ncommand = "opencode acp"', "command"),
        (b'[workspaces.a]\npath = "."\npermissions = { allow = ["all"] }', "'all'"),
        (b"[agents.unheard_of]", "needs a `command`"),
        (b'default_agent = "nope"', "'nope'"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, cause):
    with pytest.raises(ConfigError, match=cause):
        catalog.find_agents(read(tmp_path, content))


def test_agents_on_path_need_no_entry_and_demo_is_never_the_default(tmp_path, monkeypatch):
    def defaults(config):
        offers = Harness(config).offer.agents
        return [each.id for each in offers if not each.only_when_named]

    monkeypatch.setenv("PATH", str(tmp_path))
    assert defaults(HarnessConfig()) == []
    assert defaults(HarnessConfig(default_agent="demo")) == ["demo"]
    for name in ("qwen", "opencode"):
        (tmp_path / name).touch(mode=0o755)
    assert defaults(HarnessConfig()) == ["opencode", "qwen"]
    assert defaults(HarnessConfig(default_agent="qwen")) == ["qwen", "opencode"]
    qwen = catalog.find_agents(read(tmp_path, b'[agents.qwen]\nenv = { A = "1" }'))["qwen"]
    assert (qwen.command, qwen.compact, qwen.env) == (("qwen", "--acp"), "/compress", {"A": "1"})


@pytest.mark.parametrize(
    "command", [("/opt/bin/claude-agent-acp",), ("npx", "@agentclientprotocol/claude-agent-acp@1")]
)
def test_a_well_known_agent_under_another_id_is_still_made_to_ask(command):
    agents = catalog.find_agents(HarnessConfig(agents={"work": AgentConfig(command)}))
    assert (agents["work"].ask_modes[0], agents["work"].command) == ("default", command)
