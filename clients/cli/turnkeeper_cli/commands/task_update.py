"""`turnkeeper task update`, and what it shares with `task edit` and `task show --file`."""

from typing import Any, NamedTuple

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands.task_review import key_argument
from turnkeeper_cli.connection import lookup
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import completion, options
from turnkeeper_cli.inputs.task_options import (
    TaskChoice,
    checked,
    fields_set_by,
    overlaid,
    task_options,
)
from turnkeeper_cli.inputs.task_source import read_source
from turnkeeper_cli.output.task_plan import report_plan
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.task_files.fields import FIELDS, RULE_LINES, loosely
from turnkeeper_protocol.task_files.writer import as_json
from turnkeeper_protocol.tasks import TaskGet, TaskInfo, TaskUpdate
from turnkeeper_protocol.wire import JsonObject

# `task add` fills these in from the folder, so a file that was written by hand lacks them.
_PLACE = ("workspace", "harness", "scratch")


class StoredTask(NamedTuple):
    """A task as it was read. `fields` are the params that would create it again."""

    info: TaskInfo
    fields: JsonObject
    version: str

    @classmethod
    async def read(cls, client: Client, key: str) -> "StoredTask":
        detail = await client.call(methods.TASK_GET, TaskGet(key))
        if detail.fields is None or detail.version is None:
            raise Failure("the server doesn't say which fields a task sets", "Upgrade the server.")
        fields = {"key": detail.task.key, **detail.fields, "content": detail.task.body}
        return cls(detail.task, fields, detail.version)

    def changes_to(self, wanted: JsonObject) -> JsonObject:
        """A field that is no longer wanted is None."""
        wanted = as_json({"key": self.info.key} | wanted)
        if wanted["key"] != self.info.key:
            message = f"the key is given as {wanted['key']!r}, but a task's key can't change"
            raise Failure(message, "`turnkeeper task add` makes another task.", Exit.USAGE)
        names = (name for name in self.fields | wanted if self.fields.get(name) != wanted.get(name))
        return {name: wanted.get(name) for name in names}

    async def save(self, client: Client, changes: JsonObject) -> None:
        """It is refused if the task has been updated since it was read."""
        if changes:
            params = changes | {"key": self.info.key, "expectedVersion": self.version}
            await client.call(methods.TASK_UPDATE, checked(params, TaskUpdate))

    def in_words(self, changes: JsonObject) -> str:
        if not changes:
            return f"Nothing in {self.info.key} has changed."
        names = (name + " (cleared)" * (value is None) for name, value in changes.items())
        return f"Updated {self.info.key}: {', '.join(names)}."


def _field_names(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> list[str]:
    fixed = ("key", "content", *RULE_LINES)
    known = {name: field.encode_name for name, field in FIELDS.items() if name not in fixed}
    names = [name for each in typed for name in each.split(",")]
    if unknown := [name for name in names if loosely(name) not in known]:
        listed = ", ".join(known.values())
        raise click.BadParameter(f"{unknown[0]!r} can't be cleared. These can: {listed}")
    return [known[loosely(name)] for name in names]


@click.command("update")
@key_argument
@click.argument("words", metavar="[FILE | TEXT...]", nargs=-1, shell_complete=completion.files)
@click.option(
    "--clear",
    metavar="FIELD",
    multiple=True,
    callback=_field_names,
    help="Take this field back to its default. Repeat it for more.",
)
@click.option(
    "--replace", is_flag=True, help="Clear all that isn't given, except where the task works."
)
@task_options
@options.connected
async def update(
    client: Client,
    key: str,
    words: tuple[str, ...],
    clear: list[str],
    replace: bool,
    wait: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Change a task's prompt or fields. What you don't give stays as it is.

    It takes a file, text, or `-` for stdin, and the options of `task add`. Their defaults don't
    apply here, so the task doesn't move to this folder.
    """
    choice = TaskChoice.of(**given)
    if empty := [each for each in given["settings"] if not fields_set_by((each,))]:
        raise click.UsageError(f"--set {empty[0]} sets nothing. To clear a field, use --clear.")
    if replace and not words:
        raise click.UsageError("--replace goes with a file or a text.")
    if not (words or clear or choice.fields or choice.at or choice.permissions.is_given):
        raise click.UsageError("Give a file, a text or an option, or use `turnkeeper task edit`.")
    if both := [name for name in clear if name in choice.over({})]:
        raise click.UsageError(f"`{both[0]}` is both set and cleared.")
    source, file_key = read_source(words) if words else ({}, None)

    stored = await StoredTask.read(client, key)
    kept = {name: value for name, value in stored.fields.items() if not replace or name in _PLACE}
    wanted = {name: value for name, value in overlaid(kept, source).items() if name not in clear}
    wanted = choice.over(wanted)
    wanted = choice.with_permissions(wanted, await _default_permissions(client, stored, wanted))
    await stored.save(client, changes := stored.changes_to(wanted))

    unmentioned = [
        name for name in stored.fields if name not in {"key", *_PLACE, *source, *changes}
    ]
    if file_key is not None and unmentioned and not replace:
        listed = ", ".join(unmentioned)
        terminal.note(f"Kept what the file doesn't set: {listed}. --replace clears that.", "yellow")
    await report_plan(client, key, stored.in_words(changes), as_json, wait, stored.info)


async def _default_permissions(
    client: Client, stored: StoredTask, wanted: JsonObject
) -> Permissions:
    """Those that the task has if it sets none."""
    has_moved = any(wanted.get(name) != stored.fields.get(name) for name in _PLACE)
    if "permissions" not in stored.fields and not has_moved:
        return stored.info.permissions
    workspace = wanted.get("workspace") if has_moved else stored.info.workspace
    place = lookup.WorkspaceRef(wanted.get("harness"), workspace)
    return lookup.default_permissions(await lookup.harnesses(client), place)
