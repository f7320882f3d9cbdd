"""The stored format's version, and the migrations that lead up to it."""

from collections.abc import Sequence
from importlib.resources import files

from turnkeeper_server.errors import StartupError


def bundled_migrations() -> list[str]:
    """Script number n takes the format from version n - 1 to version n."""
    scripts = sorted((files(__package__) / "migrations").iterdir(), key=lambda each: each.name)
    return [script.read_text("utf-8") for script in scripts]


def still_to_run(name: object, version: int, migrations: Sequence[str]) -> list[tuple[int, str]]:
    """Each script that a database of this version lacks, with the version that it leads to."""
    if version > len(migrations):
        raise StartupError(
            f"{name} is in format {version}, from a newer release. This one reads formats up "
            f"to {len(migrations)}. Upgrade Turnkeeper. The database was not changed."
        )
    return list(enumerate(migrations, start=1))[version:]
