"""`turnkeeper webhook` shows the webhook secret and the deliveries."""

import html

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.wording import local_time
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.webhooks import DeliveryList, SecretChoice


@click.group("webhook")
def command() -> None:
    """Get the secret that signs webhooks, and see what became of them."""


@command.command()
@click.option("--global", "is_global", is_flag=True, help="The global webhook's, not your own.")
@click.option("--rotate", is_flag=True, help="Replace it first.")
@options.connected
async def secret(client: Client, is_global: bool, rotate: bool, as_json: bool) -> None:
    """Print the signing secret."""
    method = methods.WEBHOOK_ROTATE if rotate else methods.WEBHOOK_SECRET
    result = await client.call(method, SecretChoice("global" if is_global else "own"))
    terminal.report(as_json, result, result.secret)


@command.command()
@options.connected
async def deliveries(client: Client, as_json: bool) -> None:
    """List the newest 100 deliveries."""
    page = await client.call(methods.WEBHOOK_DELIVERIES, DeliveryList())
    if as_json:
        terminal.say_json(page.deliveries)
        return
    rows = [
        [
            local_time(each.created_at),
            each.state,
            str(each.attempts),
            html.unescape(each.text),
            each.error or "",
        ]
        for each in page.deliveries
    ]
    terminal.say_table(["CREATED", "STATE", "TRIES", "EVENT", "ERROR"], rows)
