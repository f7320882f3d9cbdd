"""`turnkeeper queue` shows and changes a session's queue."""

from datetime import datetime
from typing import NoReturn

import anyio
import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands.queue_edit import edit
from turnkeeper_cli.connection import connecting
from turnkeeper_cli.connection.lookup import find_action, find_entry, short_id
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.wording import local_time, queue_lines
from turnkeeper_client import Client, Session
from turnkeeper_client.errors import ungrouped

_SILENT_S = 1


@click.group("queue", commands=[edit], invoke_without_command=True)
@options.session_option
@options.json_option
@click.pass_context
def command(context: click.Context, session_id: str | None, as_json: bool) -> None:
    """Show and change a session's queue.

    An ENTRY is a place in the queue, such as 2, or the start of an id.
    """
    context.meta.update(session_id=session_id, as_json=as_json)
    if context.invoked_subcommand is None:
        context.invoke(show, session_id=session_id, as_json=as_json)


@command.command("list")
@options.in_session
async def show(_: Client, session: Session, as_json: bool) -> None:
    """Show what is running and waiting (the default)."""
    snapshot = await session.snapshot()
    if as_json:
        terminal.say_json(snapshot)
        return
    for text, color in queue_lines(snapshot):
        terminal.say(text, color)


@command.command()
@click.argument("entries", metavar="ENTRY...", nargs=-1, required=True)
@options.in_session
async def remove(client: Client, session: Session, entries: tuple[str, ...], as_json: bool) -> None:
    """Take entries out of the queue."""
    # All are looked up first, because each removal renumbers the rest.
    for action_id in dict.fromkeys([await find_entry(client, session, each) for each in entries]):
        terminal.report(as_json, await session.remove(action_id), f"Removed {short_id(action_id)}.")


@command.command()
@click.argument("entry")
@options.in_session
async def steer(client: Client, session: Session, entry: str, as_json: bool) -> None:
    """Cancel the running turn, and run this entry next."""
    action_id = await find_entry(client, session, entry)
    terminal.report(as_json, await session.steer(action_id), f"{short_id(action_id)} runs next.")


@command.command()
@click.argument("entry")
@options.in_session
async def inject(client: Client, session: Session, entry: str, as_json: bool) -> None:
    """Hand this entry to the running turn, without cancelling it."""
    action_id = await find_entry(client, session, entry)
    with ungrouped():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_explain_the_wait, session, action_id)
            result = await session.inject(action_id)
            tasks.cancel_scope.cancel()
    if result.injected or as_json:
        terminal.report(as_json, result, f"{short_id(action_id)} has joined the running turn.")
    if not result.injected:
        raise Failure(f"{short_id(action_id)} stays in the queue: {result.why}")


async def _explain_the_wait(session: Session, action_id: str) -> NoReturn:
    async def cause() -> str:
        waiting = (await session.snapshot()).waiting
        is_offline = waiting and waiting.reason == "harnessOffline"
        return "the harness is offline" if is_offline else "the agent hasn't answered"

    seconds = connecting.patience()
    await anyio.sleep(_SILENT_S)
    terminal.note(f"Waiting up to {seconds:g} s: {await cause()}.")
    await anyio.sleep(max(seconds - _SILENT_S, 0))
    raise Failure(
        f"{short_id(action_id)} is still on its way to the turn: {await cause()}",
        "It will join the turn or stay in the queue. See which with `turnkeeper queue`.",
    )


@command.command()
@click.argument("entry")
@click.option("--before", metavar="ENTRY", help="Where to put it. By default, at the end.")
@options.in_session
async def move(
    client: Client, session: Session, entry: str, before: str | None, as_json: bool
) -> None:
    """Change an entry's place."""
    action_id = await find_entry(client, session, entry)
    result = await session.move(action_id, before and await find_entry(client, session, before))
    terminal.report(as_json, result, f"Moved {short_id(action_id)}.")


@command.command()
@click.argument("prefix", metavar="[ID]", required=False)
@options.in_session
async def retry(client: Client, session: Session, prefix: str | None, as_json: bool) -> None:
    """Run a turn that ended badly again, by default the last, and resume."""
    if prefix:
        action_id = await find_action(client, session, prefix)
    elif last := (await session.get()).last_outcome:
        action_id = last.action_id
    else:
        raise Failure("no turn has ended in this session yet")
    result = await session.retry(action_id)
    terminal.report(as_json, result, f"Trying again as {short_id(result.action_id)}.")


@command.command()
@click.option("--until", callback=times.future, help="Resume by itself: 45m, 2h, 03:00, or a date.")
@options.in_session
async def pause(_: Client, session: Session, until: datetime | None, as_json: bool) -> None:
    """Start no more turns. The running one goes on."""
    ending = f" until {local_time(until.isoformat())}" if until else ""
    terminal.report(as_json, await session.pause(until), f"Paused{ending}.")


@command.command()
@options.in_session
async def resume(_: Client, session: Session, as_json: bool) -> None:
    """Lift any pause, or try now without waiting for a usage limit."""
    terminal.report(as_json, await session.resume(), "Resumed.")


@command.command()
@options.in_session
async def clear(_: Client, session: Session, as_json: bool) -> None:
    """Remove every waiting entry. Their text stays in the log."""
    terminal.report(as_json, await session.clear(), "Cleared.")


@command.command()
@click.option("--continue", "go_on", is_flag=True, help="Go on to the next entry without a pause.")
@options.in_session
async def stop(_: Client, session: Session, go_on: bool, as_json: bool) -> None:
    """Cancel the running turn, and pause if entries wait."""
    snapshot = await session.snapshot()
    running = snapshot.running
    # Only the turn that we saw: another may have started since.
    result = await session.stop(
        running.action_id if running else "none", "continue" if go_on else "pause"
    )
    words = f"Stopping {short_id(running.action_id)}." if running else "Nothing was running."
    terminal.report(as_json, result, words)
    if running and snapshot.entries and not go_on:
        terminal.note("The queue is paused until `turnkeeper queue resume`.")


@command.command()
@options.in_session
async def compact(_: Client, session: Session, as_json: bool) -> None:
    """Queue a turn in which the agent shortens its context."""
    result = await session.compact()
    terminal.report(as_json, result, f"{result.status.title()} {short_id(result.action_id)}.")
