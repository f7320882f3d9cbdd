"""`turnkeeper task archive`, `restore` and `delete`, which take several keys."""

from typing import Any

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import completion, options
from turnkeeper_cli.output.results import report_each
from turnkeeper_cli.output.task_wording import when_next
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import Archived, ArchiveResult, TaskGet, TaskKeys
from turnkeeper_protocol.tidying import MOST_AT_ONCE
from turnkeeper_protocol.wording import counted

keys_argument = click.argument(
    "keys",
    metavar="KEY...",
    nargs=-1,
    required=True,
    callback=lambda _ctx, _param, keys: tuple(dict.fromkeys(keys)),
    shell_complete=completion.task_keys,
)


async def _results(
    client: Client, method: methods.Method[TaskKeys, Archived], keys: tuple[str, ...]
) -> list[ArchiveResult]:
    """The refusal of a single task is the command's error, with its own advice and exit code."""
    if len(keys) == 1:
        await client.call(method, TaskKeys(keys[0]))
        return [ArchiveResult(keys[0], ok=True)]
    return await _in_calls(client, method, keys)


async def _in_calls(
    client: Client, method: methods.Method[Any, Archived], keys: tuple[str, ...]
) -> list[ArchiveResult]:
    results = []
    for start in range(0, len(keys), MOST_AT_ONCE):
        some = TaskKeys(keys=keys[start : start + MOST_AT_ONCE])
        results += (await client.call(method, some)).results or []
    return results


@click.command()
@keys_argument
@options.connected
async def archive(client: Client, keys: tuple[str, ...], as_json: bool) -> None:
    """Hide tasks, and never run them."""
    results = await _in_calls(client, methods.TASK_ARCHIVE, keys)
    report_each(as_json, results, ((f"Archived {each.key}.", each.error) for each in results))


@click.command()
@keys_argument
@options.connected
async def restore(client: Client, keys: tuple[str, ...], as_json: bool) -> None:
    """Bring archived tasks back."""

    async def in_words(key: str) -> str:
        task = (await client.call(methods.TASK_GET, TaskGet(key))).task
        return f"Restored {key}. Next run: {when_next(task)}"

    results = await _results(client, methods.TASK_RESTORE, keys)
    lines = [(await in_words(each.key) if each.ok else "", each.error) for each in results]
    report_each(as_json, results, lines)


@click.command()
@keys_argument
@options.yes_option
@options.connected
async def delete(client: Client, keys: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Delete tasks. Their runs' sessions, folders and worktrees stay."""
    named = terminal.one_line(", ".join(keys), 500)
    options.confirm(f"Delete {counted(len(keys), 'task')}: {named}?", yes)
    results = await _results(client, methods.TASK_DELETE, keys)
    report_each(as_json, results, ((f"Deleted {each.key}.", each.error) for each in results))
