"""`turnkeeper backup` writes the database to a file."""

from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.hosting import copying
from turnkeeper_cli.inputs import options


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.data_option
@options.database_option
def command(file: Path, data: Path | None, database: str | None) -> None:
    """Write the whole database to a new FILE, as of one moment. Servers may keep running."""
    with copying.installation(data or discovery.local_data_folder(), database) as folder:
        work = copying.copy(folder.database, file)
    terminal.say(f"Wrote {file}, with {work}.")
