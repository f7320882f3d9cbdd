"""All that is fixed as an agent's process starts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from turnkeeper_harness.asking.overrides import Overrides, Start
from turnkeeper_harness.errors import LaunchError
from turnkeeper_harness.launcher import Launcher
from turnkeeper_harness.traits import AgentSpec
from turnkeeper_protocol.sessions import AgentSettings
from turnkeeper_protocol.wire import JsonObject

MODE = "mode"
"""The category of the option that chooses an agent's mode, and in the well-known ones its id."""


class Terms(NamedTuple):
    """A process that was started on other terms than a turn needs is replaced."""

    confined: bool
    made_to_ask: bool
    capped: bool

    @classmethod
    def of(
        cls, spec: AgentSpec, launcher: Launcher, settings: AgentSettings, cap_usd: float | None
    ) -> "Terms":
        asks = spec.why_unasked(settings.options.get(MODE)) is None
        return cls(launcher.means is not None, asks, bool(spec.cap and cap_usd))


@dataclass(frozen=True)
class Launch:
    """`spec` and `launcher` have the overrides in them. `gap` says why it may act unasked."""

    spec: AgentSpec
    launcher: Launcher
    terms: Terms
    meta: JsonObject
    gap: str | None


async def plan_launch(
    spec: AgentSpec, launcher: Launcher, settings: AgentSettings, cap_usd: float | None
) -> Launch:
    if spec.program is None:
        raise LaunchError(f"the command {spec.command[0]!r} is not on the harness's PATH")
    terms, overrides = Terms.of(spec, launcher, settings, cap_usd), Overrides()
    env = spec.env | spec.ask_env if terms.made_to_ask else spec.env
    if terms.made_to_ask and spec.overrides:
        overrides = await spec.overrides(Start(spec.command, env, launcher))
    meta = overrides.meta
    if terms.capped and spec.cap:
        meta = _with(meta, spec.cap[0], cap_usd)
    spec = msgspec.structs.replace(spec, env={**env, **overrides.env})
    launcher = replace(launcher, replaced=overrides.replaced_files)
    return Launch(spec, launcher, terms, meta, overrides.gap)


def _with(tree: JsonObject, path: tuple[str, ...], value: object) -> JsonObject:
    key, rest = path[0], path[1:]
    return tree | {key: _with(tree.get(key, {}), rest, value) if rest else value}
