"""The `turnkeeper task` commands for the work of a run that has ended."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands import decisions
from turnkeeper_cli.commands.diff import diff_options, show_diff
from turnkeeper_cli.connection.lookup import only_match
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import completion, options
from turnkeeper_cli.output.run_ending import has_its_result, report_ending, wait_for
from turnkeeper_cli.output.task_wording import next_steps, when_next
from turnkeeper_client import Client, Session
from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError
from turnkeeper_protocol.tasks import (
    SKIP_MEANINGS,
    Execution,
    TaskAccept,
    TaskGet,
    TaskInfo,
    TaskReply,
)

key_argument = click.argument("key", shell_complete=completion.task_keys)
run_option = click.option(
    "--run", "prefix", metavar="ID", help="An earlier run. By default, the latest."
)


def run_of(task: TaskInfo, prefix: str | None) -> Execution:
    runs = {run.id: run for run in task.executions}
    if prefix is not None:
        return runs[only_match("run", prefix, runs, "See them with `turnkeeper task show`.")]
    if not runs:
        why = f": {SKIP_MEANINGS[task.skipped[-1].reason]}" if task.skipped else ""
        raise Failure(f"{task.key} hasn't run yet{why}", f"Next: {when_next(task)}.")
    return task.executions[-1]


async def _task(client: Client, key: str) -> TaskInfo:
    return (await client.call(methods.TASK_GET, TaskGet(key))).task


async def _run_if_shown(client: Client, key: str, prefix: str | None) -> Execution | None:
    """Someone with a grant on the run's session may reply, though the task is hidden from them."""
    try:
        return run_of(await _task(client, key), prefix)
    except RpcError as error:
        if error.reason != Reason.NOT_FOUND:
            raise
        return None


def _in_run(work: options.AsyncCommand, *, stays: bool = True) -> Callable[..., None]:
    """Like `in_session`, with the session of a task's run."""

    @wraps(work)
    async def with_session(client: Client, key: str, prefix: str | None, **arguments: Any) -> None:
        run = run_of(await _task(client, key), prefix)
        await work(client, client.session(run.session_id), **arguments)

    return run_option(options.connected(with_session, stays=stays))


async def _diff(_: Client, session: Session, **choices: Any) -> None:
    """Show what a run has changed in all, or in one TURN.

    In a worktree, that is all that differs from the commit that it started from.
    """
    await show_diff(session, **choices)


@click.command()
@key_argument
@click.option("--run", "prefix", metavar="ID", help="By default, the latest that is in review.")
@options.connected
async def accept(client: Client, key: str, prefix: str | None, as_json: bool) -> None:
    """Make a run that ended `review` count as done. It lands nothing."""
    task = await _task(client, key)
    in_review = next((run.id for run in reversed(task.executions) if run.result == "review"), None)
    run_id = in_review if prefix is None else run_of(task, prefix).id
    result = await client.call(methods.TASK_ACCEPT, TaskAccept(key, run_id))
    terminal.report(as_json, result, f"Accepted {key}. Its run is done.")
    if run_id and run_id == task.executions[-1].id:
        for step in next_steps(task, run_of(await _task(client, key), run_id)):
            terminal.note(f"  {step}")


@click.command()
@key_argument
@click.argument("text", nargs=-1, callback=lambda _, __, words: options.text_from(words))
@run_option
@click.option("-w", "--wait", is_flag=True, help="Go on until it ends again. Exit 5 unless done.")
@options.connected
async def reply(
    client: Client, key: str, text: str, prefix: str | None, wait: bool, as_json: bool
) -> None:
    """Take up an ended run again, in the same conversation and worktree.

    The run goes through its rounds and its check again. Without TEXT, stdin is the reply.
    """
    before = await _run_if_shown(client, key, prefix) if wait or prefix is not None else None
    run_id = before.id if before else prefix
    result = await client.call(methods.TASK_REPLY, TaskReply(key, text, run_id))
    if not wait:
        terminal.report(as_json, result, f"Replied to {key}. Its run goes on.")
        return
    if not before:
        message = f"the reply was sent, but to wait for its result takes view access to {key}"
        advice = "Follow its session with `turnkeeper watch`, or ask its owner to share the task."
        raise Failure(message, advice, Exit.NO_ACCESS)

    def has_ended_again(task: TaskInfo) -> bool:
        return not task.rerun_waiting and has_its_result(run_of(task, before.id))

    task = await wait_for(client, key, has_ended_again)
    run = run_of(task, before.id)
    if run.ended_at == before.ended_at:
        message = f"{key} was stopped before it took up the reply"
        raise Failure(message, exit_code=Exit.TURN_ENDED_BADLY)
    report_ending(task, run, as_json)


COMMANDS = [
    accept,
    reply,
    click.command("diff")(key_argument(diff_options(_in_run(_diff, stays=False)))),
    click.command("land")(key_argument(decisions.land_options(_in_run(decisions.land)))),
    click.command("publish")(key_argument(_in_run(decisions.publish))),
    click.command("discard")(key_argument(_in_run(decisions.discard))),
]
