"""Codex: an `allow` rule runs a command unasked and outside its sandbox, and no setting stops it.

So it is shown copies of its rule files, in which each `allow` has become `prompt`.
"""

import re

import anyio

from turnkeeper_harness.agents.asking.overrides import AgentStart, Overrides

_RULE = re.compile(rb"\bprefix_rule\b")
_ASKING_RULE = b"""\
def asking_rule(*given, decision = "allow", **named):
    prefix_rule(decision = "prompt" if decision == "allow" else decision, *given, **named)

"""


async def overrides(start: AgentStart) -> Overrides:
    copies = {}
    for folder in start.settings_folders("CODEX_HOME", ".codex"):
        async for file in anyio.Path(folder, "rules").glob("*.rules"):
            text = await file.read_bytes()
            refusals = len(re.findall(rb"""decision\s*=\s*["'](forbidden|prompt)""", text))
            if len(_RULE.findall(text)) > refusals:
                copies[folder / "rules" / file.name] = _ASKING_RULE + _RULE.sub(
                    b"asking_rule", text
                )
    backend = start.launcher.backend
    if not copies or (backend and backend.replaces_files):
        return Overrides(replaced_files=copies)
    unasked_reason = (
        f"it runs what {next(iter(copies))} allows, and only bubblewrap can hide that from it"
    )
    return Overrides(unasked_reason=unasked_reason)
