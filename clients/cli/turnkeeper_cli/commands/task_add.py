"""`turnkeeper task add`, which is long enough to stand apart from the other task commands."""

import re
from itertools import chain, count
from typing import Any

import click

from turnkeeper_cli.connection import lookup
from turnkeeper_cli.inputs import completion, options
from turnkeeper_cli.inputs.task_options import TaskChoice, checked, task_options
from turnkeeper_cli.inputs.task_source import read_source
from turnkeeper_cli.output.task_plan import report_plan
from turnkeeper_client import Client, Reason, RpcError
from turnkeeper_protocol import methods
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.tasks import TaskCreate
from turnkeeper_protocol.wire import JsonObject


@click.command("add")
@click.argument("words", metavar="[FILE | TEXT...]", nargs=-1, shell_complete=completion.files)
@click.option("--key", help="Its name. By default, the file's name or the text's first words.")
@task_options
@options.connected
async def add(
    client: Client,
    words: tuple[str, ...],
    key: str | None,
    wait: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Add a task from a file, from text or from stdin, to run in this folder.

    A file may begin with fields, as in the inbox. Options win over those.
    """
    choice = TaskChoice.of(**given)
    fields, file_key = read_source(words)
    fields = choice.over(fields)
    default = await _choose_workspace(client, fields)
    fields = choice.with_permissions(fields, default)

    stem = "-".join(re.findall(r"[^\W_]+", fields["content"][:200].lower())[:5])[:40] or "task"
    own_key = fields.get("key", file_key) if key is None else key
    for candidate in (
        [own_key] if own_key is not None else chain([stem], (f"{stem}-{n}" for n in count(2)))
    ):
        try:
            await client.call(methods.TASK_CREATE, checked(fields | {"key": candidate}, TaskCreate))
            break
        except RpcError as error:
            if own_key is not None or error.reason is not Reason.TASK_EXISTS:
                raise
    await report_plan(client, candidate, f"Added {candidate}.", as_json, wait)


async def _choose_workspace(client: Client, fields: JsonObject) -> Permissions:
    """Returns the permissions that a task has there by default."""
    if fields.get("scratch"):
        return "ask"
    offered = await lookup.harnesses(client)
    wanted = fields.get("workspace"), fields.get("harness"), fields.get("agentPreset")
    place = await lookup.workspace_for_work(client, offered, *wanted)
    fields["harness"], fields["workspace"] = place
    return lookup.default_permissions(offered, place)
