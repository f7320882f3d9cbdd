"""`turnkeeper prune` shows what takes room on the disks, and removes what is old."""

import sys
from datetime import datetime, timedelta
from functools import partial

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.wording import local_time
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.tidying import (
    MOST_AT_ONCE,
    USUAL_KINDS,
    PruneApply,
    PruneItem,
    PruneKind,
    PrunePlan,
    PruneQuery,
    PruneTarget,
    Removal,
)
from turnkeeper_protocol.wording import counted

_KINDS: dict[str, PruneKind] = {
    "sessions": "session",
    "worktrees": "worktree",
    "run-folders": "runFolder",
}
_WORDS = {
    "runFolder": "run folder",
    "runFolders": "run folders",
    "scratch": "scratch files",
}


@click.command("prune")
@click.option(
    "--older-than",
    default="30d",
    show_default=True,
    metavar="AGE",
    help="Only what hasn't changed for this long: 12h, 7d.",
)
@click.option(
    "--only", multiple=True, type=click.Choice([*_KINDS]), help="Only this kind. May be repeated."
)
@click.option(
    "--scratch", is_flag=True, help="Also sessions with files in their scratch folder, and those."
)
@click.option("--harness", help="Only this harness, and its sessions.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and remove nothing.")
@options.yes_option
@partial(options.connected, stays=True)
async def command(
    client: Client,
    older_than: str,
    only: tuple[str, ...],
    scratch: bool,
    harness: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Show what uses the disk, and remove old sessions, worktrees and run folders. For admins.

    It lists what will go, and asks. It never takes work that hasn't landed, or anything that is
    running or waiting. A session goes with its checkpoints and its worktree.
    """
    if (age := times.span_of(older_than)) is None:
        raise click.BadParameter("use a length such as 12h or 30d", param_hint="--older-than")
    kinds = {_KINDS[each] for each in only} or {*USUAL_KINDS}
    if scratch:
        kinds.add("scratch")
    query = PruneQuery(age // timedelta(milliseconds=1), (*kinds,), harness)
    plan = await client.call(methods.PRUNE_PLAN, query)
    if as_json:
        terminal.say_json(plan)
    else:
        _show(plan, older_than)
    if dry_run or not plan.items:
        return
    if not yes and (as_json or not sys.stdin.isatty()):
        terminal.note("Nothing was removed. Add --yes to remove these.")
        return
    options.confirm(f"Remove {_amount(plan.items)}?", yes)
    _report(plan, await _apply(client, plan), as_json)


async def _apply(client: Client, plan: PrunePlan) -> list[Removal]:
    targets = tuple(PruneTarget(each.kind, each.id, each.harness) for each in plan.items)
    results = []
    for start in range(0, len(targets), MOST_AT_ONCE):
        some = PruneApply(datetime.fromisoformat(plan.before), targets[start:][:MOST_AT_ONCE])
        results += (await client.call(methods.PRUNE_APPLY, some)).results
    return results


def _show(plan: PrunePlan, age: str) -> None:
    rows = [
        [_WORDS.get(each.kind, each.kind), each.harness or "server", _size(each.bytes)]
        for each in plan.disk
    ]
    terminal.say_table(["IN USE", "ON", "SIZE"], rows)
    for problem in plan.problems:
        terminal.note(f"A disk is left out: {problem}.", "yellow")
    if plan.kept:
        terminal.say("\nThese are as old, but stay:")
        rows = [[_id(each), _title(each), each.reason or ""] for each in plan.kept]
        terminal.say_table(["ID", "TITLE", "WHY"], rows)
    if not plan.items:
        terminal.say(f"\nNothing that is older than {age} can go.")
        return
    terminal.say(f"\nThese can go: {_amount(plan.items)}.")
    terminal.say_table(["KIND", "ID", "CHANGED", "SIZE", "TITLE"], [*map(_row, plan.items)])


def _row(item: PruneItem) -> list[str]:
    kind = "session and its files" if item.kind == "scratch" else _WORDS.get(item.kind, item.kind)
    changed = local_time(item.changed_at) if item.changed_at else "-"
    return [kind, _id(item), changed, _size(item.bytes), _title(item)]


def _report(plan: PrunePlan, results: list[Removal], as_json: bool) -> None:
    outcomes = [*zip(plan.items, results, strict=True)]
    gone = [item for item, result in outcomes if result.ok]
    terminal.report(as_json, results, f"Removed {_amount(gone)}.")
    for item, result in outcomes:
        if result.error:
            terminal.note(f"Kept {_id(item)} {_title(item)}: {result.error}.", "yellow")
    if plan.more:
        terminal.note("There is more than one list holds. Run this again for the rest.")
    if stayed := len(results) - len(gone):
        raise Failure(f"{counted(stayed, 'item')} stayed")


def _id(item: PruneItem) -> str:
    return "-" if item.kind == "runFolder" else short_id(item.id)


def _title(item: PruneItem) -> str:
    """That of a deleted session's worktree is its path, whose end says most."""
    return terminal.one_line(item.title, 70 if item.changed_at else 200)


def _amount(items: list[PruneItem]) -> str:
    return f"{counted(len(items), 'item')} of {_size(sum(each.bytes for each in items))}"


def _size(size: float) -> str:
    units = ["B", "KiB", "MiB", "GiB"]
    while size >= 1024 and units[1:]:
        size, units = size / 1024, units[1:]
    return f"{size:.{0 if units[0] == 'B' else 1}f} {units[0]}"
