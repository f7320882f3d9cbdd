"""OpenCode: it has no mode that asks, and of its rules the last that matches wins.

Setting `bash` to `ask` would replace the person's refusals, and lose to a rule for one agent. So
each agent's resolved rules are read, and a copy in which `allow` has become `ask` goes after them.
"""

import json
import re
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import anyio
import msgspec

from turnkeeper_harness.agents.asking.overrides import AgentStart, Overrides
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes.supervised import run_to_the_end
from turnkeeper_protocol.limits import MIB

_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_PLUGIN = Path(__file__).with_name("opencode_plugin.js")
_HARMLESS = (
    "read",
    "glob",
    "grep",
    "list",
    "lsp",
    "skill",
    "todowrite",
    "external_directory",
    "invalid",
)
# Neither a subagent's permission requests nor these questions reach an ACP client.
_WOULD_HANG = ("task", "question")
_AGENT_HEADING = re.compile(r"^(.+) \((?:primary|all)\)\n\s*(?=\[)", re.MULTILINE)


class _Rule(msgspec.Struct):
    permission: str
    pattern: str
    action: str


async def overrides(start: AgentStart) -> Overrides:
    rules_by_agent = await _resolved_rules(start)
    try:
        config = json.loads(start.env.get(_VARIABLE) or "{}")
        config["plugin"] = [*config.get("plugin", ()), _PLUGIN.as_uri()]
        for name, rules in rules_by_agent.items():
            agent = config.setdefault("agent", {}).setdefault(name, {})
            own = agent.get("permission", {})
            agent["permission"] = ({"*": own} if isinstance(own, str) else own) | _asking(rules)
    except (ValueError, TypeError, AttributeError) as error:
        raise LaunchError(
            f"can't add rules to {_VARIABLE}, which must be plain JSON: {error}"
        ) from None
    is_pure = "--pure" in start.command or start.env.get("OPENCODE_PURE", "").lower() in (
        "1",
        "true",
    )
    unasked_reason = (
        "it is set to load no plugins, so a bare `> file` isn't asked about" if is_pure else None
    )
    return Overrides(env={_VARIABLE: json.dumps(config)}, unasked_reason=unasked_reason)


async def _resolved_rules(start: AgentStart) -> dict[str, list[_Rule]]:
    words = start.command
    program = words[: words.index("acp")] if "acp" in words else words
    # It may exit while it holds a lock there, for which the agent would then wait a minute.
    await anyio.Path(scratch := start.launcher.scratch).mkdir(
        mode=0o700, parents=True, exist_ok=True
    )
    with tempfile.TemporaryDirectory(dir=scratch, prefix="opencode-") as state:
        # The `workspace` sandbox hides that folder, and has a temporary one of its own.
        place = f"{start.env['TMPDIR']}/{Path(state).name}" if start.launcher.limits else state
        command, env = [*program, "agent", "list"], {**start.own_env, "XDG_STATE_HOME": place}
        listing = await run_to_the_end(start.launcher, command, env, 8 * MIB)
    try:
        found = {
            heading[1]: json.JSONDecoder().raw_decode(listing.output, heading.end())[0]
            for heading in _AGENT_HEADING.finditer(listing.output)
        }
        if found and not listing.exit_code:
            return msgspec.convert(found, dict[str, list[_Rule]])
    except (ValueError, msgspec.ValidationError):
        pass
    said = listing.output.strip()[-1000:]
    raise LaunchError(f"`opencode agent list` gave no rules, so it can't be made to ask: {said}")


def _asking(rules: list[_Rule]) -> dict[str, Any]:
    """A key that exists keeps its place in a merge, so each is spelled in a new way."""
    copy: dict[str, Any] = {}
    for number, rule in enumerate(each for each in rules if "*" in each.permission):
        copy[rule.permission.replace("*", "*" * (number + 2), 1)] = {rule.pattern: _tightened(rule)}
    named = (each.permission for each in rules if "*" not in each.permission)
    for name in dict.fromkeys([*_HARMLESS, *named]):
        patterns = copy[f"{name} *"] = {}  # In OpenCode this matches the name alone too.
        for rule in rules:
            if fnmatchcase(name, rule.permission):
                patterns.pop(rule.pattern, None)
                patterns[rule.pattern] = rule.action if name in _HARMLESS else _tightened(rule)
    return copy | {f"{name} *": "deny" for name in _WOULD_HANG}


def _tightened(rule: _Rule) -> str:
    return "ask" if rule.action == "allow" else rule.action
