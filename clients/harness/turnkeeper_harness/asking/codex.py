"""Codex: an `allow` rule runs a command unasked and outside its sandbox, and no setting stops it.

So it is shown copies of its rule files, in which each `allow` has become `prompt`.
"""

import re

import anyio

from turnkeeper_harness.asking.overrides import Overrides, Start

_RULE = re.compile(rb"\bprefix_rule\b")
_ASKING_RULE = b"""\
def asking_rule(*given, decision = "allow", **named):
    prefix_rule(decision = "prompt" if decision == "allow" else decision, *given, **named)

"""


async def overrides(start: Start) -> Overrides:
    copies = {}
    for folder in start.settings_folders("CODEX_HOME", ".codex"):
        async for file in anyio.Path(folder, "rules").glob("*.rules"):
            text = await file.read_bytes()
            refusals = len(re.findall(rb"""decision\s*=\s*["'](forbidden|prompt)""", text))
            if len(_RULE.findall(text)) > refusals:
                copies[folder / "rules" / file.name] = _ASKING_RULE + _RULE.sub(
                    b"asking_rule", text
                )
    means = start.launcher.means
    if not copies or (means and means.replaces_files):
        return Overrides(replaced_files=copies)
    gap = f"it runs what {next(iter(copies))} allows, and only bubblewrap can hide that from it"
    return Overrides(gap=gap)
