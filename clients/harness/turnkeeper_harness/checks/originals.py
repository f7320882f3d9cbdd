"""Finds in the checkpoints what a session's protected paths were at the start. This blocks."""

import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from anyio.from_thread import check_cancelled

from turnkeeper_harness.changes import files, turns
from turnkeeper_harness.changes.actions import Action
from turnkeeper_harness.changes.files import File
from turnkeeper_harness.changes.folder_index import FolderIndex
from turnkeeper_harness.changes.store import FAULTS, Store
from turnkeeper_harness.changes.versions import WHY_NOT_KEPT, Version
from turnkeeper_harness.checks.project_copy import CACHES, holds_dependencies, top_of
from turnkeeper_harness.checks.protection import Originals, Protection, levels_up
from turnkeeper_harness.git.diffs import spelled
from turnkeeper_protocol.jobs import CheckJob

# A file's times come from a clock that lags a little.
_LAG_NS = 10_000_000


class Found(NamedTuple):
    to_restore: Originals
    # Why there may be more.
    unprotected: str | None


def find(
    store: Store, job: CheckJob, folder: Path, protection: Protection, from_git: Originals
) -> Found:
    """`from_git` is what only a worktree's repository knows, which goes before the checkpoints."""
    turns.recover(store, folder)
    actions = store.actions.in_total(job.agent_session_id)
    start, why_late = _start(job, actions)
    before, now, why_failed = _since(store, folder, start, protection)
    why = why_late or why_failed or store.actions.gap_in_total(job.agent_session_id)
    for path, edit in store.actions.edits(job.agent_session_id).items():
        if protection.covers(path) and not (job.worktree and path in before):
            # What a person did to it before the run is part of the original.
            before[path] = store.merger.without(edit, before.get(path, now.get(path)))

    originals: dict[str, File | None] = {}
    for path, version in before.items():
        if not CACHES.isdisjoint(path.split("/")) or not protection.covers(path):
            continue
        if version and version.has_content:
            originals[path] = store.db.file(version)
        elif version and not version.is_ignored and version.kind in WHY_NOT_KEPT:
            why = why or f"{spelled(path)} changed, and {WHY_NOT_KEPT[version.kind]}"
        elif _is_added(version, now.get(path)):
            originals[path] = None

    ignored = {path for each in (before, now) for path, it in each.items() if it and it.is_ignored}
    spans = [(each.began_ns, each.ended_ns or sys.maxsize) for each in actions]
    spans += [(start.began_ns, sys.maxsize)] if start else []
    own = store.environment.left_out()
    around = protection.around(top_of(folder, own))
    for path, changed_ns in _files_in(folder, [*ignored, *around], own):
        if not any(began - _LAG_NS <= changed_ns <= ended for began, ended in spans):
            continue
        if levels_up(path) and not job.worktree:
            why = why or f"{spelled(path)} changed, and is outside the workspace"
        elif levels_up(path) or protection.covers_ignored(path):
            originals.setdefault(path, None)
    unchanged = (path for path, each in now.items() if each.has_content and path not in before)
    return Found(protection.to_restore({**originals, **from_git}, unchanged), why)


def _since(
    store: Store, folder: Path, start: Action | None, protection: Protection
) -> tuple[dict[str, Version | None], dict[str, Version], str | None]:
    """Each changed path as it was at the start, the latest checkpoint, and why that is old."""

    def read(index: FolderIndex) -> tuple[dict[str, Version | None], dict[str, Version]]:
        recent = index.edits_since(start.mark) if start and start.mark is not None else {}
        return {path: edit.before for path, edit in recent.items()}, dict(index.versions())

    try:
        with store.checkpoint(folder) as index:
            return *read(index), None
    except FAULTS as error:
        # An agent can make a checkpoint fail, so what the last one knows is compared all the same.
        before, latest = read(FolderIndex(store.db, folder))
        for path, version in latest.items():
            if start and version.has_content and protection.covers(path):
                file = files.read(folder, path)
                if version != (file and Version.of(file)):
                    before.setdefault(path, version)
        return before, latest, turns.why_failed(error)


def _start(job: CheckJob, actions: list[Action]) -> tuple[Action | None, str | None]:
    """The turn from whose beginning everything counts, and why that isn't early enough."""
    ids = [each.id for each in actions]
    since = ids[0] if job.worktree and ids else job.since
    if since is None:
        return None, None
    if since not in ids:
        return None, "this harness has no checkpoint of the run's start"
    why = None
    for each in actions[ids.index(since) :]:
        if each.mark is not None and each.state != "expired":
            return each, why
        if each.why_missing:
            why = f"the run's start isn't known: {each.why_missing}"
    return None, why


def _is_added(before: Version | None, now: Version | None) -> bool:
    """A file or a link where there was none. Ignored ones are found by their times."""
    was_free = before is None or before.is_directory
    return was_free and now is not None and not (now.is_directory or now.is_ignored)


def _files_in(folder: Path, paths: Iterable[str], own: Iterable[Path]) -> Iterator[tuple[str, int]]:
    """Each file at or under these paths, with its ctime. Dependencies are passed over."""
    left, left_out = [*paths], {*own}
    while left:
        check_cancelled()
        place = folder / (path := left.pop())
        with suppress(OSError):
            if place.name in (*CACHES, ".git") or place in left_out:
                continue
            if not stat.S_ISDIR((status := place.lstat()).st_mode):
                yield path, status.st_ctime_ns
            elif not holds_dependencies(place):
                left += (files.join(path, each.name) for each in place.iterdir())
