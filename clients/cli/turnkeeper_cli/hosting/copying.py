"""What `backup`, `restore` and `migrate` share. They work on the database, with no token."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeeper_cli.failures import Failure
from turnkeeper_protocol.wording import counted

if TYPE_CHECKING:
    from turnkeeper_server.app.data_folder import DataFolder
    from turnkeeper_server.features.operations.workload import Workload


@contextmanager
def installation(data: Path, database: str | None) -> Iterator["DataFolder"]:
    from turnkeeper_server.app.data_folder import DataFolder
    from turnkeeper_server.errors import StartupError

    # So that a service manager's stop clears the unfinished copy away, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield DataFolder(data.expanduser().resolve(), database)
    except StartupError as error:
        raise Failure(str(error)) from None


def copy(source: Path | str, target: Path | str) -> str:
    """Return the unfinished work in words."""
    from turnkeeper_server.features.operations import transfer

    return in_words(asyncio.run(transfer.copy(source, target)))


def in_words(work: "Workload") -> str:
    waiting, due = counted(work.queued, "prompt"), counted(work.due_tasks, "task")
    return f"{waiting} waiting, {work.running} running and {due} due"
