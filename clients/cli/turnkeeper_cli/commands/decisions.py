"""Landing, publishing and discarding a worktree's work, for a session and for a task's run."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import own_sessions
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.change_wording import short_commit
from turnkeeper_cli.output.long_calls import explained
from turnkeeper_cli.output.wording import local_time
from turnkeeper_client import Client, Session
from turnkeeper_protocol.sessions import SessionInfo

in_worktree = partial(options.in_session, stays=True, by_default=own_sessions.to_decide_on)


def land_options(command: Callable[..., None]) -> Callable[..., None]:
    into = click.option("--into", metavar="BRANCH", help="By default, the one it started from.")
    return into(click.option("-m", "--message", help="The merge commit's message.")(command))


async def land(
    _: Client, session: Session, into: str | None, message: str | None, as_json: bool
) -> None:
    """Merge a worktree's work into a branch.

    A task's check must pass on the merged commit. Until it has, the branch and your files stay as
    they are. Afterwards the worktree is removed.
    """
    info = await session.get()
    ask = "task reply" if info.task_key else f"send --session {short_id(session.id)}"
    way_out = f"Nothing has landed. Ask the agent to mend it with `turnkeeper {ask}`."
    with _doing("Landing", info, way_out):
        landed = await session.land(into, message)
    terminal.report(as_json, landed, f"Landed in {landed.into} as {short_commit(landed.commit)}.")


async def publish(_: Client, session: Session, as_json: bool) -> None:
    """Run the workspace's `publish` command on a worktree's work, and print what it says."""
    with _doing("Publishing", await session.get()):
        published = await session.publish()
    terminal.report(as_json, published, published.output.strip("\n") or "Published.")


async def discard(_: Client, session: Session, as_json: bool) -> None:
    """Remove a worktree and its branch. You can get the work back for 30 days."""
    with _doing("Discarding", await session.get()):
        discarded = await session.discard()
    until = local_time(discarded.kept_until)
    words = f"Discarded. Until {until}, this brings the work back when run in the workspace:"
    words += f"\n  {discarded.restore}"
    if discarded.set_aside:
        words += f"\nThe files that couldn't be committed are in {discarded.set_aside}."
    terminal.report(as_json, discarded, words)


def _doing(verb: str, info: SessionInfo, way_out: str = "") -> AbstractContextManager[None]:
    name = short_id(info.agent_session_id)
    whose = f"the task {info.task_key}" if info.task_key else f"session {name}"
    if info.branch:
        terminal.note(f"{verb} {info.branch}, the work of {whose}.")
    return explained(verb, f"turnkeeper session show {name}", way_out)
