"""Five real agents, each with a scratch home, a dummy key and its only endpoint on loopback.

Nothing here touches what an agent asks about: each has the permissions that it comes with.
"""

import json
import os
from pathlib import Path

import pytest

from tests.support.processes import agent_toml

# Whatever else an agent tries to reach goes to a closed port.
_NOWHERE = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), "http://127.0.0.1:9")
LOGINS = {
    "claude": ".claude/.credentials.json",
    "codex": ".codex/auth.json",
    "opencode": ".local/share/opencode/auth.json",
    "qwen": ".qwen/oauth_creds.json",
    "vibe": ".vibe/.env",
}
# Each can name hooks or MCP servers.
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "opencode": ".config/opencode/opencode.json",
    "qwen": ".qwen/settings.json",
    "vibe": ".vibe/config.toml",
}


def tools_folder():
    return Path(
        os.environ.get("TEST_TOOLS") or pytest.skip("needs TEST_TOOLS: run `make test-all`")
    )


def real_agent_toml(name, model, home):
    tools = tools_folder()
    command, files, env = globals()[f"_{name}"](model.url)
    for path, text in files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)
    [program] = tools.glob(f"{name}/**/{command[0]}")
    path = f"{Path(tools, 'node/bin')}:/usr/bin:/bin"
    return agent_toml(
        name,
        [str(program), *command[1:]],
        PATH=path,
        SHELL="/bin/bash",
        NO_PROXY="127.0.0.1",
        **_NOWHERE,
        **env,
    )


def on_a_subscription(name, config):
    """Claude reads a limit's headers only with such a login. Vibe would retry for five minutes."""
    if name == "vibe":
        return config.replace("env = { ", 'env = { VIBE_API_RETRY_MAX_ELAPSED_TIME = "1", ')
    return config.replace("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")


def add_own_rules(name, home):
    """The person has allowed the agent everything, except the command `touch refused`."""
    rules = {"allow": ["Bash", "Edit", "Write"], "deny": ["Bash(touch refused)"]}
    if name in ("claude", "qwen"):
        (file := home / f".{name}/settings.json").parent.mkdir(exist_ok=True)
        settings = json.loads(file.read_text()) if file.exists() else {}
        file.write_text(json.dumps(settings | {"permissions": rules}))
    elif name == "codex":
        (folder := home / ".codex/rules").mkdir()
        (folder / "default.rules").write_text(
            'prefix_rule(pattern=["touch"], decision="allow")\n'
            'prefix_rule(pattern=["touch", "refused"], decision="forbidden")\n'
        )
    elif name == "opencode":
        (folder := home / ".config/opencode").mkdir(parents=True)
        permission = {"edit": "allow", "bash": {"*": "allow", "touch refused": "deny"}}
        settings = {"agent": {"build": {"permission": permission}}}
        (folder / "opencode.json").write_text(json.dumps(settings))
    else:
        with (home / ".vibe/config.toml").open("a") as file:
            file.write('tools.bash = { permission = "always", denylist = ["touch refused"] }\n')
            file.write('tools.write_file.permission = "always"\n')


def _claude(url):
    off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    env = dict.fromkeys((*off, "DISABLE_ERROR_REPORTING"), 1)
    env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "ENABLE_TOOL_SEARCH": "false"}
    return (
        [".bin/claude-agent-acp"],
        {},
        env | {"CLAUDE_CODE_MAX_RETRIES": 0},
    )


def _codex(url):
    config = f"""
        model = "mock-model"
        model_provider = "mock"
        web_search = "disabled"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, apps = false }}
        [model_providers.mock]
        name = "mock"
        base_url = "{url}/v1"
        env_key = "MOCK_KEY"
        wire_api = "responses"
        request_max_retries = 0
        stream_max_retries = 0
    """
    return (
        [".bin/codex-acp"],
        {".codex/config.toml": config},
        {"MOCK_KEY": "dummy"},
    )


def _opencode(url):
    priced = {"limit": {"context": 200_000, "output": 8000}, "cost": {"input": 3, "output": 15}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": dict.fromkeys(("m", "other"), priced),
    }
    config = {"model": "mock/m", "small_model": "mock/m", "enabled_providers": ["mock"]}
    config |= {"provider": {"mock": provider}}
    off = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS"
    env = {f"OPENCODE_DISABLE_{each}": 1 for each in off.split()}
    env |= {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "npm_config_offline": "true",
    }
    return ["bin/opencode", "acp"], {}, env


def _qwen(url):
    models = [
        {"id": each, "baseUrl": f"{url}/v1", "envKey": "OPENAI_API_KEY"} for each in ("m", "other")
    ]
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": "m"},
        "modelProviders": {"openai": models},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return (
        [".bin/qwen", "--acp"],
        {".qwen/settings.json": json.dumps(settings)},
        {"OPENAI_API_KEY": "dummy"},
    )


def _vibe(url):
    config = f"""
        active_model = "m"
        enable_telemetry = false
        enable_update_checks = false
        enable_auto_update = false
        enable_connectors = false
        experiments.enable = false
        providers = [{{ name = "mock", api_base = "{url}/v1", api_key_env_var = "MOCK_KEY" }}]
        models = [
            {{ name = "m", alias = "m", provider = "mock", input_price = 3, output_price = 15 }},
            {{ name = "other", alias = "other", provider = "mock" }},
        ]
    """
    return ["bin/vibe-acp"], {".vibe/config.toml": config}, {"MOCK_KEY": "dummy"}
