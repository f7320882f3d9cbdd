"""Finds how a folder differs from its latest checkpoint, and reads only the files that do."""

import os
import stat
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from anyio.from_thread import check_cancelled

from turnkeeper_harness.changes import files
from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.folder_index import Entry, FolderIndex, Summary, Update
from turnkeeper_harness.changes.versions import IGNORED, Kind, Version
from turnkeeper_harness.git.ignore_rules import IgnoreRules
from turnkeeper_protocol.limits import MIB

# No program can set a ctime, so this also notices an edit that keeps the size and the mtime.
_status = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino", "st_mode", "st_size")
_ctime, _mode, _size = itemgetter(0), itemgetter(3), itemgetter(4)
_Status = tuple[int, ...]
_SECOND = 10**9
_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND


class TooLarge(Exception):
    """The folder holds more than a checkpoint may."""


class Bounds(NamedTuple):
    files: int
    size: int


class _Rules(NamedTuple):
    """The ignore rules that hold in a directory."""

    source: IgnoreRules
    stamp: int
    index_stamp: int


@dataclass
class _Changed:
    """A directory that doesn't match its summary."""

    path: str
    rules: _Rules
    stamp: int | None
    statuses: dict[str, _Status]
    old: dict[str, Entry]
    # The names to ask git about, and those that are ignored.
    in_doubt: list[str] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)


