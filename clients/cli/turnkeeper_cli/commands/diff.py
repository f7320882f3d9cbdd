"""`turnkeeper diff` shows what a session or one of its turns changed."""

import sys
from collections.abc import Callable

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.connection.turns import Turns
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.change_wording import caveats_of, listed
from turnkeeper_cli.output.patch import print_patch, print_stat
from turnkeeper_client import Client, Session


def diff_options(command: Callable[..., None]) -> Callable[..., None]:
    stat = click.option("--stat", is_flag=True, help="List the files, with their counts of lines.")
    path = click.option("--path", help="Only this file or folder, from the session's folder.")
    return options.turn_argument(stat(path(command)))


@click.command("diff")
@diff_options
@options.in_session
async def command(
    _: Client, session: Session, turn: str | None, stat: bool, path: str | None, as_json: bool
) -> None:
    """Show what the session has changed in all, or in one TURN.

    TURN is a number or the start of an id, as `turnkeeper turns` lists them, or `last` for the
    last turn that changed something. In a pipe, the output is a patch for `git apply`.
    """
    await show_diff(session, turn, stat, path, as_json)


async def show_diff(
    session: Session, turn: str | None, stat: bool, path: str | None, as_json: bool
) -> None:
    if path and path.startswith("/"):
        raise click.UsageError("--path starts from the session's folder, so it can't be absolute")
    history = await Turns.of(session)
    chosen = None if turn is None else history.named(turn)
    diff = await session.diff(chosen.action_id if chosen else None, path)
    if as_json:
        terminal.say_json(diff)
    elif stat:
        print_stat(diff)
    else:
        print_patch(diff.patch)
    if not diff.files:
        within = f"turn {turn} of " if chosen else ""
        terminal.note(
            f"No changes{f' to {path}' if path else ''} in {within}session {short_id(session.id)}."
        )
    for line in caveats_of(each.changes for each in ([chosen] if chosen else history.turns)):
        terminal.note(*line)
    for note in history.split_notes(chosen, "diff") if chosen else ():
        terminal.note(note, "yellow")
    is_for_a_program = not (as_json or stat or sys.stdout.isatty())
    binary = [each.path for each in diff.files if each.additions is None]
    if binary and is_for_a_program:
        terminal.note(f"The patch lacks the bytes of {listed(binary, len(binary))}.", "yellow")
    if diff.escaped and is_for_a_program:
        why = "the patch has text that isn't UTF-8, and applying it would change that text"
        raise Failure(why, "Leave such files out with --path.")
    if diff.truncated:
        cut = Failure("the diff is truncated", "See a part of it with --path.")
        # Or a script would apply half of the work.
        if is_for_a_program:
            raise cut
        terminal.note(f"The diff is truncated. {cut.advice}", "yellow")
