"""Vibe: a variable beats its settings, a refusal too, so only what is allowed is overridden."""

import tomllib
from contextlib import suppress

import anyio

from turnkeeper_harness.agents.asking.overrides import AgentStart, Overrides
from turnkeeper_protocol.wire import dig

_HARMLESS = ("read_file", "grep", "todo", "skill", "ask_user_question")


async def overrides(start: AgentStart) -> Overrides:
    env = {"VIBE_BYPASS_TOOL_PERMISSIONS": "false", "VIBE_TOOLS__BASH__ALLOWLIST": "[]"}
    permissions: dict[str, set[str]] = {}
    for folder in start.settings_folders("VIBE_HOME", ".vibe"):
        with suppress(OSError, ValueError):  # Vibe reports a file that it can't read.
            tools = tomllib.loads(await anyio.Path(folder, "config.toml").read_text()).get("tools")
            for name in tools.keys() - {*_HARMLESS} if isinstance(tools, dict) else ():
                permissions.setdefault(name, set()).add(str(dig(tools, name, "permission")))
                if dig(tools, name, "allowlist"):
                    env[f"VIBE_TOOLS__{name.upper()}__ALLOWLIST"] = "[]"
    for name, given in permissions.items():
        if "always" in given:
            env[f"VIBE_TOOLS__{name.upper()}__PERMISSION"] = "never" if "never" in given else "ask"
    return Overrides(env=env)
