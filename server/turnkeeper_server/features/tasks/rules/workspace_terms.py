"""The defaults that a workspace gives its tasks, and which terms only a person may choose."""

from msgspec import UNSET
from msgspec.structs import replace

from turnkeeper_protocol.harness import WorkspaceOffer
from turnkeeper_protocol.tasks import TaskFields
from turnkeeper_server.features.tasks.model import Task

_FIELDS = ("check", "isolation", "sandbox")


def own_fields(task: Task) -> TaskFields:
    """Those that someone set."""
    return replace(task.chosen, **dict.fromkeys(task.inherited, UNSET))


def inherited_by(own: TaskFields, workspace: WorkspaceOffer | None) -> dict[str, object]:
    defaults = {name: getattr(workspace, name, None) for name in _FIELDS}
    return {name: value for name, value in defaults.items() if value and not getattr(own, name)}


def takes_a_person(own: TaskFields, workspace: WorkspaceOffer | None) -> bool:
    """Whether these fields run a command, weaken the check or give up the worktree."""
    leaves_worktree = own.isolation == "none" and workspace and workspace.isolation == "worktree"
    return bool(
        own.check or own.precheck or own.land or own.protect is not UNSET or leaves_worktree
    )


def is_outdated(task: Task, workspace: WorkspaceOffer | None) -> bool:
    """Whether the task lacks a default that its workspace has been given since."""
    own = own_fields(task)
    defaults = inherited_by(own, workspace).items()
    differs = any(getattr(task.chosen, name) != value for name, value in defaults)
    return differs or takes_a_person(own, workspace)
