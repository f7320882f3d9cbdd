"""`turnkeeper digest` sums up what ran and what needs a person."""

from datetime import datetime

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.digest_page import page_of
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.digest import DigestDismiss, DigestGet
from turnkeeper_protocol.wording import counted


@click.command("digest")
@click.option("--since", callback=times.past, help="12h, 18:00, or a date. By default, 24h.")
@click.option(
    "--dismiss",
    metavar="ID",
    multiple=True,
    help='Take an item off "Needs you" until it happens again. `all` takes all that have an id.',
)
@options.connected
async def command(
    client: Client, since: datetime | None, dismiss: tuple[str, ...], as_json: bool
) -> None:
    """Show how each task and queued prompt ended, and what needs you."""
    period = DigestGet(since.isoformat() if since else None)
    if dismiss:
        await _dismiss(client, dismiss, period, as_json)
        return
    digest = await client.call(methods.DIGEST_GET, period)
    if as_json:
        terminal.say_json(digest)
        return
    terminal.page(page_of(digest))
    if digest.truncated:
        terminal.note("Only the newest 200 of each kind are listed. The totals count them all.")


async def _dismiss(client: Client, ids: tuple[str, ...], period: DigestGet, as_json: bool) -> None:
    if "all" in ids:
        items = (await client.call(methods.DIGEST_GET, period)).attention
        ids = tuple({each.id: None for each in items if each.id})
    for item_id in ids:
        await client.call(methods.DIGEST_DISMISS, DigestDismiss(item_id))
    terminal.report(as_json, {"dismissed": ids}, f"Dismissed {counted(len(ids), 'item')}.")
