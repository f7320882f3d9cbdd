"""`turnkeeper open` signs a browser in to the console."""

import sys

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output import sign_in
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.wire import NoParams


@click.command("open")
@sign_in.qr_option
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@options.connected
async def command(client: Client, qr: bool, no_browser: bool, as_json: bool) -> None:
    """Print a link that signs a browser in to the console, and open it."""
    code = await client.call(methods.SIGNIN_CREATE, NoParams())
    code.url = link = sign_in.link_for(code, client.url)
    terminal.report(as_json, code, link)
    if as_json:
        return
    terminal.note("It works once, within ten minutes.")
    if qr:
        sign_in.show_qr(link)
    elif sys.stdout.isatty() and not no_browser:
        click.launch(link)
