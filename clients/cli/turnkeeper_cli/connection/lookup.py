"""From what people type, or the folder that they stand in, to ids."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_client import Client, Reason, RpcError, Session
from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import ActionList
from turnkeeper_protocol.harness import HarnessInfo, WorkspaceAdd
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.sessions import SessionInfo, SessionList
from turnkeeper_protocol.tasks import TaskGet, TaskInfo
from turnkeeper_protocol.wire import NoParams

_SHORT = 8
# A UUIDv7 starts with the time, and its first eight digits stay the same for a minute.
_THROUGH_MILLISECONDS = 13


class WorkspaceRef(NamedTuple):
    """A workspace, and the harness that offers it."""

    harness: str | None
    workspace: str | None


def short_id(full: str, among: Iterable[str] = ()) -> str:
    """A prefix that tells this id from the others."""
    least = _THROUGH_MILLISECONDS if full[14:15] == "7" else _SHORT
    others = [each for each in among if each != full]
    prefixes = (full[:length] for length in range(least, len(full)))
    return next((p for p in prefixes if not any(each.startswith(p) for each in others)), full)


def only_match(what: str, prefix: str, candidates: Iterable[str], advice: str) -> str:
    matches = [each for each in candidates if prefix and each.startswith(prefix.lower())]
    if not matches:
        raise Failure(f"no {what} starts with {prefix!r}", advice)
    if len(matches) > 1:
        listed = ", ".join(short_id(each, matches) for each in matches)
        raise Failure(f"{prefix!r} could be {listed}", "Give more of the id.", Exit.USAGE)
    return matches[0]


async def find_session(client: Client, name: str) -> SessionInfo:
    """By the start of its id, or its task's key."""

    async def starting(prefix: str) -> dict[str, SessionInfo]:
        page = await client.call(methods.SESSION_LIST, SessionList(id_prefix=prefix, limit=10))
        return {each.agent_session_id: each for each in page.sessions}

    advice = "See them all with `turnkeeper session list`."
    found = await starting(name)
    if (found and len(name) >= _SHORT) or not (task := await _task_named(client, name)):
        return found[only_match("session", name, found, advice)]
    if not task.executions:
        raise Failure(f"the task {name!r} has no session, since it hasn't run yet")
    latest = task.executions[-1].session_id
    if found.keys() - {latest}:
        advice = f"The task's latest session is {short_id(latest, found)}."
        raise Failure(f"{name!r} is a task's key and the start of an id", advice, Exit.USAGE)
    if info := (await starting(latest)).get(latest):
        return info
    raise Failure(f"the session of the latest run of {name!r} has been deleted", advice)


async def _task_named(client: Client, key: str) -> TaskInfo | None:
    try:
        return (await client.call(methods.TASK_GET, TaskGet(key))).task
    except RpcError as error:
        if error.reason in (Reason.NOT_FOUND, Reason.FORBIDDEN, Reason.INVALID_PARAMS):
            return None
        raise


async def find_entry(client: Client, session: Session, reference: str) -> str:
    """A place in the queue, counted from 1, or an id's prefix."""
    if not (reference.isdecimal() and len(reference) <= 2):
        return await find_action(client, session, reference)
    entries = (await session.snapshot()).entries
    if not 1 <= int(reference) <= len(entries):
        message = f"there is no entry {reference}: {len(entries)} waiting"
        raise Failure(message, "See them with `turnkeeper queue`.")
    return entries[int(reference) - 1].action_id


async def find_action(client: Client, session: Session, prefix: str) -> str:
    page = await client.call(methods.ACTION_LIST, ActionList(session.id, prefix, limit=50))
    waiting = [each.action_id for each in page.actions if each.state == "queued"]
    candidates = waiting or [each.action_id for each in page.actions]
    return only_match("entry", prefix, candidates, "See them with `turnkeeper queue`.")


async def harnesses(client: Client) -> list[HarnessInfo]:
    return (await client.call(methods.OPTIONS_GET, NoParams())).harnesses


def workspace_of_folder(
    client: Client, offered: list[HarnessInfo], harness: str | None, here: Path | None = None
) -> WorkspaceRef | None:
    """The workspace that the working folder is, or is part of."""
    if not discovery.is_this_machine(client.url):
        return None
    # Another machine may have the same path, so an admin's folder means the built-in harness.
    harness = harness or (client.built_in_harness if client.principal.role == "admin" else None)
    for folder in folders_up_to_repository(here or Path.cwd()):
        for each in offered:
            for workspace in each.workspaces:
                if workspace.path == str(folder) and harness in (None, each.name):
                    return WorkspaceRef(each.name, workspace.id)
    return None


async def workspace_for_work(
    client: Client,
    offered: list[HarnessInfo],
    workspace: str | None,
    harness: str | None,
    agent: str | None,
    here: Path | None = None,
) -> WorkspaceRef:
    """The named workspace, or this folder's, which an admin's first use of it makes."""
    if workspace is not None:
        return WorkspaceRef(harness, workspace)
    offered = sorted(offered, key=lambda each: all(a.id != agent for a in each.agents))
    if place := workspace_of_folder(client, offered, harness, here):
        return place
    may_add = client.principal.role == "admin" and discovery.is_this_machine(client.url)
    if may_add and (built_in := client.built_in_harness) and harness in (None, built_in):
        added = await client.call(methods.WORKSPACE_ADD, WorkspaceAdd(str(here or Path.cwd())))
        return WorkspaceRef(built_in, added.id)
    names = ", ".join(sorted({ws.id for each in offered for ws in each.workspaces})) or "none"
    raise Failure(
        "this folder is not a workspace that you can use",
        f"Name one with --workspace (on offer: {names}), or a session with --session. "
        "`turnkeeper session create --scratch` needs no workspace.",
    )


def default_permissions(offered: list[HarnessInfo], place: WorkspaceRef) -> Permissions:
    """What a new session or task gets there, unless it says otherwise."""
    workspaces = (
        ws for each in offered if place.harness in (None, each.name) for ws in each.workspaces
    )
    return next((ws.permissions for ws in workspaces if ws.id == place.workspace), None) or "ask"


def folders_up_to_repository(here: Path) -> Iterator[Path]:
    """This folder, and inside a git repository those above it up to the repository's top."""
    folders = [here, *(each for each in here.parents if each != Path.home())]
    tops = (index for index, folder in enumerate(folders) if (folder / ".git").exists())
    yield from folders[: next(tops, 0) + 1]
