"""`turnkeeper session delete`, which takes several ids."""

import click

from turnkeeper_cli.connection import lookup, own_sessions
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import completion, options
from turnkeeper_cli.output.results import report_each
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.tidying import MOST_AT_ONCE, Removal, SessionDeleteMany
from turnkeeper_protocol.wire import SessionParams


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1, shell_complete=completion.sessions)
@options.yes_option
@options.session_option
@options.connected
async def delete(
    client: Client, names: tuple[str, ...], yes: bool, session_id: str | None, as_json: bool
) -> None:
    """Delete sessions with their queues, logs and scratch folders. A workspace stays."""
    # All are looked up first, so that nothing is deleted if one is mistyped.
    found = [
        await (lookup.find_session(client, name) if name else own_sessions.last_used(client))
        for name in [*map(options.named_session, names or [session_id])]
    ]
    ids = tuple(dict.fromkeys(each.agent_session_id for each in found))
    named, its = ", ".join(map(short_id, ids)), "each one's" if ids[1:] else "its"
    options.confirm(f"Delete {named} with {its} queue, log and any scratch folder?", yes)
    results = await _delete(client, ids)
    lines = (
        (f"Deleted {short_id(each.id)}.", each.error and f"{short_id(each.id)}: {each.error}")
        for each in results
    )
    report_each(as_json, results, lines)


async def _delete(client: Client, ids: tuple[str, ...]) -> list[Removal]:
    """The refusal of a single session is the command's error, with its own exit code."""
    if len(ids) == 1:
        await client.call(methods.SESSION_DELETE, SessionParams(ids[0]))
        return [Removal(ids[0], ok=True)]
    results = []
    for start in range(0, len(ids), MOST_AT_ONCE):
        some = SessionDeleteMany(ids[start : start + MOST_AT_ONCE])
        results += (await client.call(methods.SESSION_DELETE_MANY, some)).results
    return results
