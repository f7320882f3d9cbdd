"""`turnkeeper turns` lists a session's turns with what each changed."""

import asyncio

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.connection.turns import Turns
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.change_wording import changes_in_brief, prompt_in_brief
from turnkeeper_client import Client, Session


@click.command("turns")
@click.option("-n", "--limit", default=20, show_default=True, type=click.IntRange(1))
@options.in_session
async def command(_: Client, session: Session, limit: int, as_json: bool) -> None:
    """List the latest turns, with their numbers and what each changed."""
    history = await Turns.of(session)
    # A list of actions leaves out their prompts.
    turns = await asyncio.gather(*(session.action(t.action_id) for t in history.turns[-limit:]))
    ids = [each.action_id for each in (*history.turns, *history.undos)]
    rows = [
        [
            str(history.number_of(turn.action_id)),
            short_id(turn.action_id, ids),
            "undone" if turn.undone_by else "usage limit" if turn.continued_by else turn.state,
            changes_in_brief(turn.changes) if turn.changes else "unknown",
            prompt_in_brief(turn) + " (continued)" * bool(turn.continues),
        ]
        for turn in turns
    ]
    if as_json:
        terminal.say_json(turns)
    elif rows:
        terminal.say_table(["TURN", "ID", "STATE", "CHANGES", "PROMPT"], rows)
    else:
        terminal.note(f"No turn of session {short_id(session.id)} has ended with a checkpoint.")
