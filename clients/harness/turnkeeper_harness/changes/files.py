"""Reads and writes inside a folder without following a link, which could lead to a secret."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from turnkeeper_protocol.limits import MIB

LARGEST_FILE = 16 * MIB
AS_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
AS_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class File(NamedTuple):
    """A file, a link or a directory. A link's `data` is its target."""

    mode: int
    # None for a directory, and for what is too large or too special to be read.
    data: bytes | None = None


def join(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory else name


def parents(path: str) -> Iterator[str]:
    """The directories above a relative path, nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


@contextmanager
def closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def unless_missing() -> Iterator[None]:
    """Skips the rest of a block if its path is gone, or leads through a file or a link."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NOT_THERE:
            raise


def open_directory(root: Path, path: str, *, create: bool = False) -> int:
    descriptor = os.open(root, AS_DIRECTORY)
    for name in filter(None, path.split("/")):
        with closing(descriptor):
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            descriptor = os.open(name, AS_DIRECTORY, dir_fd=descriptor)
    return descriptor


def names_in(directory: int) -> list[str]:
    return os.listdir(directory)


def read(root: Path, path: str) -> File | None:
    directory, _, name = path.rpartition("/")
    with unless_missing(), closing(open_directory(root, directory)) as descriptor:
        return read_in(descriptor, name)
    return None


def read_in(directory: int, name: str) -> File:
    status = os.lstat(name, dir_fd=directory)
    if stat.S_ISLNK(status.st_mode):
        return File(stat.S_IFLNK, os.fsencode(os.readlink(name, dir_fd=directory)))
    if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
        return File(status.st_mode)
    with os.fdopen(os.open(name, AS_FILE, dir_fd=directory), "rb", buffering=0) as file:
        return File(status.st_mode, file.readall())


def create_in(directory: int, name: str, file: File, *, durable: bool = False) -> None:
    """Make a file or a link where there is none."""
    assert file.data is not None
    if stat.S_ISLNK(file.mode):
        os.symlink(file.data, name, dir_fd=directory)
        return
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=directory)
    with os.fdopen(descriptor, "wb") as stream:
        stream.write(file.data)
        stream.flush()
        os.fchmod(descriptor, stat.S_IMODE(file.mode))
        if durable:
            os.fsync(descriptor)
