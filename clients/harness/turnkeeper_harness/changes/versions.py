"""What a checkpoint knows of one path, and how two checkpoints differ there."""

import hashlib
import stat
from enum import IntEnum
from typing import NamedTuple

from turnkeeper_harness.changes.files import LARGEST_FILE, File
from turnkeeper_protocol.limits import MIB


class Kind(IntEnum):
    KEPT = 0
    IGNORED = 1
    TOO_LARGE = 2
    UNREADABLE = 3
    REPOSITORY = 4
    NEWLY_IGNORED = 5


WHY_NOT_KEPT = {
    Kind.TOO_LARGE: f"it is larger than {LARGEST_FILE // MIB} MiB",
    Kind.UNREADABLE: "it can't be read",
    Kind.REPOSITORY: "a nested repository's own data isn't kept",
    Kind.NEWLY_IGNORED: "git ignores it now",
}


class Version(NamedTuple):
    """A path's state. Where there is nothing at a path, its version is None."""

    kind: Kind
    mode: int = 0
    # Of the content. For what isn't kept, it is anything that changes when the file does.
    digest: bytes = b""

    @classmethod
    def of(cls, file: File) -> "Version":
        if file.data is not None:
            return cls(Kind.KEPT, file.mode, hashlib.sha256(file.data).digest())
        return cls(Kind.KEPT if stat.S_ISDIR(file.mode) else Kind.TOO_LARGE, file.mode)

    @property
    def is_directory(self) -> bool:
        return self.kind == Kind.KEPT and stat.S_ISDIR(self.mode)

    @property
    def has_content(self) -> bool:
        return self.kind == Kind.KEPT and not stat.S_ISDIR(self.mode)

    @property
    def is_ignored(self) -> bool:
        return self.kind in (Kind.IGNORED, Kind.NEWLY_IGNORED)


IGNORED = Version(Kind.IGNORED)


class Edit(NamedTuple):
    before: Version | None
    after: Version | None

    @property
    def is_kept(self) -> bool:
        """Whether both sides are known, so that it can be shown and undone."""
        return all(each is None or each.kind == Kind.KEPT for each in self)

    @property
    def why_skipped(self) -> str | None:
        """None if it is kept, and also if git ignores the path."""
        if self.before and self.before.is_ignored:
            return None
        reasons = (WHY_NOT_KEPT.get(each.kind) for each in reversed(self) if each)
        return next(filter(None, reasons), None)

    def inverse(self) -> "Edit":
        return Edit(self.after, self.before)


Edits = dict[str, Edit]
"""By path from the session's folder."""


def pack(version: Version | None) -> bytes | None:
    """SQL finds the digest at the fourth byte."""
    return version and bytes([version.kind]) + version.mode.to_bytes(2) + version.digest


def unpack(packed: bytes | None) -> Version | None:
    return Version(Kind(packed[0]), int.from_bytes(packed[1:3]), packed[3:]) if packed else None
