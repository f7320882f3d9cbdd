"""What a confined process sees of the file system, whichever backend confines it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from turnkeeper_harness.sandbox.layers import Layers

CAPABILITIES_KEPT = {
    "CAP_CHOWN": 0,
    "CAP_DAC_OVERRIDE": 1,
    "CAP_FOWNER": 3,
    "CAP_FSETID": 4,
    "CAP_KILL": 5,
    "CAP_SETGID": 6,
    "CAP_SETUID": 7,
    "CAP_NET_BIND_SERVICE": 10,
    "CAP_SYS_CHROOT": 18,
    # Codex's own sandbox needs it to map root into a user namespace.
    "CAP_SETFCAP": 31,
}
"""What root needs for ordinary work. With more it could unmount, or read other processes."""


@dataclass(frozen=True)
class FileSystemView:
    """The files that a sandbox shows and hides.

    It shows everything but `hidden`, whose paths exist and have no links in them.
    """

    folder: Path
    hidden: tuple[Path, ...]
    # Inside what is hidden, and needed for the work.
    shown: tuple[Path, ...] = ()
    # What the agent will want to make, such as its settings. A name ending in .json is a file.
    wanted: tuple[Path, ...] = ()
    # Files to be read with another text, where the backend allows it.
    replaced: Mapping[Path, bytes] = field(default_factory=dict)
    # Each is a source, and the path at which it is seen. Nothing that is hidden may be in one.
    mounts: tuple[tuple[Path, Path], ...] = ()
    # At the `workspace` level. They take the place of `hidden`, `shown` and `mounts`.
    layers: Layers | None = None

    @property
    def above_hidden(self) -> set[Path]:
        return {parent for each in self.hidden for parent in each.parents}


class SandboxBackend(Protocol):
    """One way to confine a process: bubblewrap, Landlock or Seatbelt."""

    name: str
    # What is different inside, for `doctor`.
    caveats: tuple[str, ...]
    replaces_files: bool
    # It allows the files that stand above `hidden` as it starts, and none that come later.
    lists_files: bool
    # It can give the `workspace` level.
    takes_layers: bool

    def prefix(self, view: FileSystemView, scratch: Path) -> list[str]:
        """The words that go before a command. This may block."""
