"""`turnkeeper task add`, which is long enough to stand apart from the other task commands."""

import os
import re
import sys
import unicodedata
from itertools import chain, count
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import lookup
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.inputs.permissions import PermissionChoice, night_option, permission_options
from turnkeeper_cli.output.run_ending import (
    has_its_result,
    report_ending,
    report_last_ending,
    wait_for,
)
from turnkeeper_cli.output.task_wording import is_prechecking, plan_of, precheck_skip, warnings_for
from turnkeeper_client import Client, Reason, RpcError
from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import AgentOffer
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.task_files.fields import TaskFileError, fields_from
from turnkeeper_protocol.task_files.reader import FILE_BYTES, SUFFIXES, read_task
from turnkeeper_protocol.tasks import (
    Land,
    OnInterrupt,
    TaskCreate,
    TaskGet,
    TaskInfo,
)
from turnkeeper_protocol.validation import explained
from turnkeeper_protocol.wire import JsonObject

_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,8}$")
_WORDS_IN_A_NAME = 3


def _read_source(words: tuple[str, ...]) -> tuple[JsonObject, str | None]:
    """Return the content with any fields in it, and the key that a file's name gives."""
    text = " ".join(words)
    if len(words) > 1 and all(map(_names_a_file, words)):
        raise click.UsageError("Give one file at a time.")
    name = "stdin" if text in ("", "-") else text if _names_a_file(text) else "the text"
    if name == "stdin" and sys.stdin.isatty():
        terminal.note("Type the task, then Ctrl-D on a line of its own.")
    try:
        if name == "the text":
            return read_task(os.fsencode(text)), None
        with click.open_file(text or "-", "rb") as file:
            key = None if name == "stdin" else Path(text).stem
            return read_task(file.read(FILE_BYTES + 1), Path(text).suffix), key
    except OSError as error:
        advice = "If that is the prompt and no file's name, give it on stdin."
        raise Failure(f"can't read {name}: {error.strerror}", advice, Exit.USAGE) from None
    except TaskFileError as error:
        raise Failure(f"{name}: {error}") from None


def _names_a_file(text: str) -> bool:
    """A mistyped file's name mustn't become the whole of a night's task."""
    if "://" in text or "\n" in text or not (words := text.split()):
        return False
    if os.path.isfile(text):  # noqa: PTH113
        return True
    # `/review` is a command for the agent, and no folder.
    folder = text.rpartition("/")[0]
    is_in_a_folder = os.path.isdir(folder)  # noqa: PTH112
    if len(words) == 1:
        # In Chinese or Japanese, a whole sentence is one word.
        may_be_a_sentence = any(unicodedata.east_asian_width(each) == "W" for each in text)
        return bool(_SUFFIX.search(text) or is_in_a_folder or (folder and not may_be_a_sentence))
    if is_in_a_folder:
        return bool(_SUFFIX.search(text))
    is_about_a_file = os.path.exists(words[-1])  # noqa: PTH110
    is_short = len(words) <= _WORDS_IN_A_NAME or "/" in words[0][1:]
    return text.lower().endswith(SUFFIXES) and is_short and not is_about_a_file


def _settings(pairs: tuple[str, ...]) -> JsonObject:
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise click.UsageError(f"--set takes FIELD=VALUE, not {bare[0]!r}.")
    try:
        return fields_from([pair.partition("=")[::2] for pair in pairs])
    except TaskFileError as error:
        raise click.UsageError(f"--set: {error}") from None


