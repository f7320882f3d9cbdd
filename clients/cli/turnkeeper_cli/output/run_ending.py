"""Waits for a run to end, and says how it did and what can be done next."""

import asyncio
from collections.abc import Callable

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Exit
from turnkeeper_cli.output.change_wording import caveats_of
from turnkeeper_cli.output.run_log import until
from turnkeeper_cli.output.task_wording import RESULT_COLORS, next_steps, run_in_brief
from turnkeeper_client import Client
from turnkeeper_protocol.tasks import Execution, TaskInfo


def has_its_result(run: Execution) -> bool:
    """While its check runs again, the result that it shows may be about to change."""
    return bool(run.result) and not run.rechecking


async def wait_for(client: Client, key: str, condition: Callable[[TaskInfo], bool]) -> TaskInfo:
    try:
        return await until(client, key, condition)
    except asyncio.CancelledError:
        terminal.note(f"{key} goes on without you. `turnkeeper task stop` ends it.", "yellow")
        raise


def report_ending(key: str, run: Execution, as_json: bool) -> None:
    """It exits with 5 unless the run is done."""
    if as_json:
        terminal.say_json(run)
    else:
        terminal.say(f"{key}: {run_in_brief(run)}", RESULT_COLORS.get(run.result or ""))
    for line in caveats_of([run.changes]):
        terminal.note(*line)
    for step in next_steps(key, run):
        terminal.note(f"  {step}")
    if run.result != "done":
        raise click.exceptions.Exit(Exit.TURN_ENDED_BADLY)
