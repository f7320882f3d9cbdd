"""What turns changed in their folder, and taking that back or landing it."""

from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import replace

from turnkeeper_protocol.wire import Id, SessionParams, Timestamp, Wire

Isolation = Literal["none", "worktree"]
FileStatus = Literal["added", "modified", "deleted", "renamed"]
LandingState = Literal["open", "empty", "landed", "published", "discarded"]

# It can't be taken for an option of git's.
GitName = Annotated[str, Meta(pattern=r"^(?!-)[^\x00-\x20\x7f-\x9f]+(?![\s\S])", max_length=200)]
CommitMessage = Annotated[str, Meta(pattern=r"^[^\x00]+$", max_length=65_536)]

_TEXT_KEPT = 1000


class ChangedFile(Wire):
    """One file that changed."""

    path: str
    """Its path from the session's folder. A byte that isn't UTF-8 is spelled like `\\xe9`."""
    status: FileStatus
    """What happened to it."""
    additions: int | None = None
    """How many lines were added. Absent if the file isn't text."""
    deletions: int | None = None
    """How many lines were deleted. Absent if the file isn't text."""
    from_: str | None = field(default=None, name="from")
    """The path that a renamed file had before."""


class SkippedFile(Wire):
    """Something that changed, but that no checkpoint keeps, so it can't be shown or undone."""

    path: str
    """Its path from the session's folder."""
    reason: str
    """Why it isn't kept, in words."""


class Changes(Wire):
    """A summary of what changed in a folder."""

    files: tuple[ChangedFile, ...]
    """The files that changed, by path. A long list is cut."""
    total_files: int
    """How many files changed, listed or not."""
    additions: int
    """How many lines were added in all."""
    deletions: int
    """How many lines were deleted in all."""
    skipped: tuple[SkippedFile, ...] = ()
    """What changed but wasn't kept. A long list is cut."""
    overlapped: bool = False
    """True if another session's turn ran in the folder meanwhile. Its edits are here too."""
    error: str | None = None
    """Why there is no checkpoint. If this is present, files may have changed unseen."""

    @property
    def is_empty(self) -> bool:
        """Whether it is certain that nothing changed."""
        return not (self.total_files or self.skipped or self.error)

    def cut(self, length: int) -> "Changes":
        """With at most so many items in each list, and no text of unbounded length."""
        files = (
            replace(each, path=each.path[:_TEXT_KEPT], from_=each.from_ and each.from_[:_TEXT_KEPT])
            for each in self.files[:length]
        )
        skipped = (
            SkippedFile(each.path[:_TEXT_KEPT], each.reason[:_TEXT_KEPT])
            for each in self.skipped[:length]
        )
        error = self.error and self.error[:_TEXT_KEPT]
        return replace(self, files=(*files,), skipped=(*skipped,), error=error)


class Undoing(Wire):
    """What an action of the kind `undo` took back."""

    action_id: str
    """The turn, or the earlier undo, that it took back."""
    turn_id: str
    """The turn whose work this is about."""
    redo: bool = False
    """True if it brought that turn's work back."""


class Landing(Wire):
    """What has become of the work in a worktree."""

    state: LandingState
    """It is `empty` while nothing has changed, and `open` while it waits for a decision."""
    commit: str | None = None
    """The commit that landed, was published, or holds the discarded work."""
    into: str | None = None
    """The branch that it landed in, or that it would land in by default."""
    reason: str | None = None
    """Why it didn't land by itself, if it was meant to, or why it couldn't be committed."""


class ChangesGet(SessionParams):
    """Chooses the changes to show."""

    action_id: Id | None = None
    """A turn or an undo. Without it, the whole session, which in a worktree is all that differs
    from its base."""
    path: Annotated[str, Meta(min_length=1, max_length=4096)] | None = None
    """Shows only this file, or what is in this folder."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.action_id = self.action_id and self.action_id.lower()


class Diff(Wire):
    """Changes in full."""

    files: tuple[ChangedFile, ...]
    """The files that changed, by path."""
    patch: str
    """A unified diff in git's form, with paths from the session's folder."""
    truncated: bool = False
    """True if `patch` or `files` was cut. Ask again with a `path` for the rest."""
    escaped: bool = False
    """True if `patch` spells bytes that aren't UTF-8 like `\\xe9`, so that it can't be applied."""


class Undone(Wire):
    action_id: str
    """The id of the new action of the kind `undo`. Undo that to redo."""


class ChangesLand(SessionParams):
    """Names the session whose work is to land."""

    into: GitName | None = None
    """The branch to merge into. By default it is the one that the work started from."""
    message: CommitMessage | None = None
    """The message of the merge commit."""


class Landed(Wire):
    commit: str
    """The merge commit, which the branch now points to."""
    into: str
    """The branch that the work is now in."""


class Published(Wire):
    output: str
    """The end of what the `publish` command printed, such as a pull request's address."""


class Discarded(Wire):
    """The worktree and its branch are gone."""

    commit: str
    """The commit that holds the discarded work."""
    restore: str
    """A command that brings the work back as a branch, when it is run in the workspace."""
    kept_until: Timestamp
    """Until when that command works."""
    set_aside: str | None = None
    """The folder on the harness that keeps, for as long, the files that couldn't be committed."""