@click.command("add")
@click.argument("words", metavar="[FILE | TEXT...]", nargs=-1)
@click.option("--key", help="Its name. By default, the file's name or the text's first words.")
@click.option("--at", help="When to run: 45m, 02:00, or a date.")
@click.option("--cron", metavar="EXPRESSION", help='When to run again and again: "0 2 * * *".')
@click.option(
    "--after",
    metavar="KEY",
    multiple=True,
    help="Start once this task is done, and from its work. Repeat it for more.",
)
@click.option(
    "--precheck",
    metavar="COMMAND",
    help="Run this in bash before the agent. Exit code 0 starts the run, and 1 skips it.",
)
@click.option("--check", metavar="COMMAND", help="It is done only if this exits with 0 in bash.")
@click.option(
    "--protect",
    metavar="GLOB",
    multiple=True,
    help="The check must also pass with these paths as they were. Repeat it for more. By default, "
    "tests, their configuration and the check's scripts.",
)
@click.option("--no-protect", is_flag=True, help="Take the check's word, whatever was changed.")
@night_option
@options.worktree_option
@options.base_option
@click.option(
    "--land",
    type=click.Choice(get_args(Land)),
    help="With auto, a run merges its worktree once the merged work passes the check.",
)
@click.option(
    "--on-interrupt",
    "onInterrupt",
    type=click.Choice(get_args(OnInterrupt)),
    help="What a run does when its harness restarts. By default, continue.",
)
@click.option("-w", "--wait", is_flag=True, help="Go on until a run ends. Exit 5 if it isn't done.")
@click.option("--timeout", callback=times.milliseconds, help="The longest run: 45m, 2h.")
@click.option("--scratch", is_flag=True, help="Work in an empty folder, not in this one.")
@click.option("--set", "settings", metavar="FIELD=VALUE", multiple=True, help="Any other field.")
@options.agent_option
@options.workspace_option
@options.harness_option
@permission_options
@options.sandbox_option
@options.connected
async def add(
    client: Client,
    words: tuple[str, ...],
    key: str | None,
    at: str | None,
    after: tuple[str, ...],
    protect: tuple[str, ...],
    no_protect: bool,
    night: bool,
    permissions: PermissionChoice,
    worktree: bool,
    wait: bool,
    timeout: int | None,
    scratch: bool,
    settings: tuple[str, ...],
    agent: str | None,
    as_json: bool,
    **named: Any,
) -> None:
    """Add a task from a file, from text or from stdin, to run in this folder.

    A file may begin with fields, as in the inbox. Options win over those.
    """
    if protect and no_protect:
        raise click.UsageError("Give --protect or --no-protect, not both.")
    fields, file_key = _read_source(words)
    fields |= _settings(settings)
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
    }
    named["schedule"] = (
        times.future_in(at, fields.get("timezone")).isoformat(timespec="seconds") if at else None
    )
    fields |= {name: value for name, value in named.items() if value is not None}
    default = await _choose_workspace(client, fields, scratch)
    present = (
        msgspec.convert(fields["permissions"], Permissions) if "permissions" in fields else default
    )
    if chosen := permissions.applied_to(present):
        fields["permissions"] = chosen

    stem = "-".join(re.findall(r"[^\W_]+", fields["content"][:200].lower())[:5])[:40] or "task"
    own_key = fields.get("key", file_key) if key is None else key
    for candidate in (
        [own_key] if own_key is not None else chain([stem], (f"{stem}-{n}" for n in count(2)))
    ):
        try:
            await client.call(methods.TASK_CREATE, _checked(fields | {"key": candidate}))
            break
        except RpcError as error:
            if own_key is not None or error.reason is not Reason.TASK_EXISTS:
                raise
    task = (await client.call(methods.TASK_GET, TaskGet(candidate))).task
    if not (wait and as_json):
        terminal.report(as_json, task, f"Added {task.key}.")
    for label, fact in () if as_json else plan_of(task):
        terminal.say(f"  {label:8} {terminal.one_line(fact, 500)}")
    for warning in warnings_for(task, await _offer_for(client, task)):
        terminal.note(warning, "yellow")
    if wait:
        await _wait_for_first_run(client, task.key, as_json)


async def _wait_for_first_run(client: Client, key: str, as_json: bool) -> None:
    def is_over(task: TaskInfo) -> bool:
        if task.executions:
            return has_its_result(task.executions[0])
        one_is_coming = task.next_run_at or task.waiting or is_prechecking(task)
        return bool(precheck_skip(task)) or not one_is_coming

    task = await wait_for(client, key, is_over)
    if task.executions:
        report_ending(task, task.executions[0], as_json)
    else:
        report_last_ending(task, as_json)


async def _offer_for(client: Client, task: TaskInfo) -> AgentOffer:
    harnesses = (each for each in await lookup.harnesses(client) if each.name == task.harness)
    offers = (agent for each in harnesses for agent in each.agents if agent.id == task.agent)
    return next(offers, AgentOffer(task.agent))


async def _choose_workspace(client: Client, fields: JsonObject, scratch: bool) -> Permissions:
    """Returns the permissions that a task has there by default."""
    if scratch:
        fields["scratch"] = True
    if fields.get("scratch"):
        return "ask"
    offered = await lookup.harnesses(client)
    wanted = fields.get("workspace"), fields.get("harness"), fields.get("agentPreset")
    place = await lookup.workspace_for_work(client, offered, *wanted)
    fields["harness"], fields["workspace"] = place
    return lookup.default_permissions(offered, place)


def _checked(fields: JsonObject) -> TaskCreate:
    try:
        return msgspec.convert(msgspec.to_builtins(fields), TaskCreate)
    except msgspec.ValidationError as error:
        raise Failure(explained(error), exit_code=Exit.USAGE) from None
