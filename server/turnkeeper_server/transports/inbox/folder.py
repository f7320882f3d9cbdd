"""The inbox on disk. Everything here blocks, so it runs on a thread."""

import fcntl
import os
import re
import signal
import stat
import sys
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from turnkeeper_protocol.inbox import Rejection
from turnkeeper_protocol.task_files.reader import FILE_BYTES, SUFFIXES
from turnkeeper_protocol.wire import timestamp

_REASON = ".reason"
_ACCEPTED, _REJECTED, _DISMISSED = "accepted", "rejected", "dismissed"
_OWN_FOLDERS = (_ACCEPTED, _REJECTED, _DISMISSED, "lost+found")
_REJECTIONS_SHOWN = 200
_NAME_BYTES = 255
_TEMPORARY = re.compile(r"^[.~#]|(?:~|\.(?:swp|tmp|part|crdownload))$")


class Mark(NamedTuple):
    """It changes whenever the file does."""

    inode: int
    size: int
    changed_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Mark":
        return cls(status.st_ino, status.st_size, status.st_ctime_ns)


def is_inbox(folder: Path) -> bool:
    """Until a folder has become one, the files in it were put there for some other reason."""
    return (folder / _ACCEPTED).is_dir() or (folder / _REJECTED).is_dir()


def make_inbox(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _ACCEPTED).mkdir(mode=0o700, exist_ok=True)


def why_no_inbox(folder: Path) -> str | None:
    """What would stop `make_inbox`, found without making anything."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        return f"{nearest} is not a folder"
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        return f"the server isn't allowed to write to {nearest}"
    if any(len(os.fsencode(each)) > _NAME_BYTES for each in folder.parts):
        return f"a name in it is over {_NAME_BYTES} bytes"
    return None


def look(folder: Path) -> tuple[dict[Path, Mark], dict[Path, str]]:
    """The task files, and why each other is left. Hidden files and editors' own are neither."""
    found, left = {}, {}
    for file in sorted(folder.iterdir()) if folder.exists() else ():
        if _TEMPORARY.search(file.name):
            continue
        try:
            status = file.lstat()
        except FileNotFoundError:
            continue
        if stat.S_ISDIR(status.st_mode):
            if file.name not in _OWN_FOLDERS:
                left[file] = "it is a folder, and only files directly in the inbox are taken"
        elif not stat.S_ISREG(status.st_mode):
            left[file] = "it is a link, or no ordinary file"
        elif file.suffix.lower() in SUFFIXES:
            found[file] = Mark.of(status)
        else:
            left[file] = f"its name doesn't end in one of {', '.join(SUFFIXES)}"
    return found, left


def shown_name(file: Path) -> str:
    return os.fsencode(file.name).decode(errors="replace")


def read_if_steady(file: Path, mark: Mark) -> bytes | None:
    """None if it has changed, or someone still has it open for writing."""
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
        if Mark.of(os.fstat(opened.fileno())) != mark or _is_open_for_writing(opened.fileno()):
            return None
        data = opened.read(FILE_BYTES + 1)
        return data if Mark.of(os.fstat(opened.fileno())) == mark else None


def _is_open_for_writing(descriptor: int) -> bool:
    """Linux refuses a read lease on such a file. Elsewhere only time can tell."""
    if sys.platform != "linux":
        return False
    try:
        # A writer that came during the lease would send SIGIO, which kills. SIGURG is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def put_away(file: Path, mark: Mark, reason: str | None) -> None:
    """Move it to `accepted`, or with a reason to `rejected`. One that has changed stays."""
    if Mark.of(file.lstat()) == mark:
        _move(file, file.parent / (_ACCEPTED if reason is None else _REJECTED), reason)


def dismiss(folder: Path, name: str, left: Mapping[Path, str]) -> None:
    """Move a rejected file, or one that was left, to `dismissed` with its reason."""
    for file, why in left.items():
        if shown_name(file) == name and os.path.lexists(file):
            _move(file, folder / _DISMISSED, why)
    for reason in _reasons(folder):
        if shown_name(reason.with_suffix("")) == name:
            _move(reason.with_suffix(""), folder / _DISMISSED, _text_of(reason))
            reason.unlink()


def _move(file: Path, shelf: Path, reason: str | None) -> None:
    shelf.mkdir(mode=0o700, exist_ok=True)
    # Short enough that a number and the reason's suffix fit the longest name.
    stem = os.fsdecode(os.fsencode(file.stem)[:220].decode(errors="ignore"))
    names = (f"{stem}{number}{file.suffix}" for number in chain([""], (f".{n}" for n in count(2))))
    free = (
        n for n in names if not any(os.path.lexists(shelf / (n + end)) for end in ("", _REASON))
    )
    target = shelf / next(free)
    if reason is not None:
        Path(f"{target}{_REASON}").write_text(reason + "\n", "utf-8", "replace")
    file.rename(target)


def rejections(folder: Path, *, unmended: bool = False) -> list[Rejection]:
    """Newest first. A file is mended once another of its name has been accepted."""
    reasons = (each for each in _reasons(folder) if not (unmended and _is_mended(each)))
    dated = sorted(((each.stat().st_mtime_ns, each) for each in reasons), reverse=True)
    return [
        Rejection(
            shown_name(reason.with_suffix("")),
            _text_of(reason),
            timestamp(modified_ns // 1_000_000),
        )
        for modified_ns, reason in dated[:_REJECTIONS_SHOWN]
    ]


def _reasons(folder: Path) -> list[Path]:
    """Taking a file out of `rejected` takes it off this list."""
    found = (folder / _REJECTED).glob(f"*{_REASON}")
    return [each for each in found if each.with_suffix("").exists()]


def _is_mended(reason: Path) -> bool:
    name = re.sub(r"\.\d+(\.\w+)$", r"\1", reason.stem)  # Without the number that `_move` adds.
    accepted = (reason.parents[1] / _ACCEPTED / each for each in (reason.stem, name))
    return any(
        each.exists() and each.stat().st_ctime_ns > reason.stat().st_mtime_ns for each in accepted
    )


def _text_of(reason: Path) -> str:
    return reason.read_text("utf-8", "replace")[:4000].strip()
