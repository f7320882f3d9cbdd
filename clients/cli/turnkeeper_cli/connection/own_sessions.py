"""Which session a person means when they name none.

It is their newest in the folder itself or their newest with a worktree, whichever they prompted
last. A command that takes work back or lands it doesn't guess if another could be meant.
"""

from collections.abc import Callable
from pathlib import Path

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery, lookup
from turnkeeper_cli.connection.lookup import WorkspaceRef, short_id
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import ActionList
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.sessions import SessionCreate, SessionInfo, SessionList
from turnkeeper_protocol.wording import start_of

_ACTIONS_READ = 20
_CHOICES_LISTED = 10


async def last_used(client: Client) -> SessionInfo:
    """In the working folder's workspace, and never a run's. Inside a worktree, that one's."""
    if inside := await _of_this_worktree(client):
        return inside
    sessions = await _sessions_at(client, await _this_workspace(client))
    if len(sessions) == 1:
        return sessions[0]
    return (await _last_used_of(client, sessions))[0]


async def to_prompt(
    client: Client, wanted: SessionCreate, permit: Callable[[Permissions], Permissions | None]
) -> SessionInfo:
    """The newest that is as wanted, or else a new one. `permit` gets the workspace's default."""
    offered = await lookup.harnesses(client)
    place = await lookup.workspace_for_work(
        client, offered, wanted.workspace, wanted.harness, wanted.agent_preset
    )
    wanted.harness, wanted.workspace = place
    wanted.permissions = permit(lookup.default_permissions(offered, place))
    unasked = {(h.name, each.id) for h in offered for each in h.agents if each.only_when_named}
    existing = [
        each
        for each in (await _sessions_at(client, place) if wanted.reuse else ())
        if each.agent_preset == wanted.agent_preset
        or (not wanted.agent_preset and (each.harness, each.agent_preset) not in unasked)
    ]
    if wanted.isolation == "none" and existing and existing[0].worktree:
        terminal.note(
            "This works in the folder itself. For the worktree, add --worktree.", "yellow"
        )
    info = next((each for each in existing if each.isolation == wanted.isolation), None)
    if info and info.landing and info.landing.state == "discarded":
        info, wanted.reuse = None, False
    # Only the server knows which base a session has.
    if info is None or wanted.base:
        info = await client.call(methods.SESSION_CREATE, wanted)
    if all(each.agent_session_id != info.agent_session_id for each in existing):
        where = f"{'a worktree of ' * (info.isolation == 'worktree')}{info.workspace}"
        session = short_id(info.agent_session_id)
        terminal.note(f"Started session {session}: {info.agent_preset} in {where}.")
    return info


async def to_undo_in(client: Client) -> SessionInfo:
    """The last used, unless another has worked since its last prompt."""
    if inside := await _of_this_worktree(client):
        return inside
    place = await _this_workspace(client)
    sessions = await _sessions_at(client, place)
    chosen, used_at = await _last_used_of(client, sessions)
    others = [each for each in (*sessions, *await _runs_at(client, place)) if each is not chosen]
    return _only([chosen, *(each for each in others if _has_worked_since(each, used_at))])


async def to_decide_on(client: Client) -> SessionInfo:
    """The only one that has a worktree, unless a run has worked in one since its last prompt."""
    if inside := await _of_this_worktree(client):
        return inside
    place = await _this_workspace(client)
    sessions = [each for each in await _sessions_at(client, place) if each.worktree]
    runs = [each for each in await _runs_at(client, place) if each.worktree]
    if not sessions:
        advice = "Start one with `turnkeeper send --worktree`."
        raise Failure("this folder has no session with a worktree", _choices(runs) or advice)
    _, used_at = await _last_used_of(client, sessions)
    return _only([*sessions, *(each for each in runs if _has_worked_since(each, used_at))])


async def _sessions_at(client: Client, place: WorkspaceRef) -> list[SessionInfo]:
    """The caller's own, newest first."""
    only = SessionList(place.harness, place.workspace, of_tasks=False)
    return [each async for each in client.sessions(only) if each.owner == _me(client)]


def _me(client: Client) -> str:
    return client.principal.acts_for or client.principal.name


def _no_session() -> Failure:
    advice = "Start one with `turnkeeper send`, or name one with --session."
    return Failure(
        "this folder has no session", f"{advice} `turnkeeper session list` has them all."
    )


async def _this_workspace(client: Client) -> WorkspaceRef:
    if place := lookup.workspace_of_folder(client, await lookup.harnesses(client), None):
        return place
    raise _no_session()


async def _of_this_worktree(client: Client) -> SessionInfo | None:
    *_, top = lookup.folders_up_to_repository(Path.cwd())
    if (top / ".git").is_file() and discovery.is_this_machine(client.url):
        async for each in client.sessions():
            if each.worktree and Path(each.worktree).is_relative_to(top):
                return each
    return None


async def _runs_at(client: Client, place: WorkspaceRef) -> list[SessionInfo]:
    """The sessions of the caller's latest runs."""
    only = SessionList(place.harness, place.workspace, of_tasks=True)
    page = await client.call(methods.SESSION_LIST, only)
    return [each for each in page.sessions if each.owner == _me(client)]


async def _last_used_of(client: Client, sessions: list[SessionInfo]) -> tuple[SessionInfo, str]:
    """With the time at which it was last prompted."""
    if not sessions:
        raise _no_session()
    newest = {each.isolation: each for each in reversed(sessions)}
    uses = [(each, await _last_prompted(client, each)) for each in newest.values()]
    return max(uses, key=lambda use: use[1])


async def _last_prompted(client: Client, session: SessionInfo) -> str:
    """By the caller. Without such a prompt among its latest actions, when it was made."""
    latest = ActionList(session.agent_session_id, limit=_ACTIONS_READ)
    actions = (await client.call(methods.ACTION_LIST, latest)).actions
    own = (each for each in actions if each.kind == "prompt" and each.actor_user_id == _me(client))
    return next((each.created_at for each in own), session.created_at)


def _has_worked_since(session: SessionInfo, moment: str) -> bool:
    last = session.last_outcome
    return bool(session.running_action_id or (last and last.finished_at > moment))


def _only(candidates: list[SessionInfo]) -> SessionInfo:
    if len(candidates) > 1:
        message = "more than one session in this folder could be meant"
        raise Failure(message, _choices(candidates), Exit.USAGE)
    return candidates[0]


def _choices(sessions: list[SessionInfo]) -> str:
    ids = [each.agent_session_id for each in sessions]
    lines = [
        f"  --session {short_id(each.agent_session_id, ids)}  {_in_brief(each)}"
        for each in sessions[:_CHOICES_LISTED]
    ]
    if len(sessions) > _CHOICES_LISTED:
        lines.append("  `turnkeeper session list` has the rest.")
    return "\n".join(["Name one of these:", *lines]) if lines else ""


def _in_brief(session: SessionInfo) -> str:
    where = f"on the branch {session.branch}" if session.branch else "in the folder itself"
    if session.landing and not session.branch:
        where = f"in a worktree, {session.landing.state}"
    name = f"task {session.task_key}" if session.task_key else session.title
    return f"{session.agent_preset} {where}" + (f": {start_of(name, 50)!r}" if name else "")
