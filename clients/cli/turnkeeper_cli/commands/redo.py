"""`turnkeeper redo` brings back what an undo took away."""

import click

from turnkeeper_cli.commands.undo import in_session_meant, take_back
from turnkeeper_cli.connection.turns import Turns
from turnkeeper_cli.inputs import options
from turnkeeper_client import Client, Session


@click.command("redo")
@options.turn_argument
@in_session_meant
async def command(_: Client, session: Session, turn: str | None, as_json: bool) -> None:
    """Bring back a turn that was undone, by default the one undone last."""
    history = await Turns.of(session)
    await take_back(session, history, history.to_redo(turn), as_json)
