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


class Renderer:
    """Its methods block, and are for a worker thread."""

    def __init__(self, db: Connection, git: Git, temporary: Path) -> None:
        self._db = db
        self._git = git
        self._temporary = temporary

    def summary(self, edits: Edits) -> Changes:
        changes = Changes((), 0, 0, 0)
        if shown := _shown(edits):
            with self._trees(shown) as repository:
                changes = from_thread.run(diffs.summarize, repository, *_BRANCHES)
        modes = _modes_only(edits)
        skipped = (
            SkippedFile(diffs.spelled(path), reason)
            for path, edit in sorted(edits.items())
            if (reason := edit.why_skipped)
        )
        return replace(
            changes,
            files=_by_path(*changes.files, *modes),
            total_files=changes.total_files + len(modes),
            skipped=(*skipped,),
        ).cut(LIMITS.listed_files)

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
        return Diff(listed[: LIMITS.diff_files], diff.patch, is_cut)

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
        if all(each and each.has_content for each in edit)
        and edit.before != edit.after
        and not _differs_for_git(edit)
    ]


def _by_path(*listed: ChangedFile) -> tuple[ChangedFile, ...]:
    return (*sorted(listed, key=lambda each: each.path),)


def _quoted(path: str) -> bytes:
    return os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
