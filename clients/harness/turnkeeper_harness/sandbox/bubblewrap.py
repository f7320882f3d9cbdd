"""Confinement by bubblewrap: the same files under new mounts, and no other process in sight."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from turnkeeper_harness.generated_files import file_with
from turnkeeper_harness.sandbox import landlock_exec
from turnkeeper_harness.sandbox.layers import Layers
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
    replaces_files = takes_layers = True
    lists_files = False

    def __init__(self, program: str) -> None:
        self._program = program

    def prefix(self, view: FileSystemView, scratch: Path) -> list[str]:
        mounts = _basic_mounts(view) if view.layers is None else _layered_mounts(view.layers)
        # The keeper is process 1, so that whatever kills it ends the whole tree.
        words: list[str | Path] = [self._program, "--unshare-pid", "--as-pid-1", *mounts]
        replaced = dict(view.replaced)
        if os.geteuid() == 0:
            words += ["--cap-drop", "ALL"]
            words += [word for name in CAPABILITIES_KEPT for word in ("--cap-add", name)]
        else:
            # ssh refuses an included file that seems to be nobody's, so it gets copies of ours.
            replaced |= {each: each.read_bytes() for each in _included_by_ssh()}
        for path, text in replaced.items():
            if view.layers and view.layers.access_at(path.resolve()) == "hidden":
                continue
            words += ["--ro-bind", file_with(text, scratch), path.resolve()]
        words += ["--chdir", view.folder, "--"]
        if view.layers is not None:
            words += [sys.executable, "-IS", landlock_exec.__file__, "null"]
        return [*map(str, words)]


def _basic_mounts(view: FileSystemView) -> Iterator[str | Path]:
    yield from ("--dev-bind", "/", "/")
    # A mount point can't be renamed, which would uncover a secret for the next agent. The
    # deepest go first, so that the last covers the rest and no new boundary is in the way.
    for folder in sorted(view.above_hidden - {Path("/")}, reverse=True):
        yield from ("--dev-bind", folder, folder)
    yield from ("--proc", "/proc")
    for path in view.hidden:
        yield from _hiding(path)
    for path in view.shown:
        yield from ("--bind", path, path)
    for path in filter(Path.is_dir, view.hidden):
        yield from ("--remount-ro", path)
    for source, path in view.mounts:
        yield from ("--dev-bind", source, path)


def _layered_mounts(layers: Layers) -> Iterator[str | Path]:
    yield from ("--unshare-ipc", "--ro-bind", "/", "/")
    # The layers cover these mounts, which still keep their folders from being renamed.
    for folder in filter(Path.is_dir, layers.pinned()):
        yield from ("--ro-bind", folder, folder)
    yield from ("--dev", "/dev", "--proc", "/proc")
    for path, (access, source) in (ordered := layers.in_order()):
        if access == "hidden":
            yield from _hiding(path)
        elif access == "temporary":
            yield from ("--tmpfs", path)
        else:
            yield from ("--bind" if access == "write" else "--ro-bind", source or path, path)
    for path, layer in ordered:
        if layer.access == "hidden" and path.is_dir():
            yield from ("--remount-ro", path)


def _hiding(path: Path) -> tuple[str | Path, ...]:
    return ("--tmpfs", path) if path.is_dir() else ("--ro-bind", os.devnull, path)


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
