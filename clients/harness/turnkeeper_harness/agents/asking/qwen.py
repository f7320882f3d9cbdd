"""Qwen: its rules are the union of all its settings files, so it is given one more."""

import json
import sys
from pathlib import Path

import anyio

from turnkeeper_harness.agents.asking.overrides import AgentStart, Overrides
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.generated_files import file_with
from turnkeeper_protocol.wire import JsonObject

_VARIABLE = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
_SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"
_RULES = {
    "ask": ["Bash", "Edit", "monitor", "cron_create", "web_fetch", "mcp__*", "exit_worktree"],
    # A subagent edits unasked whatever the rules say, and a worktree is made unasked.
    "deny": ["agent", "enter_worktree"],
}


async def overrides(start: AgentStart) -> Overrides:
    system = start.env.get("QWEN_CODE_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM}/settings.json"
    own = anyio.Path(start.env.get(_VARIABLE) or Path(system).with_name("system-defaults.json"))
    try:
        settings: JsonObject = {"$version": 4}
        settings |= json.loads(await own.read_bytes()) if await own.exists() else {}
        permissions = settings.setdefault("permissions", {})
        for verdict, rules in _RULES.items():
            permissions[verdict] = [*permissions.get(verdict, ()), *rules]
    except (ValueError, TypeError, AttributeError) as error:
        raise LaunchError(f"can't add rules to {own}, which must be plain JSON: {error}") from None
    content, scratch = json.dumps(settings).encode(), start.launcher.scratch
    file = await anyio.to_thread.run_sync(file_with, content, scratch, ".json")
    return Overrides(env={_VARIABLE: str(file)})
