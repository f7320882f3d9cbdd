"""`turnkeeper harness` runs agents on this machine for a server."""

from pathlib import Path

import anyio
import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.hosting import harness_setup, lifetime
from turnkeeper_cli.hosting.secrets import secrets_of
from turnkeeper_cli.inputs import options
from turnkeeper_client import Replaced

_HOW_TO_GET_A_TOKEN = (
    "Set TURNKEEPER_TOKEN to one from `turnkeeper token create NAME --role harness`."
)


@click.command("harness")
@click.option(
    "--config",
    "file",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file of agents, workspaces and users.",
)
@options.json_logs_option
def command(file: Path, json_logs: bool) -> None:
    """Run this machine's agents for a server elsewhere.

    It dials TURNKEEPER_URL with the harness token in TURNKEEPER_TOKEN, and keeps its turns going
    while the server is away.
    """
    if not (token := discovery.own_token()):
        raise Failure("a harness needs a token of its own", _HOW_TO_GET_A_TOKEN, Exit.NO_ACCESS)
    config, harness = harness_setup.load(file, secrets_of(texts=[token]), built_in=False)
    url = discovery.server_url()

    def announce() -> None:
        terminal.say(f"Taking turns from {url}", "green")
        terminal.say(f"  agents   {harness_setup.describe_agents(harness)}")
        terminal.say(f"  sandbox  {harness_setup.describe_sandbox(config, harness)}")

    async def serve(signalled: lifetime.Signalled) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(harness.serve, url, token, announce, discovery.tls_for(url))
            await signalled()
            tasks.cancel_scope.cancel()

    try:
        lifetime.run_until_signalled(serve, json_logs)
    except Replaced as error:
        raise Failure(str(error), "Give each harness a token with a name of its own.") from None
