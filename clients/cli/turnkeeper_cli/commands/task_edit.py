"""`turnkeeper task edit`. The file that is edited is removed only once it holds nothing unsaved."""

import os
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands.task_review import key_argument
from turnkeeper_cli.commands.task_update import StoredTask
from turnkeeper_cli.connection import connecting
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import editing, options
from turnkeeper_cli.inputs.task_source import read_source
from turnkeeper_cli.output.task_plan import report_plan
from turnkeeper_client import Client, Reason, RpcError
from turnkeeper_protocol.task_files.writer import write_task
from turnkeeper_protocol.wire import JsonObject


class _Overtaken(Failure):
    """Someone has changed what the edit changes too. Editing it again can't mend that."""


@click.command("edit")
@key_argument
@partial(options.connected, stays=True)
async def edit(client: Client, key: str, as_json: bool) -> None:
    """Open a task in $EDITOR as a task file, and save what you change."""
    async with client.within_outage(connecting.patience()):
        opened = await StoredTask.read(client, key)
    if opened.info.level != "owner":
        raise Failure(f"only the owner of {key!r} can change it", exit_code=Exit.NO_ACCESS)
    if opened.info.status == "running":
        terminal.note(f"{key} is running. An edit can be saved only once it has ended.", "yellow")

    original = write_task(opened.fields).encode()
    descriptor, name = tempfile.mkstemp(prefix="task-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(original)
    draft = Path(name)
    try:
        changes = await _edit_until_saved(client, opened, draft)
    except BaseException:
        if draft.exists() and draft.read_bytes() != original:
            again = shlex.join(["turnkeeper", "task", "update", key, "--replace", name])
            terminal.note(
                f"What you wrote is in {name}. Once it is right, save it with:\n  {again}", None
            )
        else:
            draft.unlink(missing_ok=True)
        raise
    draft.unlink()
    async with client.within_outage(connecting.patience()):
        await report_plan(client, key, opened.in_words(changes), as_json)


async def _edit_until_saved(client: Client, opened: StoredTask, draft: Path) -> JsonObject:
    while True:
        await editing.while_connected(partial(click.edit, filename=str(draft)))
        try:
            changes = opened.changes_to(read_source((str(draft),))[0])
            async with client.within_outage(connecting.patience()):
                await _save_beside_others(client, opened, changes)
        except (Failure, RpcError) as error:
            if isinstance(error, _Overtaken) or not sys.stdin.isatty():
                raise
            terminal.note(f"Not saved: {error}", "red")
            click.confirm("Edit it again?", default=True, abort=True, err=True)
        else:
            return changes


async def _save_beside_others(client: Client, opened: StoredTask, changes: JsonObject) -> None:
    """What someone has changed meanwhile stays, so the two must not be about the same field."""
    current, theirs = opened, []
    while True:
        try:
            await current.save(client, changes)
            break
        except RpcError as error:
            if error.reason is not Reason.VERSION_CONFLICT:
                raise
        current = await StoredTask.read(client, opened.info.key)
        if current.info.created_at != opened.info.created_at:
            raise _Overtaken("the task was deleted while you edited it, and another has its key")
        others = opened.changes_to(current.fields)
        if both := [name for name in others if changes.get(name, others[name]) != others[name]]:
            raise _Overtaken(
                f"someone changed {', '.join(both)} while you edited the task, so nothing is saved",
                "Before you save over that, see it with `turnkeeper task show --file`.",
            )
        theirs = [name for name in others if name not in changes]
    if theirs:
        terminal.note(f"Someone changed {', '.join(theirs)} meanwhile, and that stays.", "yellow")
