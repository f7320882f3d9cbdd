"""Copies a project for a second check, so that nothing is swapped in the folder itself."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from anyio.from_thread import check_cancelled

from turnkeeper_harness.changes import files
from turnkeeper_harness.checks.protection import Originals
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


class ProjectCopy:
    """A copy of a folder's repository, or of the folder alone if it is in none. All of it blocks.

    Dependencies, git's objects, very large directories and whatever lies outside the folder are
    shared and not copied. With `mounted`, the copy is to be mounted over the project, and they
    are listed in `mounts`. Otherwise it has links to them.
    """

    def __init__(
        self, folder: Path, place: Path, left_out: Collection[Path], *, mounted: bool
    ) -> None:
        self._source = folder
        # A repository around Turnkeeper's own folders is no part of a project inside them.
        above = takewhile(lambda each: each not in left_out, (folder, *folder.parents))
        tops = (each for each in above if os.path.lexists(each / ".git"))
        self.top = next(tops, folder)
        self.copy = place / (self.top.name or "root")
        self.folder = self.copy / folder.relative_to(self.top)
        self._shared: list[Path] = []
        self._directories: set[Path] = set()
        self._mounted = mounted
        self._left_out = {*left_out}
        self._never_shared = {folder, *folder.parents}

    @property
    def mounts(self) -> tuple[tuple[Path, Path], ...]:
        return (self.copy, self.top), *((each, each) for each in self._shared)

    def make(self, originals: Originals) -> None:
        self._left_out |= {self._source / each for each in originals}
        self._never_shared |= {parent for each in self._left_out for parent in each.parents}
        # A file or a link may have taken the place of an original's directory.
        needed = {
            parent for path, was in originals.items() if was for parent in files.parents(path)
        }
        self._directories = {self._source / each for each in needed}
        with files.closing(os.open(self.top, files.AS_DIRECTORY)) as descriptor:
            self._copy_directory(descriptor, self.top, self.copy)
        for path, original in originals.items():
            if original:
                directory, _, name = path.rpartition("/")
                with files.closing(files.open_directory(self.folder, directory, create=True)) as at:
                    files.create_in(at, name, original)

    def editable_sources(self) -> Iterator[Path]:
        """Where the copy has what Python's editable installs would import from the project."""
        active = (os.environ.get(each) for each in ("VIRTUAL_ENV", "CONDA_PREFIX"))
        mention = re.compile(
            rf"^{re.escape(str(self.top))}(/.*)?$|'{re.escape(str(self.top))}(/.*?)'", re.M
        )
        for environment in (*self._shared, *map(Path, filter(None, active))):
            for pattern in ("*.pth", "__editable__*.py"):
                for file in filter(
                    Path.is_file, environment.glob(f"lib/*/site-packages/{pattern}")
                ):
                    for line, package in mention.findall(file.read_text(errors="replace")):
                        # Setuptools names each package, and the others its directory.
                        yield (
                            Path(f"{self.copy}{package}").parent
                            if package
                            else Path(f"{self.copy}{line}")
                        )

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
        self._shared.append(source)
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
