"""`turnkeeper task` adds, shows and controls tasks."""

from functools import partial
from typing import Any, Literal

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands.task_add import add
from turnkeeper_cli.commands.task_edit import edit
from turnkeeper_cli.commands.task_review import COMMANDS, key_argument, run_of, run_option
from turnkeeper_cli.commands.task_tidying import archive, delete, restore
from turnkeeper_cli.commands.task_update import StoredTask, update
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.failures import Exit
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.change_wording import landing_in_full, summary_of
from turnkeeper_cli.output.quota_wording import quota_in_words, quota_of
from turnkeeper_cli.output.run_ending import has_its_result, report_last_ending, wait_until_ended
from turnkeeper_cli.output.run_log import RunLog, until
from turnkeeper_cli.output.task_wording import (
    RESULT_COLORS,
    is_prechecking,
    next_steps,
    plan_of,
    run_in_brief,
    status_of,
    when_next,
)
from turnkeeper_cli.output.wording import local_time
from turnkeeper_cli.terminal import literal
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.task_files.writer import write_task
from turnkeeper_protocol.tasks import (
    SKIP_MEANINGS,
    Execution,
    TaskGet,
    TaskGrant,
    TaskInfo,
    TaskKey,
    TaskList,
    TaskRerun,
)

_RUNS_SHOWN = 10


@click.group("task", commands=[add, update, edit, *COMMANDS, archive, restore, delete])
def command() -> None:
    """Add and manage tasks, which run unattended to a checked result."""


@command.command("list")
@click.option("--archived", is_flag=True, help="Show archived tasks too.")
@options.connected
async def list_tasks(client: Client, archived: bool, as_json: bool) -> None:
    """List your tasks and those that are shared with you, newest first."""
    wanted = TaskList(archived, limit=LIMITS.page_length)
    page = await client.call(methods.TASK_LIST, wanted)
    tasks = page.tasks
    while page.next_cursor:
        wanted.cursor = page.next_cursor
        page = await client.call(methods.TASK_LIST, wanted)
        tasks += page.tasks
    if as_json:
        terminal.say_json(tasks)
    elif tasks:
        for quota in await client.quotas():
            if used := quota_in_words(quota):
                color = "yellow" if quota.limited_until else "dim"
                terminal.note(f"{quota.agent_preset} on {quota.harness}: {used}", color)
        rows = [
            [t.key, status_of(t), when_next(t), terminal.one_line(t.heading, 50)] for t in tasks
        ]
        terminal.say_table(["KEY", "STATUS", "NEXT", "TASK"], rows)
    else:
        terminal.note("No tasks yet. Add one with `turnkeeper task add`.")


@command.command()
@key_argument
@run_option
@click.option("--file", "as_file", is_flag=True, help="Print it as a task file.")
@options.connected
async def show(client: Client, key: str, prefix: str | None, as_file: bool, as_json: bool) -> None:
    """Show a task, its runs, and a run's report."""
    if as_file and (as_json or prefix is not None):
        raise click.UsageError("--file goes without --json and --run.")
    if as_file:
        _print_file(await StoredTask.read(client, key))
        return
    task = (await client.call(methods.TASK_GET, TaskGet(key))).task
    if prefix is not None:
        task = (await client.call(methods.TASK_GET, TaskGet(key, run_of(task, prefix).id))).task
    if as_json:
        terminal.say_json(task)
        return
    terminal.say(f"{task.key}: {status_of(task)}", RESULT_COLORS.get(task.status))
    shown = run_of(task, prefix) if task.executions else None
    folders = [("files", shown.work_dir), ("worktree", shown.worktree)] if shown else []
    quota = quota_in_words(quota_of(await client.quotas(), task.harness, task.agent))
    for label, fact in [
        ("task", task.heading),
        *plan_of(task),
        ("quota", quota),
        *folders,
        *_sharing_of(task),
    ]:
        if fact:
            terminal.say(f"  {label:8} {terminal.one_line(fact, 500)}")
    ids = [run.id for run in task.executions]
    for run in task.executions[-_RUNS_SHOWN:]:
        terminal.say(
            f"  run      {short_id(run.id, ids)}  {local_time(run.started_at)}  {run_in_brief(run)}"
        )
    for skip in task.skipped[-_RUNS_SHOWN:]:
        more = f" and {skip.count - 1} more to {local_time(skip.last)}" if skip.count > 1 else ""
        terminal.say(
            f"  skipped  {local_time(skip.first)}{more}: {SKIP_MEANINGS[skip.reason]}",
            "dim" if skip.reason == "precheck" else "yellow",
        )
    if task.reports:
        terminal.say(f"\n{task.reports.report}")
    if shown:
        _show_work(task, shown, "" if prefix is None else f" --run {short_id(shown.id, ids)}")


