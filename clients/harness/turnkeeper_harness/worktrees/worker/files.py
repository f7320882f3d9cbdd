"""Plain operations on files. A link is never followed at the end of a path."""

import atexit
import os
import shutil
import stat
import tempfile
from functools import cache
from pathlib import Path


def temporary_folder() -> str:
    """A new one, which goes when the worker ends."""
    return tempfile.mkdtemp(dir=_temporary_root())


def make_folder(path: str) -> None:
    Path(path).mkdir(parents=True, exist_ok=True)


def copy(source: str, destination: str) -> None:
    """With its times, by which git judges whether an index can be trusted."""
    shutil.copy2(source, destination, follow_symlinks=False)


def copy_missing(source: str, destination: str, paths: list[str]) -> list[str]:
    """Copy those of the paths that replace nothing and lead through no link, and return them."""
    copied = []
    for path in paths:
        new = Path(destination, path)
        folders = (Path(destination, each) for each in Path(path).parents)
        if os.path.lexists(new) or any(each.is_symlink() or each.is_file() for each in folders):
            continue
        make_folder(str(new.parent))
        copy(f"{source}/{path}", str(new))
        copied.append(path)
    return copied


def move(source: str, destination: str) -> None:
    make_folder(str(Path(destination).parent))
    Path(source).replace(destination)


def remove(*paths: str) -> None:
    """Files or whole folders, if they are there."""
    for path in map(Path, paths):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            continue
        try:
            shutil.rmtree(path)
        except PermissionError:
            # Some tools, such as Go, make their folders read-only.
            _make_writable(path)
            shutil.rmtree(path)


def remove_at_once(folder: str) -> None:
    """If this is cut off, the folder is whole or gone, and a second call removes what is left."""
    path = Path(folder)
    hidden = path.with_name(f".{path.name}.removed")
    remove(str(hidden))
    if lstat(path):
        path.rename(hidden)
        remove(str(hidden))


def larger_than(size: int, folder: str, paths: list[str]) -> list[str]:
    found = ((path, lstat(Path(folder, path))) for path in paths)
    return [path for path, status in found if status and status.st_size > size]


def lstat(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _make_writable(folder: Path) -> None:
    folder.chmod(stat.S_IRWXU)
    for each in folder.iterdir():
        if each.is_dir() and not each.is_symlink():
            _make_writable(each)


@cache
def _temporary_root() -> str:
    root = tempfile.mkdtemp(prefix="turnkeeper-git-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root
