"""Waits for a run to end, and says how it did and what can be done next."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.output.change_wording import caveats_of
from turnkeeper_cli.output.run_log import until
from turnkeeper_cli.output.task_wording import (
    RESULT_COLORS,
    next_steps,
    precheck_skip,
    run_in_brief,
    when_next,
)
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import SKIP_MEANINGS, Execution, TaskAwait, TaskInfo


def has_its_result(run: Execution) -> bool:
    """While its check runs again, the result that it shows may be about to change."""
    return bool(run.result) and not run.rechecking


async def wait_for(client: Client, key: str, condition: Callable[[TaskInfo], bool]) -> TaskInfo:
    with _saying_it_goes_on(key):
        return await until(client, key, condition)


async def wait_until_ended(client: Client, key: str, timeout_ms: int | None) -> TaskInfo:
    with _saying_it_goes_on(key):
        task = (await client.call(methods.TASK_WAIT, TaskAwait(key, timeout_ms))).task
    if not task.has_ended:
        why = f": it is {when_next(task)}" if task.waiting else ""
        advice = "It goes on without you. `turnkeeper task stop` ends it."
        raise Failure(f"the time is up, and {key} hasn't ended{why}", advice, Exit.TURN_ENDED_BADLY)
    return task


@contextmanager
def _saying_it_goes_on(key: str) -> Iterator[None]:
    try:
        yield
    except asyncio.CancelledError:
        terminal.note(f"{key} goes on without you. `turnkeeper task stop` ends it.", "yellow")
        raise


def report_last_ending(task: TaskInfo, as_json: bool) -> None:
    """It exits with 5 unless the task is done, or its precheck has just found nothing to do."""
    run, skip = (task.executions or [None])[-1], precheck_skip(task)
    if skip and not (run and run.due_at > skip.last):
        terminal.report(as_json, skip, f"{task.key}: skipped, since {SKIP_MEANINGS[skip.reason]}")
    elif run and task.status == run.result:
        report_ending(task, run, as_json)
    else:
        advice = "See why with `turnkeeper task show`."
        raise Failure(
            f"{task.key} hasn't run, and no run is planned", advice, Exit.TURN_ENDED_BADLY
        )


def report_ending(task: TaskInfo, run: Execution, as_json: bool) -> None:
    """It exits with 5 unless the run is done."""
    if as_json:
        terminal.say_json(run)
    else:
        terminal.say(f"{task.key}: {run_in_brief(run)}", RESULT_COLORS.get(run.result or ""))
    for line in caveats_of([run.changes]):
        terminal.note(*line)
    for step in next_steps(task, run):
        terminal.note(f"  {step}")
    if run.result != "done":
        raise click.exceptions.Exit(Exit.TURN_ENDED_BADLY)
