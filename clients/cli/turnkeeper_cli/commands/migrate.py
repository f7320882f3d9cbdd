"""`turnkeeper migrate` moves the data from SQLite to PostgreSQL."""

from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.hosting import copying
from turnkeeper_cli.inputs import options


@click.command("migrate")
@click.option("--to", "target", required=True, metavar="URL", help="An empty PostgreSQL database.")
@options.data_option
@click.option("--database", metavar="URL", help="sqlite:///PATH. By default, the file in DIR.")
def command(target: str, data: Path | None, database: str | None) -> None:
    """Move a stopped SQLite installation to PostgreSQL."""
    from turnkeeper_server.db.database import locate

    with copying.installation(data or discovery.data_folder(), database) as folder:
        if not isinstance(source := folder.database, Path) or isinstance(locate(target), Path):
            raise click.UsageError(
                "It moves from SQLite to PostgreSQL. For more, use backup and restore."
            )
        with folder.claimed():
            work = copying.copy(source, target)
            kept = folder.retire_database()
    terminal.say(f"Moved everything, with {work}. The old database is kept as {kept}.")
    terminal.say("Start with: turnkeeper serve --database URL --harness-name local")
