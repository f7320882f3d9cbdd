"""What the shell offers for a task's key, a session, an agent or a workspace."""

import asyncio
import logging
import os
import re
import shlex
from collections.abc import AsyncIterator, Callable, Container
from contextlib import suppress

import anyio
import click
from click.shell_completion import CompletionItem

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery, lookup
from turnkeeper_cli.failures import Failure
from turnkeeper_client import Client, RpcError, connect
from turnkeeper_protocol import methods
from turnkeeper_protocol.sessions import SessionList
from turnkeeper_protocol.tasks import TaskInfo, TaskList

Offers = AsyncIterator[tuple[str, str]]
"""Values, each with a few words about it."""

_PATIENCE_S = 2
_MOST = 100
# By command, whether the tasks that it is offered may be archived ones, and may be others.
_ARCHIVED = {"restore": (True,), "delete": (True, False), "show": (True, False)}
_PLAIN_IN_BASH = re.compile(r"[\w@%+,./-]+")


def _completes(
    find: Callable[[Client, click.Context, str], Offers],
) -> Callable[[click.Context, click.Parameter, str], list[CompletionItem[str]]]:
    """Whatever goes wrong, it prints nothing across the line that is being typed."""

    def complete(
        ctx: click.Context, param: click.Parameter, typed: str
    ) -> list[CompletionItem[str]]:
        found: dict[str, str] = {}
        given = ctx.params.get(param.name or "")
        named = given if isinstance(given, tuple) else ()

        async def ask() -> None:
            url = discovery.server_url()
            opening = connect(url, discovery.token_for(url), tls=discovery.tls_for(url))
            with anyio.move_on_after(_PATIENCE_S):
                async with opening as client:
                    found.update([offer async for offer in find(client, ctx, typed)])

        logging.disable()
        with suppress(Failure, RpcError, OSError):
            asyncio.run(ask())
        return [
            CompletionItem(word, help=terminal.one_line(about, 50))
            for value, about in found.items()
            if value not in named and (word := _for_this_shell(value))
        ]

    return complete


def _for_this_shell(value: str) -> str | None:
    """Someone else may have chosen a key, so it must arrive as one word, or not at all."""
    shell = os.environ.get("_TURNKEEPER_COMPLETE", "").partition("_")[0]
    if terminal.literal(value) != value or (shell == "fish" and "," in value):
        return None  # click's script for fish would cut it at the comma.
    if shell == "bash" and not _PLAIN_IN_BASH.fullmatch(value):
        value = shlex.quote(value)  # The other shells quote by themselves.
    # click's scripts for these two take one level of backslashes away.
    return value.replace("\\", "\\\\") if shell in ("bash", "zsh") else value


async def _tasks(
    client: Client, typed: str, archived: Container[bool] = (False,)
) -> list[TaskInfo]:
    """The server finds the text anywhere in a key or a heading, so a page may hold no match."""
    wanted = TaskList(True in archived, search=typed or None)
    tasks: list[TaskInfo] = []
    while True:
        page = await client.call(methods.TASK_LIST, wanted)
        starting = (each for each in page.tasks if each.key.startswith(typed))
        tasks += [each for each in starting if bool(each.archived_at) in archived]
        wanted.cursor = page.next_cursor
        if not wanted.cursor or len(tasks) >= _MOST:
            return tasks[:_MOST]


@_completes
async def task_keys(client: Client, ctx: click.Context, typed: str) -> Offers:
    for task in await _tasks(client, typed, _ARCHIVED.get(ctx.command.name or "", (False,))):
        yield task.key, task.heading


@_completes
async def sessions(client: Client, _: click.Context, typed: str) -> Offers:
    """A task's key names the session of its latest run."""
    page = await client.call(methods.SESSION_LIST, SessionList(id_prefix=typed, limit=_MOST))
    for session in page.sessions:
        yield session.agent_session_id, session.title or ""
    for task in await _tasks(client, typed):
        if task.session_id:
            yield task.key, task.heading


@_completes
async def agents(client: Client, _: click.Context, typed: str) -> Offers:
    for harness in await lookup.harnesses(client):
        for agent in harness.agents:
            if agent.id.startswith(typed):
                yield agent.id, f"on {harness.name}"


@_completes
async def workspaces(client: Client, _: click.Context, typed: str) -> Offers:
    """Those that can be removed."""
    for harness in await lookup.harnesses(client):
        for name in harness.added_workspaces:
            if name.startswith(typed):
                yield name, f"on {harness.name}"


def files(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem[str]]:
    """For an argument that is a file or a text, and so can't have click's type for paths."""
    return [CompletionItem(typed, type="file")]
