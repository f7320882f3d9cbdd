"""What a harness is asked to do in a session's folder besides turns."""

from typing import Literal, cast

from turnkeeper_protocol.questions import Confinement
from turnkeeper_protocol.wire import Wire

JobKind = Literal["worktree", "check", "undo", "commit", "land", "publish", "discard", "prune"]

CANNOT_RUN = (126, 127)
"""A shell's exit codes for a command that isn't executable, and for one that isn't found."""


class Worktree(Wire, kw_only=True):
    """A session's worktree, as its harness described it."""

    branch: str
    """The worktree's branch."""
    base: str | None = None
    """The commit that it started from."""
    target: str | None = None
    """The branch that it started from, if that was a branch."""


class InFolder(Wire, kw_only=True):
    """Says where a session works."""

    agent_session_id: str
    workspace: str | None = None
    """The id of the workspace. Without it, the session has a scratch folder."""
    workspace_path: str | None = None
    """The folder to work in, if it is a worktree or was added with `workspace.add`."""
    workspace_root: str | None = None
    """With `worktree`, the workspace's own folder, if it was added with `workspace.add`."""
    worktree: Worktree | None = None
    """Present if the session has a worktree, or had one."""
    agent_preset: str | None = None
    """The id of the session's agent."""
    sandbox: Confinement | None = None
    """The least level of sandbox that the session accepts."""


class Check(Wire, kw_only=True):
    """A task's check."""

    command: str
    """The command to run in bash."""
    protect: tuple[str, ...] | None = None
    """The globs of the protected paths. Absent for the harness's default."""


class Job(InFolder, tag_field="kind", kw_only=True):
    """What all jobs share. A session has one job at a time, and no turn meanwhile."""

    job_id: str
    """The job's id, which is also the request's id."""
    settle_only: bool = False
    """If true, don't begin the job. If it was begun before, say how it came out."""

    @property
    def kind(self) -> JobKind:
        return cast(JobKind, self.__struct_config__.tag)


class WorktreeJob(Job, tag="worktree", kw_only=True):
    """Make a worktree on a new branch, and set it up. It may be there from an earlier try."""

    branch: str
    """The name that the branch should have."""
    base: str | None = None
    """The branch or commit to start from. By default it is the workspace's `HEAD`."""
    merge: tuple[str, ...] = ()
    """Commits or branches of this repository to merge into it before it is set up."""


class CheckJob(Job, tag="check", kw_only=True):
    """Run a task's check, and again with the protected paths as they were, if any has changed."""

    command: str
    """The command to run in bash."""
    protect: tuple[str, ...] | None = None
    """The globs of the protected paths. Absent for the harness's default."""
    since: str | None = None
    """The action id of the first turn since the run began, or was last taken up again."""


class UndoJob(Job, tag="undo", kw_only=True):
    """Take back what an action changed. The job's id is the action id of the undo."""

    action_id: str
    """The turn, or the earlier undo, to take back."""


class CommitJob(Job, tag="commit", kw_only=True):
    """Commit what is uncommitted in the worktree, so that its branch is the whole result."""

    title: str
    """What the work is, in one line."""


class LandJob(Job, tag="land", kw_only=True):
    """Commit, merge aside, check the merge, and only then move the target."""

    title: str
    """What the work is, in one line."""
    into: str | None = None
    """The branch to merge into. By default it is the worktree's `target`."""
    message: str | None = None
    """The message of the merge commit."""
    check: Check | None = None
    """What the merged commit must pass."""
    merge_back: bool = False
    """If true, a conflict or a failing check leaves the target merged into the worktree."""


class PublishJob(Job, tag="publish", kw_only=True):
    """Commit, and run the workspace's `publish` command in the worktree."""

    title: str
    """What the work is, in one line."""
    report: str
    """The agent's last reply."""


class DiscardJob(Job, tag="discard", kw_only=True):
    """Keep the work reachable for 30 days, and remove the worktree and its branch."""

    title: str
    """What the work is, in one line."""


class PruneJob(Job, tag="prune", kw_only=True):
    """Remove the worktree and its branch, or refuse if they hold anything that hasn't landed."""


class SecondCheck(Wire):
    """How the check did with the protected paths as they were."""

    paths: tuple[str, ...]
    """The protected paths that had been added, changed or deleted."""
    exit_code: int
    """The check's exit code."""
    output: str = ""
    """The end of what it printed."""


class Refused(Wire):
    """Why a job left everything as it was."""

    reason: Literal["conflict", "check_failed", "invalid_state"]
    """The error that its caller gets."""
    message: str
    """The cause, in words."""
    paths: tuple[str, ...] = ()
    """The files that conflict, that are in the way, or that are protected and changed."""


class DiffRead(InFolder, kw_only=True):
    """Asks a harness for changes in full."""

    action_id: str | None = None
    """A turn or an undo. Without it, the whole session."""
    path: str | None = None
    """Only this file, or what is in this folder."""
    landed: str | None = None
    """The merge commit, if the worktree is gone because it landed."""
    discarded: str | None = None
    """The commit that holds the work, if the worktree is gone because it was discarded."""


class RepositoryCheck(Wire):
    """Asks a harness whether a worktree could be made of a workspace."""

    workspace: str
    """The id of the workspace."""
    workspace_path: str | None = None
    """Its folder, if it was added with `workspace.add`."""
    base: str | None = None
    """The branch or commit to start from. By default it is the workspace's `HEAD`."""


class RepositoryChecked(Wire):
    problem: str | None = None
    """Why no worktree could be made. Absent if one could."""
