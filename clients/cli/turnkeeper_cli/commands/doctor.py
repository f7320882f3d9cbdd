import asyncio
from pathlib import Path

import click

from turnkeeper_cli import discovery, hosting, terminal
from turnkeeper_cli.failures import Exit, Failure, as_failure
from turnkeeper_cli.options import json_option
from turnkeeper_client import connect
from turnkeeper_harness.catalog import DEMO
from turnkeeper_harness.checkup import Checkup, check_up
from turnkeeper_harness.traits import WELL_KNOWN

_LOGIN = {True: "starts, and is logged in", None: "starts, and asks for no login"}


@click.command("doctor")
@click.option(
    "--config",
    "file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A dialling harness's file. By default, the local server's turnkeeper.toml.",
)
@json_option
def command(file: Path | None, as_json: bool) -> None:
    """Check the server, and that each agent starts and is logged in.

    No prompt is sent. The exit code is 1 if an agent or a workspace has a problem.
    """
    own_file = discovery.local_data_folder() / hosting.CONFIG_NAME
    config, harness = hosting.load(file or own_file, built_in=file is None)

    async def examine() -> tuple[str, list[Checkup]]:
        checks = (check_up(spec, config.launch_seconds) for spec in harness.agents.values())
        return await _server_status(), await asyncio.gather(*checks)

    server, checkups = asyncio.run(examine())
    missing = [spec for spec in WELL_KNOWN if spec.id not in harness.agents]
    lost = {name: ws.path for name, ws in config.workspaces.items() if not Path(ws.path).is_dir()}
    if as_json:
        absent = [spec.id for spec in missing]
        terminal.say_json(
            {"server": server, "agents": checkups, "notFound": absent, "missingFolders": lost}
        )
    else:
        terminal.say(f"Server: {server}")
        for checkup in checkups:
            _show(checkup)
        for name, path in lost.items():
            terminal.say(f"✗ workspace {name}: {path} is not a folder", "red")
        terminal.say(f"Not on PATH: {', '.join(spec.command[0] for spec in missing)}", "dim")
        if list(harness.agents) == [DEMO]:
            terminal.say("Install one of those for real work, then restart the server.", "yellow")
    if lost or any(checkup.status != "ready" for checkup in checkups):
        raise click.exceptions.Exit(Exit.REFUSED)


def _show(checkup: Checkup) -> None:
    name = f"{checkup.id} {checkup.version}" if checkup.version else checkup.id
    if checkup.status == "ready":
        terminal.say(f"✓ {name}: {_LOGIN[checkup.logged_in]}", "green")
    else:
        terminal.say(f"✗ {name}: {checkup.problem}", "red")


async def _server_status() -> str:
    try:
        url = discovery.server_url()
        async with connect(
            url, discovery.token_for(url), patience=0, tls=discovery.tls_for(url)
        ) as client:
            return f"{url}, as {client.principal.name} ({client.principal.role})"
    except Exception as error:
        failure: Failure | None = as_failure(error)
        if failure is None:
            raise
        return f"{failure}. {failure.advice}"
