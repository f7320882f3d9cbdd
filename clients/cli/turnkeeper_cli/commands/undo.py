"""`turnkeeper undo` takes back a turn's changes."""

from functools import partial

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import own_sessions
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.connection.turns import Turns
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.change_wording import prompt_in_brief, summary_of
from turnkeeper_cli.output.long_calls import explained
from turnkeeper_client import Client, Session
from turnkeeper_protocol.actions import ActionInfo

in_session_meant = partial(options.in_session, stays=True, by_default=own_sessions.to_undo_in)

_WAY_OUT = "No file was changed. Undo the later turns first, or take out the edits in the way."


@click.command("undo")
@options.turn_argument
@in_session_meant
async def command(_: Client, session: Session, turn: str | None, as_json: bool) -> None:
    """Take back what one turn changed, and keep all other edits.

    TURN is a number or the start of an id, as `turnkeeper turns` lists them. By default it is the
    last turn that changed something and isn't undone, so repeating the command steps back.
    """
    history = await Turns.of(session)
    await take_back(session, history, history.to_undo(turn), as_json)


async def take_back(session: Session, history: Turns, action: ActionInfo, as_json: bool) -> None:
    """Taking back an undo is a redo."""
    name = short_id(session.id)
    with explained("It", f"turnkeeper turns --session {name}", _WAY_OUT):
        undo = await session.action((await session.undo(action.action_id)).action_id)
    assert undo.undoes, "every undo says what it took back"
    turn = await session.action(undo.undoes.turn_id)
    verb, number = "Redid" if undo.undoes.redo else "Undid", history.number_of(turn.action_id)
    terminal.report(
        as_json, undo, f"{verb} turn {number} of session {name}: {prompt_in_brief(turn)}"
    )
    for line in summary_of(undo.changes):
        terminal.note(*line)
    for skipped in turn.changes.skipped if turn.changes else ():
        terminal.note(
            f"{terminal.literal(skipped.path)} stays as it is: {skipped.reason}", "yellow"
        )
    for note in history.split_notes(turn, "redo" if undo.undoes.redo else "undo"):
        terminal.note(note, "yellow")
