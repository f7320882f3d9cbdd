"""Measures a folder, for the server and the harness alike."""

import os
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 512


def folder_size(folder: Path) -> int:
    """The room that its files take on disk. Links aren't followed, and it blocks."""
    total = 0
    for parent, _, names in () if folder.is_symlink() else os.walk(folder):
        for name in names:
            with suppress(OSError):  # An agent may be deleting files meanwhile.
                total += os.lstat(f"{parent}/{name}").st_blocks * _BLOCK_BYTES
    return total
