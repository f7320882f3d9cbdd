"""How much a SQLite database can still grow, and the room that it keeps for a full disk."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from turnkeeper_protocol.limits import MIB
from turnkeeper_server.db.sql import Sql, value

WAL_BYTES = 16 * MIB

_IN_USE = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


async def room_to_grow(db: Sql, file: Path) -> int:
    """Pages that were freed count, and so do those that are still only in the WAL."""
    in_use: int = await value(db, _IN_USE)
    return shutil.disk_usage(file).free + file.stat().st_size - in_use


def reserve_wal(file: Path) -> None:
    """Every commit goes to the WAL first, so no other program can then take its room away.

    SQLite reuses the file, and ignores what follows its last frame. On macOS this would gain
    nothing, since even overwriting takes new blocks there.
    """
    if sys.platform == "linux":
        with suppress(OSError), Path(f"{file}-wal").open("r+b") as wal:
            os.posix_fallocate(wal.fileno(), 0, WAL_BYTES)
