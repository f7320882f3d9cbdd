"""Confinement by bubblewrap: the same files under new mounts, and no other process in sight."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from turnkeeper_harness.generated_files import file_with
from turnkeeper_harness.sandbox.view import CAPABILITIES_KEPT, FileSystemView

_SSH_FOLDER = Path("/etc/ssh")
_SSH_INCLUDE = re.compile(r"^[ \t]*Include[ \t=]+(.+)$", re.IGNORECASE | re.MULTILINE)


class Bubblewrap:
    name = "bubblewrap"
    caveats: tuple[str, ...] = (
        "sudo and other setuid programs gain no rights",
        "processes outside can't be seen or signalled",
        "other users' files seem to be nobody's, unless the harness runs as root",
    )
    replaces_files = True
    lists_files = False

    def __init__(self, program: str) -> None:
        self._program = program

    def prefix(self, view: FileSystemView, scratch: Path) -> list[str]:
        # The keeper is process 1, so that whatever kills it ends the whole tree.
        words: list[str | Path] = [self._program, "--dev-bind", "/", "/", "--unshare-pid"]
        # A mount point can't be renamed, which would uncover a secret for the next agent. The
        # deepest go first, so that the last covers the rest and no new boundary is in the way.
        for folder in sorted(view.above_hidden - {Path("/")}, reverse=True):
            words += ["--dev-bind", folder, folder]
        words += ["--proc", "/proc", "--as-pid-1"]
        for path in view.hidden:
            words += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]
        for path in view.shown:
            words += ["--bind", path, path]
        for path in filter(Path.is_dir, view.hidden):
            words += ["--remount-ro", path]
        for source, path in view.mounts:
            words += ["--dev-bind", source, path]
        replaced = dict(view.replaced)
        if os.geteuid() == 0:
            words += ["--cap-drop", "ALL"]
            words += [word for name in CAPABILITIES_KEPT for word in ("--cap-add", name)]
        else:
            # ssh refuses an included file that seems to be nobody's, so it gets copies of ours.
            replaced |= {each: each.read_bytes() for each in _included_by_ssh()}
        for path, text in replaced.items():
            words += ["--ro-bind", file_with(text, scratch), path.resolve()]
        return [*map(str, words), "--chdir", str(view.folder), "--"]


def _included_by_ssh() -> Iterator[Path]:
    own = Path.home() / ".ssh"
    unread = [(_SSH_FOLDER / "ssh_config", _SSH_FOLDER), (own / "config", own)]
    seen: set[Path] = set()
    while unread:
        file, base = unread.pop()
        with suppress(OSError, ValueError):
            if (file := file.resolve()) in seen:
                continue
            seen.add(file)
            lines = _SSH_INCLUDE.findall(file.read_text(errors="replace"))
            for pattern in (each for line in lines for each in shlex.split(line, comments=True)):
                found = glob(str(base / os.path.expanduser(pattern)))  # noqa: PTH111, PTH207
                unread += [(Path(each), base) for each in found]
            if file.stat().st_uid != os.geteuid():
                yield file
