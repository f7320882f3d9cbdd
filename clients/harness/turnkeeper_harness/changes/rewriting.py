"""Changes a folder's files for an undo. Each file is at all times wholly old or wholly new."""

import hashlib
import os
import stat
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from turnkeeper_harness.changes import files
from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.merging import Conflict, Merger
from turnkeeper_harness.changes.versions import Edit, Edits, Kind, Version

_NEW_DIRECTORY = Version(Kind.KEPT, stat.S_IFDIR | 0o755)


class Rewriter:
    """Plans from what is on disk and not from a checkpoint, so it also sees ignored files."""

    def __init__(self, db: Connection, merger: Merger, folder: Path, undo_id: str) -> None:
        self._db = db
        self._merger = merger
        self._folder = folder
        self._draft = f".turnkeeper-{hashlib.sha256(undo_id.encode()).hexdigest()[:16]}"

    def plan(self, wanted: Edits) -> tuple[Edits, list[str]]:
        """The steps that make these edits to the folder as it is, and the paths that conflict."""
        steps, conflicts = {}, []
        for path, edit in wanted.items():
            now = self._now(path, keep=True)
            try:
                steps[path] = Edit(now, self._merger.apply(edit, now))
            except Conflict:
                if not (now and now.is_directory and _is_directory(edit.before) and not edit.after):
                    conflicts.append(path)
        steps = {path: step for path, step in steps.items() if step.before != step.after}
        conflicts += self._spare_full_directories(steps)
        conflicts += self._add_missing_directories(steps)
        return steps, sorted(conflicts)

    def carry_out(self, steps: Edits) -> None:
        """If a file is no longer as it was planned for, this stops with `Conflict`."""
        ordered = sorted(steps.items())
        for path, (before, after) in reversed(ordered):
            if before and not (after and before.is_directory == after.is_directory):
                self._remove(path, before)
        for path, (before, after) in ordered:
            if after:
                is_replaced = before and before.is_directory == after.is_directory
                self._put(path, before if is_replaced else None, after)
        # Last, since a directory's mode may forbid writing to it.
        for path, (_, after) in reversed(ordered):
            if after and after.is_directory:
                with files.closing(files.open_directory(self._folder, path)) as directory:
                    os.fchmod(directory, stat.S_IMODE(after.mode))
        for each in _directories_of(steps):
            with files.unless_missing(), self._opened(each) as directory:
                os.fsync(directory)

    def roll_back(self, steps: Edits) -> None:
        """After a fault or a kill. A file that someone has edited since keeps that edit."""
        for each in _directories_of(steps):
            with files.unless_missing(), self._opened(each) as directory:
                os.unlink(self._draft, dir_fd=directory)
        wanted = {}
        for path, step in steps.items():
            # A file and a directory take each other's place in two steps, with nothing between.
            is_between = _is_directory(step.before) != _is_directory(step.after)
            is_between = is_between and self._now(path) is None
            wanted[path] = Edit(None if is_between else step.after, step.before)
        self.carry_out(self.plan(wanted)[0])

    def _now(self, path: str, *, keep: bool = False) -> Version | None:
        file = files.read(self._folder, path)
        return file and (self._db.keep(file) if keep else Version.of(file))

    def _opened(self, directory: str) -> AbstractContextManager[int]:
        return files.closing(files.open_directory(self._folder, directory))

    def _spare_full_directories(self, steps: Edits) -> list[str]:
        """A directory stays if it has come to hold something else, even something ignored."""
        conflicts = []
        for path, (before, after) in sorted(steps.items(), reverse=True):
            if _is_directory(before) and not _is_directory(after):
                with self._opened(path) as directory:
                    inside = [steps.get(f"{path}/{name}") for name in files.names_in(directory)]
                if not all(each and each.after is None for each in inside):
                    del steps[path]
                    conflicts += [path] * bool(after)
        return conflicts

    def _add_missing_directories(self, steps: Edits) -> list[str]:
        conflicts = []
        for path in sorted(path for path, step in steps.items() if step.after):
            for parent in files.parents(path):
                there = steps[parent].after if parent in steps else self._now(parent)
                if there is None and parent not in steps:
                    steps[parent] = Edit(None, _NEW_DIRECTORY)
                elif not _is_directory(there):
                    conflicts.append(path)
                    del steps[path]
                    break
        return conflicts

    def _expect(self, path: str, version: Version | None) -> None:
        if self._now(path) != version:
            raise Conflict(path)

    def _remove(self, path: str, version: Version) -> None:
        parent, _, name = path.rpartition("/")
        self._expect(path, version)
        with self._opened(parent) as directory:
            (os.rmdir if version.is_directory else os.unlink)(name, dir_fd=directory)

    def _put(self, path: str, old: Version | None, new: Version) -> None:
        parent, _, name = path.rpartition("/")
        with self._opened(parent) as directory:
            if new.is_directory:
                if not old:
                    os.mkdir(name, stat.S_IMODE(new.mode) | 0o700, dir_fd=directory)
                    _hand_over(directory, name, os.fstat(directory))
                return
            owner = os.lstat(name, dir_fd=directory) if old else os.fstat(directory)
            files.create_in(directory, self._draft, self._db.file(new), durable=True)
            _hand_over(directory, self._draft, owner)
            self._expect(path, old)
            os.rename(self._draft, name, src_dir_fd=directory, dst_dir_fd=directory)


def _is_directory(version: Version | None) -> bool:
    return version is not None and version.is_directory


def _directories_of(steps: Edits) -> set[str]:
    return {path.rpartition("/")[0] for path in steps}


def _hand_over(directory: int, name: str, like: os.stat_result) -> None:
    """So that a harness that runs as root doesn't take a person's files from them."""
    if os.geteuid() == 0 and (like.st_uid or like.st_gid):
        with suppress(PermissionError):
            os.chown(name, like.st_uid, like.st_gid, dir_fd=directory, follow_symlinks=False)
