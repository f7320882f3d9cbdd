"""What several commands take: a connection, a session, `--json` and text."""

import asyncio
import io
import os
import sys
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import connecting, lookup, own_sessions
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import completion
from turnkeeper_client import Client
from turnkeeper_protocol.changes import Isolation
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.questions import Confinement
from turnkeeper_protocol.sessions import SessionInfo

AsyncCommand = Callable[..., Awaitable[None]]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("-y", "--yes", is_flag=True, help="Don't ask first.")
session_option = click.option(
    "-s",
    "--session",
    "session_id",
    metavar="ID",
    shell_complete=completion.sessions,
    help="A session's id, the start of it, or a task's key. By default, this folder's session.",
)
agent_option = click.option(
    "-a",
    "--agent",
    shell_complete=completion.agents,
    help="An agent's id, as `turnkeeper doctor` lists it.",
)
workspace_option = click.option("--workspace", help="A workspace's id. By default, this folder.")
harness_option = click.option("--harness", help="A harness's name, if several fit.")
turn_argument = click.argument("turn", required=False)
worktree_option = click.option(
    "--worktree", is_flag=True, help="Work on a branch of its own, in a git worktree."
)
base_option = click.option(
    "--base", metavar="REF", help="The branch or commit that the worktree starts from."
)


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for all that is stored.",
)
database_option = click.option(
    "--database",
    metavar="URL",
    envvar="TURNKEEPER_DATABASE",
    help="postgresql://USER@HOST/NAME or sqlite:///PATH. By default, a file in DIR.",
)
json_logs_option = click.option("--json-logs", is_flag=True, help="Log JSON lines to stderr.")


def confirm(question: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise click.UsageError("Give --yes to delete without being asked.")
    if not yes:
        click.confirm(question, abort=True)


def connected(command: AsyncCommand, *, stays: bool = False) -> Callable[..., None]:
    """Run the command with a client as its first argument. One that `stays` outlasts any outage."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        async def with_client() -> None:
            async with connecting.server(stays=stays or bool(arguments.get("wait"))) as client:
                await command(client, **arguments)

        arguments["as_json"] |= click.get_current_context().meta.get("as_json", False)
        terminal.log_to_stderr("%(message)s")
        asyncio.run(with_client())

    return json_option(run)


def in_session(
    command: AsyncCommand,
    *,
    stays: bool = False,
    by_default: Callable[[Client], Awaitable[SessionInfo]] = own_sessions.last_used,
) -> Callable[..., None]:
    """Like `connected`, with the chosen session as the second argument."""

    @wraps(command)
    async def with_session(client: Client, session_id: str | None, **arguments: Any) -> None:
        name = named_session(session_id)
        found = await (by_default(client) if name is None else lookup.find_session(client, name))
        await command(client, client.session(found.agent_session_id), **arguments)

    return session_option(connected(with_session, stays=stays))


def named_session(own: str | None) -> str | None:
    """The nearest wins: the command's option, its group's, then the environment."""
    group = click.get_current_context().meta.get("session_id")
    given = (own, group, os.environ.get("TURNKEEPER_SESSION") or None)
    if (named := next((each for each in given if each is not None), None)) == "":
        # Most likely an unset shell variable. This folder's session isn't what was meant.
        raise click.UsageError("The session's id is empty.")
    return named


def isolation_of(worktree: bool, base: str | None) -> Isolation:
    if base is not None and not worktree:
        raise click.UsageError("--base goes with --worktree.")
    return "worktree" if worktree else "none"


sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(get_args(Confinement)),
    help="The least sandbox for the work. With workspace, it can write only in its own folder.",
)


def text_from(words: tuple[str, ...]) -> str:
    """The words as one text. With none, or with a last word of `-`, stdin is read too."""
    if words and words[-1] != "-":
        return " ".join(words)
    if sys.stdin.isatty():
        terminal.note("Type the prompt, then Ctrl-D on a line of its own.")
    reader = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    try:
        piped = reader.read(LIMITS.prompt_bytes + 2)
    except UnicodeDecodeError:
        raise Failure("stdin is not UTF-8 text", "Convert it with `iconv`.", Exit.USAGE) from None
    reader.detach()  # Or it would close stdin.
    if len(piped) > LIMITS.prompt_bytes + 1:
        message = f"stdin is over the limit of {LIMITS.prompt_bytes} bytes a prompt"
        raise Failure(message, "Put it in a file, and tell the agent where that is.")
    return "\n\n".join(filter(None, [" ".join(words[:-1]), piped.removesuffix("\n")]))
