"""Gives edits to git as two small trees, to learn their line counts, renames and patch."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from anyio import from_thread
from msgspec.structs import replace

from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.versions import Edit, Edits, Version
from turnkeeper_harness.git import diffs
from turnkeeper_harness.git.runner import Git, ScratchRepository
from turnkeeper_protocol.changes import ChangedFile, Changes, Diff, SkippedFile
from turnkeeper_protocol.limits import LIMITS

_IMPORT = (
    *("-c", "core.compression=0", "-c", "core.fsync=none", "-c", "fastimport.unpackLimit=0"),
    *("-c", "core.protectNTFS=false", "-c", "core.protectHFS=false", "-c", "core.ignoreCase=false"),
    *("fast-import", "--quiet", "--done", "--depth=0"),
)
_BRANCHES = ("refs/heads/before", "refs/heads/after")
_COUNTS_KEPT = 20_000

Counted = dict[tuple[str, Edit], ChangedFile]
"""What git has said of an edit to a path."""


class Renderer:
    """Its methods block, and are for a worker thread."""

    def __init__(self, db: Connection, git: Git, temporary: Path, counted: Counted) -> None:
        self._counted = counted
        self._db = db
        self._git = git
        self._temporary = temporary

    def summary(self, edits: Edits) -> Changes:
        changes = diffs.summary_of(_by_path(*self._count_lines(_shown(edits)), *_modes_only(edits)))
        skipped = (
            SkippedFile(diffs.spelled(path), reason)
            for path, edit in sorted(edits.items())
            if (reason := edit.why_skipped)
        )
        return replace(changes, skipped=(*skipped,)).cut(LIMITS.listed_files)

    def diff(self, edits: Edits, path: str | None) -> Diff:
        diff = Diff((), "")
        if shown := _shown(edits):
            with self._trees(shown) as repository:
                diff = from_thread.run(partial(diffs.read_diff, repository, *_BRANCHES, path=path))
        inside = PurePosixPath(path or ".")
        modes = (
            each for each in _modes_only(edits) if PurePosixPath(each.path).is_relative_to(inside)
        )
        listed = _by_path(*diff.files, *modes)
        is_cut = diff.truncated or len(listed) > LIMITS.diff_files
        return replace(diff, files=listed[: LIMITS.diff_files], truncated=is_cut)

    def _count_lines(self, edits: Edits) -> list[ChangedFile]:
        """Git gets only what it hasn't counted before, since a total is summed up every turn."""
        unpaired = [edit for edit in edits.values() if not _is_modification(edit)]
        may_have_renames = len({_has_content(edit.after) for edit in unpaired}) > 1
        known, asked = [], {}
        for path, edit in edits.items():
            file = self._counted.get((path, edit))
            if file and (_is_modification(edit) or not may_have_renames):
                known.append(file)
            else:
                asked[path] = edit
        if not asked:
            return known
        with self._trees(asked) as repository:
            files = from_thread.run(diffs.list_files, repository, *_BRANCHES)
        if len(self._counted) > _COUNTS_KEPT:
            self._counted.clear()
        keys = {diffs.spelled(path): (path, edit) for path, edit in asked.items()}
        self._counted.update({keys[each.path]: each for each in files if not each.from_})
        return known + files

    @contextmanager
    def _trees(self, edits: Edits) -> Iterator[ScratchRepository]:
        with tempfile.TemporaryDirectory(dir=self._temporary) as name:
            (repository := ScratchRepository(self._git, Path(name))).create()
            repository.feed(_IMPORT, self._import_stream(edits))
            yield repository

    def _import_stream(self, edits: Edits) -> Iterator[bytes]:
        for side, branch in enumerate(_BRANCHES):
            yield f"commit {branch}\ncommitter - <> 0 +0000\ndata 0\n".encode()
            for path, edit in edits.items():
                from_thread.check_cancelled()
                if (version := edit[side]) and version.has_content:
                    content = self._db.content(version)
                    header = _git_mode(version), _quoted(path), len(content)
                    yield b'M %o inline "%s"\ndata %d\n' % header
                    yield content
        yield b"done\n"


def _git_mode(version: Version) -> int:
    if stat.S_ISLNK(version.mode):
        return stat.S_IFLNK
    return stat.S_IFREG | (0o755 if version.mode & stat.S_IXUSR else 0o644)


def _has_content(version: Version | None) -> bool:
    return version is not None and version.has_content


def _is_modification(edit: Edit) -> bool:
    return _has_content(edit.before) and _has_content(edit.after)


def _differs_for_git(edit: Edit) -> bool:
    before, after = (
        (_git_mode(each), each.digest) if each and each.has_content else None for each in edit
    )
    return before != after


def _shown(edits: Edits) -> Edits:
    return {path: edit for path, edit in edits.items() if edit.is_kept and _differs_for_git(edit)}


def _modes_only(edits: Edits) -> list[ChangedFile]:
    """Git sees no difference between modes such as 0600 and 0644."""
    return [
        ChangedFile(diffs.spelled(path), "modified", 0, 0)
        for path, edit in edits.items()
        if _is_modification(edit) and edit.before != edit.after and not _differs_for_git(edit)
    ]


def _by_path(*listed: ChangedFile) -> tuple[ChangedFile, ...]:
    return (*sorted(listed, key=lambda each: each.path),)


def _quoted(path: str) -> bytes:
    return os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
