"""Exchanges files in a checkout by renames alone, so that a full disk can't stop a way back.

The staging folder is on the checkout's file system. It holds the new files under `new/`, the
files that were moved aside under `old/`, and `plan.json`, which says which file is whose.
"""

import errno
import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from turnkeeper_harness.worktrees.worker.files import lstat, remove

Signature = list[int]


class _Plan(TypedDict):
    old: dict[str, Signature]
    new: dict[str, Signature]
    new_folders: list[str]


def signatures(top: str, paths: list[str]) -> dict[str, Signature]:
    """Of those that are files or links. A signature changes with an edit, but not with a rename."""
    found = ((path, _signature(Path(top, path))) for path in paths)
    return {path: signature for path, signature in found if signature}


def in_the_way(top: str, added: list[str], leaving: list[str]) -> list[str]:
    """The files that stand where the added ones or their folders would, and aren't leaving."""
    # Compared by signature, since a file system may give one file several spellings.
    going = {tuple(each) for each in signatures(top, leaving).values()}
    found: set[Path] = set()
    for path in added:
        for part in _way_to(top, path):
            if not _is_folder(part):
                found.add(part)
                break
        else:
            found.update(each for each in Path(top, path).rglob("*") if not _is_folder(each))
    staying = (each for each in found if (it := _signature(each)) and tuple(it) not in going)
    return sorted(str(each.relative_to(top)) for each in staying)


def create_staging(staging: str) -> None:
    remove(staging)
    for name in ("new", "old"):
        Path(staging, name).mkdir(parents=True)
    Path(staging, ".gitignore").write_text("*\n")


def exchange(top: str, staging: str, old: dict[str, Signature], new: list[str]) -> list[str]:
    """Move the old files aside and the new ones in.

    Stop at a file that someone has changed or made meanwhile, and return it.
    """
    folders = {each for path in new for each in [*_way_to(top, path)][:-1]}
    missing = [str(each) for each in sorted(folders) if not _is_folder(each)]
    _write_plan(staging, _Plan(old=old, new=signatures(f"{staging}/new", new), new_folders=missing))
    for number, (path, signature) in enumerate(old.items()):
        aside = Path(staging, "old", str(number))
        with suppress(FileNotFoundError):
            Path(top, path).rename(aside)
        if _signature(aside) != signature:
            return [path]
    for path in new:
        file = Path(top, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        if not _make_room(file):
            return [path]
        Path(staging, "new", path).rename(file)
    return []


def roll_back(top: str, staging: str) -> None:
    """Undo as much of `exchange` as happened. A file that someone has changed since stays."""
    if not (plan := _read_plan(staging)):
        return
    for path, signature in plan["new"].items():
        if _signature(Path(top, path)) == signature:
            Path(top, path).unlink()
    for folder in reversed(plan["new_folders"]):
        with suppress(OSError):
            Path(folder).rmdir()
    for number, path in enumerate(plan["old"]):
        aside, file = Path(staging, "old", str(number)), Path(top, path)
        if os.path.lexists(aside) and not os.path.lexists(file):
            with suppress(FileExistsError, NotADirectoryError):
                file.parent.mkdir(parents=True, exist_ok=True)
                aside.rename(file)
    Path(staging, "plan.json").unlink()


def remove_emptied_folders(top: str, staging: str, keep: str) -> None:
    plan = _read_plan(staging)
    for path in plan["old"].keys() - plan["new"].keys() if plan else ():
        with suppress(OSError):
            for folder in reversed([*_way_to(top, path)][:-1]):
                if folder != Path(keep):
                    folder.rmdir()


def lock_index(git_dir: str, owner: str) -> bool:
    """Take git's own lock. As a link it has its owner's name from the instant that it exists."""
    try:
        Path(git_dir, "index.lock").symlink_to(owner)
    except FileExistsError:
        return False
    return True


def holds_index(git_dir: str, owner: str) -> bool:
    lock = Path(git_dir, "index.lock")
    return lock.is_symlink() and lock.readlink() == Path(owner)


def _way_to(top: str, path: str) -> Iterator[Path]:
    """The folders that lead from the top to a path, and then the path itself."""
    step = Path(top)
    for name in path.split("/"):
        yield (step := step / name)


def _make_room(file: Path) -> bool:
    """Remove empty folders that stand in a file's place, and say whether the place is free."""
    if _is_folder(file):
        try:
            for folder, _, _ in os.walk(file, topdown=False):
                Path(folder).rmdir()
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                raise
    return not os.path.lexists(file)


def _is_folder(path: Path) -> bool:
    return bool((status := lstat(path)) and stat.S_ISDIR(status.st_mode))


def _signature(path: Path) -> Signature | None:
    if not (status := lstat(path)) or stat.S_ISDIR(status.st_mode):
        return None
    return [status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns]


def _write_plan(staging: str, plan: _Plan) -> None:
    with (draft := Path(staging, "plan.draft")).open("w") as file:
        json.dump(plan, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(Path(staging, "plan.json"))


def _read_plan(staging: str) -> _Plan | None:
    file = Path(staging, "plan.json")
    return json.loads(file.read_text()) if file.exists() else None
