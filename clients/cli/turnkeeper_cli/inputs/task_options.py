"""The options with which `task add` and `task update` set a task's fields."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeVar, get_args

import click
import msgspec

from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import completion, options, times
from turnkeeper_cli.inputs.permissions import PermissionChoice, night_option, permission_options
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.task_files.fields import TaskFileError, fields_from
from turnkeeper_protocol.tasks import Land, OnInterrupt, TaskFields
from turnkeeper_protocol.validation import explained
from turnkeeper_protocol.wire import JsonObject

F = TypeVar("F", bound=TaskFields)

# An option that `TaskChoice.of` doesn't name sets the field that has its name.
_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    click.option("--at", help="When to run: 45m, 02:00, or a date."),
    click.option("--cron", metavar="EXPRESSION", help='When to run again and again: "0 2 * * *".'),
    click.option(
        "--after",
        metavar="KEY",
        shell_complete=completion.task_keys,
        multiple=True,
        help="Start once this task is done, and from its work. Repeat it for more.",
    ),
    click.option(
        "--precheck",
        metavar="COMMAND",
        help="Run this in bash before the agent. Exit code 0 starts the run, and 1 skips it.",
    ),
    click.option(
        "--check", metavar="COMMAND", help="It is done only if this exits with 0 in bash."
    ),
    click.option(
        "--protect",
        metavar="GLOB",
        multiple=True,
        help="The check must also pass with these paths as they were. Repeat it for more. By "
        "default, tests, their configuration and the check's scripts.",
    ),
    click.option("--no-protect", is_flag=True, help="Take the check's word, whatever was changed."),
    night_option,
    options.worktree_option,
    options.base_option,
    click.option(
        "--land",
        type=click.Choice(get_args(Land)),
        help="With auto, a run merges its worktree once the merged work passes the check.",
    ),
    click.option(
        "--on-interrupt",
        "onInterrupt",
        type=click.Choice(get_args(OnInterrupt)),
        help="What a run does when its harness restarts. By default, continue.",
    ),
    click.option(
        "-w", "--wait", is_flag=True, help="Go on until a run ends. Exit 5 if it isn't done."
    ),
    click.option("--timeout", callback=times.milliseconds, help="The longest run: 45m, 2h."),
    click.option("--scratch", is_flag=True, help="Work in an empty folder, not in this one."),
    click.option(
        "--set", "settings", metavar="FIELD=VALUE", multiple=True, help="Any other field."
    ),
    options.agent_option,
    options.workspace_option,
    options.harness_option,
    permission_options,
    options.sandbox_option,
)


def task_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command takes `wait`, and gives all the others to `TaskChoice.of`."""
    return reduce(lambda inner, option: option(inner), reversed(_OPTIONS), command)


class TaskChoice(NamedTuple):
    """What the options ask for. The time and the permissions depend on the task's other fields."""

    fields: JsonObject
    at: str | None
    permissions: PermissionChoice

    @classmethod
    def of(
        cls,
        at: str | None,
        after: tuple[str, ...],
        protect: tuple[str, ...],
        no_protect: bool,
        night: bool,
        permissions: PermissionChoice,
        worktree: bool,
        timeout: int | None,
        scratch: bool,
        settings: tuple[str, ...],
        agent: str | None,
        **named: Any,
    ) -> "TaskChoice":
        if protect and no_protect:
            raise click.UsageError("Give --protect or --no-protect, not both.")
        if night:
            if scratch or named["sandbox"] not in (None, "workspace"):
                raise click.UsageError("--night goes without --scratch and --sandbox.")
            worktree, named["sandbox"], permissions = True, "workspace", permissions.for_a_night()
        named |= {
            "agentPreset": agent,
            "timeoutMs": timeout,
            "after": after or None,
            "isolation": "worktree" if worktree else None,
            "protect": protect if protect or no_protect else None,
            "scratch": scratch or None,
        }
        given = {name: value for name, value in named.items() if value is not None}
        return cls(fields_set_by(settings) | given, at, permissions)

    def over(self, fields: JsonObject) -> JsonObject:
        """All but the permissions."""
        fields = overlaid(fields, self.fields)
        if self.at:
            moment = times.future_in(self.at, fields.get("timezone"))
            fields["schedule"] = moment.isoformat(timespec="seconds")
        return fields

    def with_permissions(self, fields: JsonObject, default: Permissions) -> JsonObject:
        has_own = "permissions" in fields
        present = msgspec.convert(fields["permissions"], Permissions) if has_own else default
        chosen = self.permissions.applied_to(present)
        return fields | ({"permissions": chosen} if chosen else {})


def overlaid(under: JsonObject, over: JsonObject) -> JsonObject:
    """A workspace takes the place of `scratch`, and the other way round."""
    replaced = "workspace" if over.get("scratch") else "scratch" if over.get("workspace") else None
    return {name: value for name, value in under.items() if name != replaced} | over


def checked(fields: JsonObject, params: type[F]) -> F:
    try:
        return msgspec.convert(msgspec.to_builtins(fields), params)
    except msgspec.ValidationError as error:
        raise Failure(explained(error), exit_code=Exit.USAGE) from None


def fields_set_by(pairs: tuple[str, ...]) -> JsonObject:
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise click.UsageError(f"--set takes FIELD=VALUE, not {bare[0]!r}.")
    try:
        return fields_from([pair.partition("=")[::2] for pair in pairs])
    except TaskFileError as error:
        raise click.UsageError(f"--set: {error}") from None
