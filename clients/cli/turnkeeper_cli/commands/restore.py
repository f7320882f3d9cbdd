"""`turnkeeper restore` brings a backup back."""

import asyncio
from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.hosting import copying
from turnkeeper_cli.inputs import options
from turnkeeper_protocol.wording import counted

_HOW_TO_GO_ON = """\
Start the server, see what has happened since the backup, and then:
  turnkeeper digest                  lists the paused queues
  turnkeeper queue resume -s ID      goes on with one. `queue remove` drops what has run.
  turnkeeper task list               shows the paused tasks
  turnkeeper task resume KEY         arms one again
  turnkeeper token reinstate NAME    makes that name's old tokens work. --all does everyone's."""


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--pause/--resume",
    default=True,
    help="Pause all unfinished work and suspend all tokens (the default), or hold nothing back.",
)
@options.data_option
@options.database_option
def command(file: Path, pause: bool, data: Path | None, database: str | None) -> None:
    """Fill an empty database from a backup, wholly or not at all."""
    from turnkeeper_server.app.server import restore

    with (
        copying.installation(data or discovery.data_folder(), database) as folder,
        folder.claimed(),
    ):
        work, held = asyncio.run(restore(file, folder, hold=pause))
    terminal.say(f"Restored {file}, with {copying.in_words(work)}.")
    if held:
        paused = f"{counted(held.queues, 'queue')} and {counted(held.tasks, 'task')}"
        terminal.say(f"Paused {paused}, which may have run since, and suspended every token.")
        terminal.say(f"A new admin token is in {folder.admin_token_file}.\n\n{_HOW_TO_GO_ON}")
    else:
        warning = "What ran after the backup will run again, and tokens revoked since work again."
        terminal.note(warning, "yellow")
