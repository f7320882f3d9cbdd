"""How much a SQLite database can still grow, and the room that it keeps for a full disk."""

import os
import sys
from contextlib import suppress

WAL_BYTES = 16 * 2**20
BYTES_IN_USE = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)

_RESERVE_BYTES = 4 * 2**20


def spare_bytes(file: str, in_use: int) -> int:
    """Beyond the reserve. Pages that were freed count, and so do those still only in the WAL."""
    disk = os.statvfs(file)
    return disk.f_bavail * disk.f_frsize + os.stat(file).st_size - in_use - _RESERVE_BYTES


def reserve_wal(file: str) -> None:
    """Every commit goes to the WAL first, so no other program can then take its room away.

    SQLite reuses the file, and ignores what follows its last frame. On macOS this would gain
    nothing, since even overwriting takes new blocks there.
    """
    if sys.platform == "linux":
        with suppress(OSError), open(f"{file}-wal", "r+b") as wal:
            os.posix_fallocate(wal.fileno(), 0, WAL_BYTES)
