"""The stored format's version, and the migrations that lead up to it."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal

from turnkeeper_server.errors import StartupError

_NOT_BACKED_UP = ("nodes", "feed", "feed_head", "search_progress", "search_entries", "folds")


def bundled_migrations() -> list[str]:
    """The script whose name starts with n takes the format from version n - 1 to version n."""
    found = (files(__package__) / "migrations").iterdir()
    scripts = {int(each.name[:4]): each for each in found if each.name.endswith(".sql")}
    return [scripts[number].read_text("utf-8") for number in range(1, len(scripts) + 1)]


def without_parts_for(database: Literal["SQLite", "PostgreSQL"], script: str) -> str:
    """A part starts with a line such as `-- on SQLite`, and goes on to the next such line."""
    return re.sub(rf"-- on {database}\n.*?(?=-- on )", "", script, flags=re.DOTALL)


def data_tables(version: int | None = None) -> list[str]:
    """Those that a backup holds, in the order made, which puts parents before their children."""
    scripts = without_parts_for("SQLite", "\n".join(bundled_migrations()[:version]))
    made, dropped = (
        re.findall(rf"^{verb} TABLE (\w+)", scripts, re.MULTILINE) for verb in ("CREATE", "DROP")
    )
    return [each for each in made if each not in (*dropped, *_NOT_BACKED_UP)]


def still_to_run(name: object, version: int, migrations: Sequence[str]) -> list[tuple[int, str]]:
    """Each script that a database of this version lacks, with the version that it leads to."""
    if version > len(migrations):
        raise StartupError(
            f"{name} is in format {version}, from a newer release. This one reads formats up "
            f"to {len(migrations)}. Upgrade Turnkeeper. The database was not changed."
        )
    return list(enumerate(migrations, start=1))[version:]
