"""What can be done with the checkpoints. All of it blocks, and is for a worker thread."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from turnkeeper_harness.changes.actions import Action, Actions
from turnkeeper_harness.changes.database import Connection
from turnkeeper_harness.changes.folder_index import FolderIndex, Update
from turnkeeper_harness.changes.merging import Merger
from turnkeeper_harness.changes.private_folder import PrivateFolder
from turnkeeper_harness.changes.rendering import Counted, Renderer
from turnkeeper_harness.changes.scan import Bounds, Scan, TooLarge
from turnkeeper_harness.changes.versions import Edits
from turnkeeper_harness.errors import GitError
from turnkeeper_harness.folder_locks import overlap
from turnkeeper_harness.git.ignore_rules import IgnoreRules
from turnkeeper_harness.git.runner import Git, ScratchRepository
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.limits import MIB

MOST_FILES = 100_000
MOST_BYTES = 1024 * MIB

_DECLINED_S = 60


class NoCheckpoint(Exception):
    """The message says why there is none."""


FAULTS = (OSError, sqlite3.Error, GitError, NoCheckpoint)
"""What a full disk or an odd folder may cause. None of them fails a turn."""


@dataclass
class Environment:
    """What all work on the checkpoints shares in one process."""

    git: Git
    private: PrivateFolder
    # Turnkeeper's own files and folders.
    left_out: Callable[[], Collection[Path]]
    cap: int
    # Until when each folder is taken to be too large, and why.
    declined: dict[Path, tuple[float, str]] = field(default_factory=dict)
    # For asking git about a folder that has no repository. It is made when first needed.
    empty_repository: Path | None = None
    counted: Counted = field(default_factory=dict)
    # The ids of the undos that are under way.
    undoing: set[str] = field(default_factory=set)


class Store:
    """The parts that one piece of work needs, on one connection."""

    def __init__(self, db: Connection, environment: Environment) -> None:
        self.db = db
        self.private = environment.private
        self.actions = Actions(db)
        self.environment = environment
        self._own = self.private.claim()
        self.merger = Merger(db, environment.git, self._own)
        self.renderer = Renderer(db, environment.git, self._own, environment.counted)

    @contextmanager
    def checkpoint(self, folder: Path, *, reuse: bool = False) -> Iterator[FolderIndex]:
        """No other is taken there until the block ends. With `reuse`, the latest one will do."""
        with self.private.folder_lock(folder):
            index = FolderIndex(self.db, folder)
            if not (reuse and index.id) and (updates := self._scan(index, folder)):
                with self.db.transaction():
                    index.apply(updates)
            yield index

    def warm_up(self, folder: Path) -> None:
        if FolderIndex(self.db, folder).id is None:
            with self.checkpoint(folder, reuse=True):
                pass

    def edits_of(self, session: str, action_id: str | None) -> Edits:
        """Of one action, or of the whole session. It is an error if they aren't known."""
        if action_id is None:
            edits = self.actions.edits(session)
            if not edits and (gap := self.actions.gap_in_total(session)):
                raise NoCheckpoint(gap)
            return edits
        if not (action := self.actions.get(session, action_id)):
            raise NoCheckpoint("this harness has no checkpoint of that action")
        if why := "it hasn't ended yet" if action.state == "open" else action.why_missing:
            raise NoCheckpoint(f"what that action changed isn't known: {why}")
        return self.actions.edits(action_id)

    def summaries(self, session: str, edits: Edits, total: Edits) -> tuple[Changes, Changes]:
        """Of an action's edits, and of its session's total."""
        changes = self.renderer.summary(edits)
        in_all = changes if total == edits else self.renderer.summary(total)
        return changes, replace(in_all, error=self.actions.gap_in_total(session))

    def is_cut_off(self, action: Action) -> bool:
        """Whether the process or the job that began it has ended."""
        if action.process != self.private.process_id:
            return not self.private.is_alive(action.process)
        return bool(action.is_undo) and action.id not in self.environment.undoing

    def others_open(self, folder: Path, action_id: str = "") -> list[Action]:
        others = (each for each in self.actions.open() if each.id != action_id)
        return [each for each in others if overlap(each.folder, folder)]

    def _scan(self, index: FolderIndex, folder: Path) -> list[Update]:
        environment = self.environment
        until, why = environment.declined.get(folder, (0, ""))
        if time.monotonic() < until:
            raise NoCheckpoint(why)
        if environment.empty_repository != self._own:
            with self.private.lock("empty repository"):
                if environment.empty_repository != self._own:
                    ScratchRepository(environment.git, self._own).create()
                    environment.empty_repository = self._own
        rules_of = partial(IgnoreRules, environment.git, empty_repository=self._own)
        bounds = Bounds(MOST_FILES, min(MOST_BYTES, environment.cap // 2))
        try:
            return Scan(self.db, index, folder, rules_of, environment.left_out(), bounds).run()
        except TooLarge as error:
            why = f"the folder is too large for checkpoints: it holds {error}"
            if index.id is None:
                environment.declined[folder] = time.monotonic() + _DECLINED_S, why
            raise NoCheckpoint(why) from None
