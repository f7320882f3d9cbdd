"""`turnkeeper audit` lists the audit log."""

import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.wording import local_time
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.audit import AuditEntry, AuditList
from turnkeeper_protocol.limits import LIMITS


@click.command("audit")
@click.option("--name", help="Only what this name did.")
@click.option("--method", help="Only calls of this method, such as token.create.")
@click.option("--subject", help="Only what was done to this session id, task key or name.")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(1))
@options.connected
async def command(client: Client, limit: int, as_json: bool, **only: str | None) -> None:
    """List who changed access, sessions, tasks and settings, newest first."""
    wanted = AuditList(**only, limit=min(limit, LIMITS.page_length))
    entries: list[AuditEntry] = []
    while len(entries) < limit and (wanted.cursor or not entries):
        page = await client.call(methods.AUDIT_LIST, wanted)
        if not page.entries:
            break
        entries += page.entries[: limit - len(entries)]
        wanted.cursor = page.next_cursor
    if as_json:
        terminal.say_json(entries)
        return
    rows = [
        [
            local_time(each.created_at),
            each.name,
            each.method,
            each.subject or "",
            msgspec.json.encode(each.params).decode(),
        ]
        for each in entries
    ]
    terminal.say_table(["WHEN", "WHO", "DID", "TO", "WITH"], rows)
