"""Copies a project for a second check, so that nothing is swapped in the folder itself."""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from anyio.from_thread import check_cancelled

from turnkeeper_harness.changes import files
from turnkeeper_harness.checks.protection import Originals, levels_up
from turnkeeper_protocol.limits import MIB

# What the first check left here may stand in for a file that the second should read.
CACHES = frozenset(("__pycache__", ".pytest_cache", ".rspec_status", ".phpunit.result.cache"))

_DEPENDENCIES = ("node_modules", "site-packages", ".tox", ".nox", ".pixi", ".yarn", "Pods")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MOST_FILES, _MOST_BYTES = 20_000, 512 * MIB
_LARGEST_FILE = 64 * MIB


def holds_dependencies(directory: Path) -> bool:
    return directory.name in _DEPENDENCIES or any(
        os.path.lexists(directory / each) for each in _ENVIRONMENT_MARKS
    )


def top_of(folder: Path, own: Collection[Path]) -> Path:
    """The top of the folder's repository, or the folder itself if it is in none."""
    # A repository around Turnkeeper's own folders is no part of a project inside them.
    above = takewhile(lambda each: each not in own, (folder, *folder.parents))
    return next((each for each in above if os.path.lexists(each / ".git")), folder)


class ProjectCopy:
    """A copy of a folder's repository, or of the folder alone if it is in none. All of it blocks.

    Dependencies, git's objects, very large directories and whatever lies outside the folder are
    shared and not copied. With `mounted`, the copy is to be mounted over the project, and they
    are listed in `mounts`. Otherwise it has links to them.
    """

    def __init__(
        self,
        folder: Path,
        originals: Originals,
        place: Path,
        left_out: Collection[Path],
        *,
        mounted: bool,
    ) -> None:
        self._source = folder
        self._originals = originals
        # Every original must fall inside the copy, wherever an agent has put or removed a `.git`.
        levels = max(map(levels_up, originals), default=0)
        self.top = top_of((folder, *folder.parents)[levels], left_out)
        self.copy = place / (self.top.name or "root")
        self.folder = self.copy / folder.relative_to(self.top)
        self.shared: list[Path] = []
        self._directories: set[Path] = set()
        self._mounted = mounted
        self._left_out = {*left_out}
        self._never_shared = {folder, *folder.parents}

    @property
    def mounts(self) -> tuple[tuple[Path, Path], ...]:
        return (self.copy, self.top), *((each, each) for each in self.shared)

    def make(self) -> None:
        originals = self._originals
        self._left_out |= {*map(self._in_project, originals)}
        self._never_shared |= {parent for each in self._left_out for parent in each.parents}
        # A file or a link may have taken the place of an original's directory.
        needed = {
            parent for path, was in originals.items() if was for parent in files.parents(path)
        }
        self._directories = {*map(self._in_project, needed)}
        with files.closing(os.open(self.top, files.AS_DIRECTORY)) as descriptor:
            self._copy_directory(descriptor, self.top, self.copy)
        for path, original in originals.items():
            if original:
                directory, _, name = path.rpartition("/")
                with files.closing(files.open_directory(self.folder, directory, create=True)) as at:
                    files.create_in(at, name, original)

    def _in_project(self, path: str) -> Path:
        return Path(os.path.normpath(self._source / path))

    def _copy_directory(self, descriptor: int, source: Path, target: Path) -> None:
        check_cancelled()
        target.mkdir()
        for name in files.names_in(descriptor):
            if name not in CACHES and source / name not in self._left_out:
                with files.unless_missing(), suppress(PermissionError):
                    self._copy_entry(descriptor, source / name, target / name)

    def _copy_entry(self, directory: int, source: Path, target: Path) -> None:
        status = os.lstat(source.name, dir_fd=directory)
        if stat.S_ISDIR(status.st_mode):
            self._copy_or_share(directory, source, target)
        elif source in self._directories:
            return
        elif stat.S_ISLNK(status.st_mode):
            target.symlink_to(self._link_target(source, os.readlink(source.name, dir_fd=directory)))
        elif not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_FILE:
            self._share(source, target)
        else:
            descriptor = os.open(source.name, files.AS_FILE, dir_fd=directory)
            with os.fdopen(descriptor, "rb") as reading, target.open("xb") as writing:
                shutil.copyfileobj(reading, writing)
            target.chmod(stat.S_IMODE(status.st_mode))
            # So that a build does again only what depends on a restored file.
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _copy_or_share(self, directory: int, source: Path, target: Path) -> None:
        if source not in self._never_shared and source.name != ".git":
            in_git = ".git" in source.relative_to(self.top).parts
            outside = not (in_git or source.is_relative_to(self._source))
            if outside or holds_dependencies(source) or (in_git and source.name == "objects"):
                self._share(source, target)
                return
            if _is_very_large(source):
                # A shared build cache would be left holding what was built from the old tests.
                if not (source / "CACHEDIR.TAG").exists():
                    self._share(source, target)
                return
        with files.closing(os.open(source.name, files.AS_DIRECTORY, dir_fd=directory)) as inner:
            self._copy_directory(inner, source, target)

    def _share(self, source: Path, target: Path) -> None:
        self.shared.append(source)
        if not self._mounted:
            target.symlink_to(source)

    def _link_target(self, link: Path, target: str) -> str | Path:
        """Where the copy has another path, a link must still lead to the same part of things."""
        leads_to = Path(os.path.normpath(link.parent / target))
        if self._mounted:
            return target
        if not leads_to.is_relative_to(self.top):
            return leads_to
        return self.copy / leads_to.relative_to(self.top) if target.startswith("/") else target


def _is_very_large(directory: Path) -> bool:
    count = size = 0
    for parent, _, names in os.walk(directory):
        count += len(names)
        for name in names:
            with suppress(OSError):
                size += os.lstat(f"{parent}/{name}").st_size
        if count > _MOST_FILES or size > _MOST_BYTES:
            return True
    return False
