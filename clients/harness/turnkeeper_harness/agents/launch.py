"""All that is fixed as an agent's process starts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from turnkeeper_harness.agents.asking.overrides import AgentStart, Overrides
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_protocol.questions import Sandbox
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import JsonObject

MODE = "mode"
"""The category of the option that chooses an agent's mode, and in the well-known ones its id."""


class LaunchConditions(NamedTuple):
    """What can't change while an agent runs. If a turn needs others, the process is replaced."""

    sandbox: Sandbox
    made_to_ask: bool
    capped: bool

    @classmethod
    def of(
        cls, spec: AgentSpec, launcher: Launcher, settings: AgentSettings, cap_usd: float | None
    ) -> "LaunchConditions":
        asks = spec.why_unasked(settings.options.get(MODE)) is None
        return cls(launcher.level, asks, bool(spec.cap and cap_usd))


@dataclass(frozen=True)
class Launch:
    """The plan for starting one agent process, with its overrides applied.

    `unasked_reason` says why the agent may act without asking all the same.
    """

    spec: AgentSpec
    launcher: Launcher
    conditions: LaunchConditions
    meta: JsonObject
    unasked_reason: str | None


async def plan_launch(
    spec: AgentSpec, launcher: Launcher, settings: AgentSettings, cap_usd: float | None
) -> Launch:
    if spec.program is None:
        raise LaunchError(f"the command {spec.command[0]!r} is not on the harness's PATH")
    conditions, overrides = LaunchConditions.of(spec, launcher, settings, cap_usd), Overrides()
    env = spec.env | spec.ask_env if conditions.made_to_ask else spec.env
    if conditions.made_to_ask and spec.overrides:
        overrides = await spec.overrides(AgentStart(spec.command, env, launcher))
    meta = overrides.meta
    if conditions.capped and spec.cap:
        meta = _with(meta, spec.cap[0], cap_usd)
    spec = msgspec.structs.replace(spec, env={**env, **overrides.env})
    launcher = replace(launcher, replaced=overrides.replaced_files)
    return Launch(spec, launcher, conditions, meta, overrides.unasked_reason)


def _with(tree: JsonObject, path: tuple[str, ...], value: object) -> JsonObject:
    key, rest = path[0], path[1:]
    return tree | {key: _with(tree.get(key, {}), rest, value) if rest else value}
