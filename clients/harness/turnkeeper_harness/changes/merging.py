"""Three-way merges of single paths, for an undo and for a session's total."""

import stat
import tempfile
from pathlib import Path

from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.files import LARGEST_FILE, File
from turnkeeper_harness.changes.versions import Edit, Edits, Kind, Version
from turnkeeper_harness.git.runner import Git, ScratchRepository

# Below this, the status of `git merge-file` counts the conflicts.
_MERGE_FAILED = 128
# As git tells a binary file.
_BYTES_LOOKED_AT = 8000


class Conflict(Exception):
    """Other edits are in the way, at `paths` if they are known."""

    def __init__(self, *paths: str) -> None:
        self.paths = paths


class Merger:
    def __init__(self, db: Connection, git: Git, temporary: Path) -> None:
        self._db = db
        self._git = git
        self._temporary = temporary

    def apply(self, edit: Edit, now: Version | None) -> Version | None:
        """Make the same edit to a path that may have changed since."""
        base, wanted = edit
        if now in (base, wanted):
            return wanted
        if base == wanted:
            return now
        if not (base and wanted and now):
            raise Conflict
        if len({(each.kind, stat.S_IFMT(each.mode)) for each in (base, wanted, now)}) > 1:
            raise Conflict
        # Each permission that the edit changed is set as the edit left it.
        touched = base.mode ^ wanted.mode
        mode = now.mode & ~touched | wanted.mode & touched
        if now.digest in (base.digest, wanted.digest):
            return wanted._replace(mode=mode)
        if base.digest == wanted.digest:
            return now._replace(mode=mode)
        if now.kind != Kind.KEPT or not stat.S_ISREG(mode):
            raise Conflict
        return self._db.keep(File(mode, self._merge_lines(now, base, wanted)))

    def add_up(self, total: Edits, edits: Edits) -> Edits:
        """What a session's total becomes at the paths of a new action."""
        return {
            path: Edit(self.without(total[path], edit.before), edit.after)
            if path in total
            else edit
            for path, edit in edits.items()
        }

    def without(self, so_far: Edit, now: Version | None) -> Version | None:
        """The path as it would be without the session, and so with what a person did meanwhile."""
        try:
            return self.apply(so_far.inverse(), now)
        except Conflict:
            return so_far.before

    def _merge_lines(self, *sides: Version) -> bytes:
        with tempfile.TemporaryDirectory(dir=self._temporary) as name:
            (repository := ScratchRepository(self._git, Path(name))).create()
            for number, side in enumerate(sides):
                if b"\0" in (content := self._db.content(side))[:_BYTES_LOOKED_AT]:
                    raise Conflict
                Path(name, str(number)).write_bytes(content)
            command = ("merge-file", "--stdout", "0", "1", "2")
            conflicts, merged = repository.read(command, LARGEST_FILE + 1, _MERGE_FAILED - 1)
        if conflicts or len(merged) > LARGEST_FILE:
            raise Conflict
        return merged
