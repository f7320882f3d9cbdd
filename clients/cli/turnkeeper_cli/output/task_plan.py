"""Says where and when a task will run, once it has been added or changed."""

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import lookup
from turnkeeper_cli.output.run_ending import (
    has_its_result,
    report_ending,
    report_last_ending,
    wait_for,
)
from turnkeeper_cli.output.task_wording import is_prechecking, plan_of, precheck_skip, warnings_for
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import AgentOffer
from turnkeeper_protocol.tasks import Execution, TaskGet, TaskInfo


async def report_plan(
    client: Client,
    key: str,
    headline: str,
    as_json: bool,
    wait: bool = False,
    before: TaskInfo | None = None,
) -> None:
    """With `wait`, go on until the first run has ended that the task didn't have `before`."""
    task = (await client.call(methods.TASK_GET, TaskGet(key))).task
    if not (wait and as_json):
        terminal.report(as_json, task, headline)
    for label, fact in () if as_json else plan_of(task):
        terminal.say(f"  {label:8} {terminal.one_line(fact, 500)}")
    for warning in warnings_for(task, await _offer_for(client, task)):
        terminal.note(warning, "yellow")
    if wait:
        await _wait_for_next_run(client, key, before, as_json)


async def _wait_for_next_run(
    client: Client, key: str, before: TaskInfo | None, as_json: bool
) -> None:
    ended = {run.id for run in before.executions if run.result} if before else set()
    earlier_skip = precheck_skip(before) if before else None

    def next_run(task: TaskInfo) -> Execution | None:
        return next((run for run in task.executions if run.id not in ended), None)

    def is_over(task: TaskInfo) -> bool:
        if run := next_run(task):
            return has_its_result(run)
        one_is_coming = task.next_run_at or task.waiting or is_prechecking(task)
        return precheck_skip(task) != earlier_skip or not one_is_coming

    task = await wait_for(client, key, is_over)
    if run := next_run(task):
        report_ending(task, run, as_json)
    else:
        report_last_ending(task, as_json)


async def _offer_for(client: Client, task: TaskInfo) -> AgentOffer:
    harnesses = (each for each in await lookup.harnesses(client) if each.name == task.harness)
    offers = (agent for each in harnesses for agent in each.agents if agent.id == task.agent)
    return next(offers, AgentOffer(task.agent))