class Scan:
    """One pass over a folder, a level at a time, so that git is asked about new names in bulk."""

    def __init__(
        self,
        db: Connection,
        index: FolderIndex,
        folder: Path,
        rules_of: Callable[[Path], IgnoreRules],
        left_out: Collection[Path],
        bounds: Bounds,
    ) -> None:
        self._db, self._index, self._folder = db, index, folder
        self._rules_of, self._bounds = rules_of, bounds
        self._summaries = index.summaries()
        self._started = time.time_ns()
        self._count = self._size = 0
        self._left_out: dict[str, set[str]] = defaultdict(set)
        for each in left_out:
            if str(each).startswith(f"{folder}/"):
                directory, _, name = str(each.relative_to(folder)).rpartition("/")
                self._left_out[directory].add(name)

    def run(self) -> list[Update]:
        level, found = [("", self._outer_rules())], []
        while level:
            changed: list[_Changed] = []
            below = [each for path, rules in level for each in self._visit(path, rules, changed)]
            self._ask_git(changed)
            for each in changed:
                found.append((each, summary := self._summarize(each)))
                below += self._count_in(each.path, summary, each.rules)
            level = below
        # Only now is anything read, so a folder that is too large is declined quickly.
        return [self._read(*each) for each in found]

    def _outer_rules(self) -> _Rules:
        above = (self._folder, *self._folder.parents)
        top = next((each for each in above if os.path.lexists(f"{each}/.git")), self._folder)
        source = self._rules_of(top)
        if top != self._folder and source.ignored([str(self._folder.relative_to(top))]):
            # Such as a project under a home folder that is a repository, and ignores all else.
            source = self._rules_of(top := self._folder)
        return self._rules(
            source, (each / ".gitignore" for each in above[1 : above.index(top) + 1])
        )

    def _rules(self, source: IgnoreRules, more: Iterable[Path] = ()) -> _Rules:
        return _Rules(source, self._stamp_of(*source.sources, *more), self._stamp_of(source.index))

    def _visit(self, path: str, rules: _Rules, changed: list[_Changed]) -> list[tuple[str, _Rules]]:
        """Returns its subdirectories if it is unchanged. Otherwise it is added to `changed`."""
        check_cancelled()
        statuses = self._list(path)
        if ".git" in statuses:
            if path:
                rules = self._rules(self._rules_of(self._folder / path))
                statuses[".git"] = (0, 0, 0, 0, 0)
            else:
                del statuses[".git"]
        for name in self._left_out.get(path, ()):
            statuses.pop(name, None)
        if status := statuses.get(".gitignore"):
            rules = rules._replace(stamp=hash((rules.stamp, self._stamp(status) or self._started)))
        stamp = hash((zlib.crc32(os.fsencode("/".join(statuses))), *statuses.values()))
        known = self._summaries.get(path)
        same_rules = known is not None and known.rules_stamp == rules.stamp
        same_index = known is not None and known.index_stamp in (None, rules.index_stamp)
        if known and known.stamp == stamp and same_rules and same_index:
            return self._count_in(path, known, rules)

        if len(statuses) > 2 * self._bounds.files:
            raise self._too_many()
        old = self._index.entries(path) if known else {}
        is_settled = not statuses or self._stamp(max(statuses.values())) is not None
        changed.append(this := _Changed(path, rules, stamp if is_settled else None, statuses, old))
        for name in statuses.keys() - {".git"}:
            was = old.get(name)
            if not (was and same_rules and was.version.mode >> 12 == _mode(statuses[name]) >> 12):
                this.in_doubt.append(name)
            elif was.version.is_ignored and same_index:
                this.ignored.add(name)
            elif was.version.is_ignored:
                this.in_doubt.append(name)
        return []

    def _list(self, path: str) -> dict[str, _Status]:
        """This is where the time goes when little has changed."""
        statuses, lstat = {}, os.lstat
        with (
            files.unless_missing(),
            files.closing(os.open(f"{self._folder}/{path}", files.AS_DIRECTORY)) as directory,
        ):
            for name in files.names_in(directory):
                try:
                    statuses[name] = _status(lstat(name, dir_fd=directory))
                except FileNotFoundError:
                    continue
        return statuses

    def _ask_git(self, changed: list[_Changed]) -> None:
        asked: dict[IgnoreRules, dict[str, tuple[_Changed, str]]] = defaultdict(dict)
        for each in changed:
            source = each.rules.source
            inside = "/".join((self._folder / each.path).relative_to(source.top).parts)
            for name in each.in_doubt:
                asked[source][files.join(inside, name)] = each, name
        for source, paths in asked.items():
            for directory, name in map(paths.__getitem__, source.ignored(paths)):
                directory.ignored.add(name)

    def _summarize(self, changed: _Changed) -> Summary:
        index_stamp = changed.rules.index_stamp if changed.ignored else None
        summary = Summary(changed.stamp, changed.rules.stamp, index_stamp, [], 0, 0)
        for name, status in changed.statuses.items():
            kind = self._kind(changed, name, status)
            summary.count += kind != Kind.IGNORED
            if kind == Kind.KEPT and stat.S_ISDIR(_mode(status)):
                summary.subdirectories.append(os.fsencode(name))
            elif kind == Kind.KEPT:
                summary.size += _size(status)
        return summary

    def _kind(self, changed: _Changed, name: str, status: _Status) -> Kind:
        if name == ".git":
            return Kind.REPOSITORY
        if name in changed.ignored or name.lower() == ".git":
            return Kind.IGNORED
        if stat.S_ISDIR(mode := _mode(status)):
            path = f"{self._folder}/{files.join(changed.path, name)}"
            return Kind.KEPT if os.access(path, os.R_OK | os.X_OK) else Kind.UNREADABLE
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            return Kind.IGNORED
        return Kind.TOO_LARGE if _size(status) > files.LARGEST_FILE else Kind.KEPT

    def _count_in(self, path: str, summary: Summary, rules: _Rules) -> list[tuple[str, _Rules]]:
        self._count += summary.count
        self._size += summary.size
        if self._count > self._bounds.files:
            raise self._too_many()
        if self._size > self._bounds.size:
            raise TooLarge(f"more than {self._bounds.size / MIB:,g} MiB that git doesn't ignore")
        return [(files.join(path, os.fsdecode(each)), rules) for each in summary.subdirectories]

    def _too_many(self) -> TooLarge:
        return TooLarge(f"more than {self._bounds.files:,} files that git doesn't ignore")

    def _read(self, changed: _Changed, summary: Summary) -> Update:
        check_cancelled()
        update, new = Update(changed.path, summary), {}
        with (
            files.unless_missing(),
            files.closing(files.open_directory(self._folder, changed.path)) as at,
        ):
            for name, status in changed.statuses.items():
                with files.unless_missing():
                    new[name] = self._entry(at, changed, name, status)
        if len(new) < len(changed.statuses):
            summary.stamp = None
        for name in new.keys() | changed.old.keys():
            if (pair := (changed.old.get(name), new.get(name)))[0] != pair[1]:
                update.entries[name] = pair
        return update

    def _entry(self, directory: int, changed: _Changed, name: str, status: _Status) -> Entry:
        kind, old, stamp = (
            self._kind(changed, name, status),
            changed.old.get(name),
            self._stamp(status),
        )
        is_same = old is not None and stamp is not None and old.stamp == stamp
        file_type = stat.S_IFMT(_mode(status))
        if kind == Kind.IGNORED:
            if old and old.version.is_ignored and old.version.mode == file_type:
                return old
            if old and old.version.has_content and not (is_same or _holds(directory, name, old)):
                return Entry(0, Version(Kind.NEWLY_IGNORED, file_type))
            return Entry(0, IGNORED._replace(mode=file_type))
        if old and is_same and old.version.kind == kind:
            return old
        if kind == Kind.KEPT:
            try:
                return Entry(stamp, self._db.keep(files.read_in(directory, name)))
            except PermissionError:
                kind = Kind.UNREADABLE
        return Entry(stamp, Version(kind, file_type, hash(status).to_bytes(8, signed=True)))

    def _stamp(self, status: _Status) -> int | None:
        """None if it is so new that another change could leave its times as they are."""
        tick = _TICK if _ctime(status) % _SECOND else _COARSE_TICK
        return hash(status) if _ctime(status) + tick < self._started else None

    def _stamp_of(self, *paths: Path) -> int:
        stamps = []
        for each in paths:
            try:
                stamps.append(self._stamp(_status(each.stat())) or self._started)
            except OSError:
                stamps.append(0)
        return hash((*stamps,))


def _holds(directory: int, name: str, old: Entry) -> bool:
    try:
        return Version.of(files.read_in(directory, name)) == old.version
    except PermissionError:
        return False
