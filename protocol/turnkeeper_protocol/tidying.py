"""Deleting several sessions, removing workspaces, and pruning what is old."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.wire import Id, Name, Params, Timestamp, Wire

MOST_AT_ONCE = 100
"""How many sessions, or items of a plan, one call removes."""

PruneKind = Literal["session", "scratch", "worktree", "runFolder"]
USUAL_KINDS: tuple[PruneKind, ...] = ("session", "worktree", "runFolder")
DiskKind = Literal["sessions", "runFolders", "worktrees", "checkpoints", "scratch"]

_DAY_MS = 24 * 3600 * 1000


class Removal(Wire):
    """What became of one of the things that a call was to remove."""

    id: str
    """Its id, as the call gave it."""
    ok: bool
    """Whether it is gone."""
    error: str | None = None
    """Why it stays."""


class Removals(Wire):
    results: list[Removal]
    """A result for each, in the order in which they were given."""


class SessionDeleteMany(Params):
    """Names the sessions to delete."""

    agent_session_ids: Annotated[tuple[Id, ...], Meta(max_length=MOST_AT_ONCE)]
    """Their ids. Each gets a result of its own, and a refusal is not an error."""


class WorkspaceRemove(Params):
    """Names a workspace that `workspace.add` made."""

    id: Name
    """The workspace's id."""
    harness: Name | None = None
    """Its harness. It is needed only if the id was added on several nodes."""


class PruneQuery(Params):
    """Says what a plan may list."""

    older_than_ms: Annotated[int, Meta(ge=0, le=10_000 * _DAY_MS)] = 30 * _DAY_MS
    """Only what hasn't changed for this many milliseconds. By default it is 30 days."""
    kinds: Annotated[tuple[PruneKind, ...], Meta(max_length=4)] = USUAL_KINDS
    """By default, all but `scratch`, which is a session together with the files that an agent
    left in its scratch folder. With none, the plan only says what is on the disks."""
    harness: Name | None = None
    """Only this harness, and its sessions."""


class DiskUse(Wire):
    """How much room one kind of thing takes in one place."""

    kind: DiskKind
    """What takes it."""
    bytes: int
    """How many bytes it takes."""
    harness: str | None = None
    """The harness on whose disk it is. Without one, it is on the server's."""


class PruneTarget(Wire):
    """Names something to prune. An item of a plan can be given as it is."""

    kind: PruneKind
    """A `session` goes with its checkpoints and its worktree, and a `worktree` goes alone."""
    id: Name
    """The id of the session that it is or belonged to, or the name of a run's folder."""
    harness: Name | None = None
    """The session's harness."""


class PruneItem(PruneTarget, kw_only=True):
    """Something that is old enough to be pruned."""

    title: str
    """What to call it."""
    bytes: int
    """The room that it takes, apart from checkpoints, which sessions share."""
    changed_at: Timestamp | None = None
    """When it last changed. Absent for the worktree of a deleted session, which goes at any age."""
    reason: str | None = None
    """Why it stays, if it does."""


class PrunePlan(Wire):
    """What is on the disks, and what pruning would remove. Nothing has been removed."""

    before: Timestamp
    """The items last changed before this time. Give it to `prune.apply`."""
    disk: list[DiskUse]
    """The room that is in use."""
    items: list[PruneItem]
    """What can go."""
    kept: list[PruneItem]
    """What is as old but stays, with the reason. A long list is cut."""
    problems: list[str]
    """Why a harness's disk is left out, for each that is."""
    more: bool = False
    """True if `items` was cut. Prune these, and ask again."""


class PruneApply(Params):
    """The items of a plan that are to go. Each is checked again as it is removed."""

    before: Annotated[datetime, Meta(tz=True)]
    """The plan's `before`. Whatever has changed since that time stays."""
    items: Annotated[tuple[PruneTarget, ...], Meta(max_length=MOST_AT_ONCE)]
    """What to remove. Nothing else is."""


class FolderState(Wire):
    """What a harness finds in a session's worktree or scratch folder."""

    bytes: int
    """The room that the folder takes."""
    work: str | None = None
    """What would be lost with it, in words. Absent only if it is certain that nothing would."""


class LeftWorktree(FolderState, kw_only=True):
    """A worktree whose session was deleted."""

    agent_session_id: Name
    path: str
    """Where it is on the harness."""


class DiskMeasured(Wire):
    """The room that a harness's own folders take, in bytes."""

    worktrees: int
    """That of worktrees, and of files that were set aside when one was discarded."""
    checkpoints: int
    """That of checkpoints."""
    scratch: int
    """That of scratch folders, and of copies of attachments."""
    left: tuple[LeftWorktree, ...] = ()
    """The worktrees of deleted sessions."""
