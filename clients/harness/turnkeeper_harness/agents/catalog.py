"""The agents that a harness offers: well-known ones on PATH, configured ones, and `demo`."""

import sys
from pathlib import Path

from msgspec.structs import replace

from turnkeeper_harness.agents.launcher_factory import LauncherFactory
from turnkeeper_harness.agents.traits import WELL_KNOWN, AgentSpec
from turnkeeper_harness.config import ConfigError, HarnessConfig
from turnkeeper_protocol.harness import AgentOffer

DEMO = "demo"
# -P keeps the workspace, which is the working folder, off the import path.
_DEMO = AgentSpec(
    DEMO,
    "Demo",
    (sys.executable, "-P", "-m", "turnkeeper_harness.demo"),
    is_harmless=True,
    late_output_seconds=0,
)


def find_agents(config: HarnessConfig) -> dict[str, AgentSpec]:
    """By id, with the default first."""
    known = {spec.id: spec for spec in (*WELL_KNOWN, _DEMO)}
    agents: dict[str, AgentSpec] = {}
    for agent_id, entry in config.agents.items():
        if agent_id not in known and entry.command is None:
            raise ConfigError(f"[agents.{agent_id}] needs a `command`")
        base = known.get(agent_id) or _recognised(agent_id, entry.command or ())
        late_seconds = entry.late_output_seconds
        agents[agent_id] = replace(
            base,
            command=entry.command or base.command,
            compact=entry.compact or base.compact,
            late_output_seconds=base.late_output_seconds if late_seconds is None else late_seconds,
            env=entry.env,
            ask_modes=(entry.ask_mode,) if entry.ask_mode else base.ask_modes,
            ask_env=entry.ask_env,
            is_harmless=base.is_harmless and entry.command is None,
        )
    for spec in known.values():
        if spec.id not in agents and (spec.program or spec.id == config.default_agent):
            agents[spec.id] = spec

    if (default := config.default_agent) is None:
        return agents
    if default not in agents:
        raise ConfigError(f"`default_agent` is {default!r}, but the agents are {', '.join(agents)}")
    return {default: agents[default]} | agents


def offers(
    agents: dict[str, AgentSpec], config: HarnessConfig, launchers: LauncherFactory
) -> list[AgentOffer]:
    return [
        AgentOffer(
            spec.id,
            spec.name,
            only_when_named=spec.id == DEMO and config.default_agent != DEMO,
            asks=spec.asks,
            sandbox=launchers.level(spec.id),
            max_sandbox=launchers.max_level(spec),
            reports_cost=spec.reports_cost,
        )
        for spec in agents.values()
    ]


def _recognised(agent_id: str, command: tuple[str, ...]) -> AgentSpec:
    """A well-known agent under another id, perhaps behind `npx`, still needs its own handling."""
    programs = {Path(word).name.partition("@")[0] for word in command}
    known = next((each for each in WELL_KNOWN if each.command[0] in programs), None)
    return (
        replace(known, id=agent_id, name=agent_id) if known else AgentSpec(agent_id, agent_id, ())
    )
