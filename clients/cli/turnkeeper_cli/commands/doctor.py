"""`turnkeeper doctor` checks the server, the agents and the sandbox."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, as_failure
from turnkeeper_cli.hosting import harness_setup
from turnkeeper_cli.hosting.secrets import secrets_of
from turnkeeper_cli.inputs.options import json_option
from turnkeeper_cli.output.quota_wording import quota_in_words, quota_of
from turnkeeper_client import Client, RpcError, connect
from turnkeeper_harness.agents.catalog import DEMO
from turnkeeper_harness.agents.traits import WELL_KNOWN
from turnkeeper_protocol import methods
from turnkeeper_protocol.checkup import AgentCheckup, Checkup, HarnessCheck
from turnkeeper_protocol.quotas import AgentQuota
from turnkeeper_protocol.wire import JsonObject, NoParams

if TYPE_CHECKING:
    from turnkeeper_harness.harness import Harness

_LOGIN = {True: "starts, and is logged in", None: "starts, and asks for no login"}
_RESTART = "Restart the server from this shell, or give the agent's `command` in turnkeeper.toml."


@dataclass
class _Findings:
    """What the checks found, in this shell and on each harness."""

    server: str = ""
    # By harness, with None for this shell. A string says why there is no checkup.
    checkups: dict[str | None, Checkup | str] = field(default_factory=dict)
    differences: list[str] = field(default_factory=list)
    quotas: list[AgentQuota] = field(default_factory=list)

    def quota(self, harness: str | None, agent: AgentCheckup) -> AgentQuota:
        """What the agent has just said is newer than what the server knows."""
        known = quota_of(self.quotas, harness, agent.id)
        known = known or AgentQuota(harness=harness or "", agent_preset=agent.id)
        return msgspec.structs.replace(known, quota=agent.quota or known.quota)

    @property
    def made(self) -> dict[str | None, Checkup]:
        return {name: each for name, each in self.checkups.items() if isinstance(each, Checkup)}

    @property
    def agents(self) -> list[tuple[str | None, AgentCheckup]]:
        return [(name, agent) for name, each in self.made.items() for agent in each.agents]

    @property
    def all_is_well(self) -> bool:
        return (
            bool(self.checkups)
            and self.made == self.checkups
            and not self.differences
            and not any(each.missing_folders for each in self.made.values())
            and all(agent.status == "ready" for _, agent in self.agents)
        )


@click.command("doctor")
@click.option(
    "--config",
    "file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Try the agents of a dialling harness's file in this shell, in place of the server's.",
)
@json_option
def command(file: Path | None, as_json: bool) -> None:
    """Check that each agent that you can use starts, is logged in, asks and is confined.

    With a server up, its harnesses try their agents. Without one, this shell does. No prompt is
    sent. The exit code is 1 if there is a problem, or if this shell's agents aren't the server's.
    """
    own_file = discovery.local_data_folder() / harness_setup.CONFIG_NAME
    _, shell = harness_setup.load(file or own_file, secrets_of(), built_in=file is None)
    findings = asyncio.run(_run_checks(shell, shell_only=file is not None))
    found = {agent.id for _, agent in findings.agents}
    missing = [spec for spec in WELL_KNOWN if spec.id not in found | shell.agents.keys()]
    if as_json:
        terminal.say_json(_as_json(findings) | {"notFound": [spec.id for spec in missing]})
    else:
        _show(findings)
        terminal.say(f"Not on PATH: {', '.join(spec.command[0] for spec in missing)}", "dim")
        if found | shell.agents.keys() == {DEMO}:
            terminal.say("Install one of those for real work, then restart the server.", "yellow")
    if not findings.all_is_well:
        raise click.exceptions.Exit(Exit.REFUSED)


async def _run_checks(shell: "Harness", *, shell_only: bool) -> _Findings:
    findings = _Findings()
    try:
        url = discovery.server_url()
        token, tls = discovery.token_for(url), discovery.tls_for(url)
        async with connect(url, token, patience=0, tls=tls) as client:
            findings.server = f"{url}, as {client.principal.name} ({client.principal.role})"
            if not shell_only:
                await _ask_the_server(client, shell, findings)
                return findings
    except Exception as error:
        if (failure := as_failure(error)) is None:
            raise
        findings.server = f"{failure}. {failure.advice}"
        if failure.exit_code != Exit.NO_SERVER and not shell_only:
            findings.differences.append("what the server can run isn't known.")
    findings.checkups[None] = await shell.check_agents()
    return findings


async def _ask_the_server(client: Client, shell: "Harness", findings: _Findings) -> None:
    async def check(name: str) -> Checkup | str:
        try:
            return await client.call(methods.HARNESS_CHECK, HarnessCheck(name))
        except RpcError as error:
            return error.message

    harnesses = (await client.call(methods.OPTIONS_GET, NoParams())).harnesses
    names = [each.name for each in harnesses]
    findings.checkups.update(zip(names, await asyncio.gather(*map(check, names)), strict=True))
    findings.quotas = await client.quotas()
    own = client.built_in_harness if discovery.is_this_machine(client.url) else None
    if own and own in findings.made:
        findings.differences += _differences(shell, findings.made[own])
    else:
        offered = {agent.id for each in harnesses for agent in each.agents}
        findings.differences += [
            f"{name} is in this shell, but no harness offers it to you."
            for name in shell.agents.keys() - offered - {DEMO}
        ]


def _differences(shell: "Harness", built_in: Checkup) -> Iterator[str]:
    here = {name: spec.program for name, spec in shell.agents.items()}
    there = {each.id: each.program for each in built_in.agents}
    for name in sorted((here.keys() | there.keys()) - {DEMO}):
        ours, theirs = here.get(name), there.get(name)
        if name not in there or (ours and not theirs):
            yield f"{name} is in this shell, but the server doesn't have it. {_RESTART}"
        elif name not in here or (theirs and not ours):
            yield f"the server has {name}, but this shell doesn't, so a restart here would lose it."
        elif ours and theirs and Path(ours).resolve() != Path(theirs).resolve():
            yield f"{name} is {ours} in this shell, but {theirs} for the server. {_RESTART}"


def _as_json(findings: _Findings) -> JsonObject:
    def with_nulls(agent: AgentCheckup) -> JsonObject:
        return {
            each.encode_name: getattr(agent, each.name) for each in msgspec.structs.fields(agent)
        }

    harnesses = [
        {"name": name, "problem": each}
        if isinstance(each, str)
        else {
            "name": name,
            "confinedBy": each.confined_by,
            "caveats": each.caveats,
            "git": each.git,
            "whyNoChanges": each.why_no_changes,
        }
        for name, each in findings.checkups.items()
    ]
    folders = (each.missing_folders for each in findings.made.values())
    return {
        "server": findings.server,
        "harnesses": harnesses,
        "agents": [with_nulls(agent) | {"harness": name} for name, agent in findings.agents],
        "quotas": findings.quotas,
        "differences": findings.differences,
        "missingFolders": {name: path for each in folders for name, path in each.items()},
    }


def _show(findings: _Findings) -> None:
    terminal.say(f"Server: {findings.server}")
    if not findings.checkups:
        terminal.say("✗ No harness takes work from you. An admin adds you to its `users`.", "red")
    for name, checkup in findings.checkups.items():
        terminal.say(f"\nHarness {name}" if name else "\nIn this shell", "cyan")
        if isinstance(checkup, str):
            terminal.say(f"✗ {checkup}", "red")
            continue
        for agent in checkup.agents:
            _show_agent(agent, findings.quota(name, agent))
        for workspace, path in checkup.missing_folders.items():
            terminal.say(f"✗ workspace {workspace}: {path} is not a folder", "red")
        if checkup.why_no_changes:
            terminal.say(f"! No diffs, undo or landing: {checkup.why_no_changes}", "yellow")
        elif checkup.git:
            terminal.say(f"Changes: kept with git {checkup.git}")
        backend = checkup.confined_by
        terminal.say(f"Sandbox: {backend}. What differs inside it:" if backend else "Sandbox: none")
        for caveat in checkup.caveats:
            terminal.say(f"  - {caveat}", "dim")
        if checkup.max_sandbox == "workspace":
            terminal.say("Sandbox levels: basic and workspace")
        elif backend:
            terminal.say(
                "! Sandbox levels: only basic. For workspace, install bubblewrap.", "yellow"
            )
    terminal.say("")
    for difference in findings.differences:
        terminal.say(f"✗ {difference}", "red")


def _show_agent(agent: AgentCheckup, quota: AgentQuota) -> None:
    name = f"{agent.id} {agent.version}" if agent.version else agent.id
    if agent.status == "ready":
        terminal.say(f"✓ {name}: {_LOGIN.get(agent.logged_in)}", "green")
    else:
        terminal.say(f"✗ {name}: {agent.problem}", "red")
    if used := quota_in_words(quota):
        terminal.say(f"  Quota: {used}", "yellow" if quota.limited_until else None)
    if agent.may_act_unasked:
        terminal.say(f"  ! It may act without asking: {agent.may_act_unasked}.", "yellow")
    if agent.sandbox == "off":
        terminal.say("  ! It runs outside the sandbox, so it can read tokens.", "yellow")