def _print_file(stored: StoredTask) -> None:
    terminal.pipe(write_task(stored.fields))
    if stored.fields.get("webhook"):
        terminal.note(
            "The file has the webhook's URL. If that is a secret, don't commit it.", "yellow"
        )


def _sharing_of(task: TaskInfo) -> list[tuple[str, str]]:
    grants = ", ".join(f"{name} ({level})" for name, level in task.grants.items())
    return [("owner", task.owner), ("shared", grants)] if grants else []


def _show_work(task: TaskInfo, run: Execution, choice: str) -> None:
    lines = [*summary_of(run.changes)]
    if run.review and run.review.paths:
        paths = ", ".join(map(literal, run.review.paths))
        lines.append((f"Protected files that it changed: {paths}", "yellow"))
    if run.landing and run.landing.reason:
        lines.append((f"The work is {landing_in_full(run.landing)}", "yellow"))
    if run.result in ("failed", "review") and task.reports and task.reports.check:
        original = " with the protected files as they were" * bool(run.review and run.review.paths)
        lines.append((f"The check{original} printed:\n{task.reports.check.rstrip()}", None))
    if lines:
        terminal.say_lines([("", None), *lines])
    for step in next_steps(task, run, choice):
        terminal.note(f"  {step}")


@command.command()
@key_argument
@run_option
@click.option("-f", "--follow", is_flag=True, help="Go on until the run ends. Exit 5 unless done.")
@partial(options.connected, stays=True)
async def logs(client: Client, key: str, prefix: str | None, follow: bool, as_json: bool) -> None:
    """Print a run's conversation."""

    def has_its_run(task: TaskInfo) -> bool:
        is_planned = task.status == "pending" and task.next_run_at
        one_is_coming = task.waiting or is_planned or is_prechecking(task)
        return not (follow and one_is_coming and prefix is None)

    task = await until(client, key, has_its_run)
    run = run_of(task, prefix)
    log = RunLog(client, run.session_id, as_json)
    task = await until(
        client, key, lambda now: not follow or has_its_result(run_of(now, run.id)), log
    )
    log.end()
    run = run_of(task, run.id)
    terminal.note(f"{key}: {run_in_brief(run)}", RESULT_COLORS.get(run.result or ""))
    for step in next_steps(task, run) if prefix is None else ():
        terminal.note(f"  {step}")
    if follow and run.result != "done":
        raise click.exceptions.Exit(Exit.TURN_ENDED_BADLY)


@command.command()
@key_argument
@click.option("--timeout", callback=times.milliseconds, help="Give up after this long: 45m, 2h.")
@partial(options.connected, stays=True)
async def wait(client: Client, key: str, timeout: int | None, as_json: bool) -> None:
    """Go on until a task is neither pending nor running. Exit 5 unless it is done."""
    report_last_ending(await wait_until_ended(client, key, timeout), as_json)


@command.command()
@key_argument
@click.argument("name")
@click.argument("level", type=click.Choice(["view", "edit", "none"]))
@options.connected
async def share(
    client: Client, key: str, name: str, level: Literal["view", "edit", "none"], as_json: bool
) -> None:
    """Share a task and its runs. Edit lets NAME run commands by replying to a run."""
    result = await client.call(methods.TASK_GRANT, TaskGrant(key, name, level))
    may = {"view": "can read", "edit": "can stop, rerun and reply to", "none": "has no grant on"}
    terminal.report(as_json, result, f"{name} {may[level]} {key}.")


def _action(name: str, method: methods.Method[Any, Any], done: str) -> None:
    @command.command(name, help=method.summary)
    @key_argument
    @options.connected
    async def act(client: Client, key: str, as_json: bool) -> None:
        result = await client.call(method, TaskKey(key))
        task = (await client.call(methods.TASK_GET, TaskGet(key))).task
        terminal.report(as_json, result, f"{done} {key}. Next run: {when_next(task)}")
        if task.paused and task.status == "running":
            terminal.note("Its current run goes on. `turnkeeper task stop` ends that.")


_action("stop", methods.TASK_STOP, "Stopped")
_action("pause", methods.TASK_PAUSE, "Paused")
_action("resume", methods.TASK_RESUME, "Resumed")


@command.command()
@key_argument
@click.option("--force", is_flag=True, help="Even if it is done.")
@click.option("--keep-schedule", is_flag=True, help="Run a one-off at its set time too.")
@options.connected
async def rerun(client: Client, key: str, force: bool, keep_schedule: bool, as_json: bool) -> None:
    """Run a task now. For a one-off that is still to come, this run takes its place."""
    result = await client.call(methods.TASK_RERUN, TaskRerun(key, force, keep_schedule))
    task = (await client.call(methods.TASK_GET, TaskGet(key))).task
    words = f"{key} is {when_next(task)}." if task.waiting else f"Started {key}."
    terminal.report(as_json, result, words)
