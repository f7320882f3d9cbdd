"""`turnkeeper queue edit`, which holds the entry for as long as an editor is open."""

import sys
from functools import partial

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import connecting
from turnkeeper_cli.connection.lookup import find_entry, short_id
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.inputs import editing, options
from turnkeeper_client import Client, Session
from turnkeeper_protocol.queue import Revision


@click.command()
@click.argument("entry")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@partial(options.in_session, stays=True)
async def edit(
    client: Client, session: Session, entry: str, words: tuple[str, ...], as_json: bool
) -> None:
    """Replace a waiting prompt with TEXT or stdin, or open it in $EDITOR.

    While the editor is open, the prompt isn't sent.
    """
    async with client.within_outage(connecting.patience()):
        action_id = await find_entry(client, session, entry)
    if words or not sys.stdin.isatty():
        result = await _save(client, session, action_id, options.text_from(words))
    elif edited := await _edit_by_hand(client, session, action_id):
        result = edited
    else:
        terminal.note("Not saved, so not changed.")
        return
    terminal.report(as_json, result, f"Edited {short_id(action_id)}.")


async def _edit_by_hand(client: Client, session: Session, action_id: str) -> Revision | None:
    async with session.hold(action_id):
        entries = {each.action_id: each for each in (await session.snapshot()).entries}
        if not (old := entries.get(action_id)) or old.prompt is None:
            raise Failure(f"{short_id(action_id)} is not a waiting prompt")
        prompt = old.prompt
        text = await editing.while_connected(lambda: click.edit(prompt, extension=".md"))
        if text is None:
            return None
        try:
            return await _save(client, session, action_id, text.removesuffix("\n"), old.version)
        except BaseException:
            terminal.note(f"Here is what you wrote:\n\n{text}", None)
            raise


async def _save(
    client: Client, session: Session, action_id: str, text: str, version: int | None = None
) -> Revision:
    async with client.within_outage(connecting.patience()):
        return await session.edit(action_id, text, version)
