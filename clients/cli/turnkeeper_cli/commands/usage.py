"""`turnkeeper usage` shows what turns have cost, in money, tokens and time."""

from datetime import datetime, timedelta
from typing import get_args

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.wording import cost_in_words
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.usage import Grouping, Usage, UsageGet
from turnkeeper_protocol.wording import counted

_USUAL_DAYS = 30


@click.command("usage")
@click.option(
    "--since", callback=times.past, help=f"7d, 18:00, or a date. By default, {_USUAL_DAYS} days."
)
@click.option("--until", callback=times.past, help="The time before which the period ends.")
@click.option(
    "--by", type=click.Choice(get_args(Grouping)), default="day", help="What each row stands for."
)
@options.connected
async def command(
    client: Client, since: datetime | None, until: datetime | None, by: Grouping, as_json: bool
) -> None:
    """Show the cost, tokens and time of your turns, or as an admin of everyone's.

    Deleted sessions and tasks still count.
    """
    last_day = (until or datetime.now().astimezone()).date()
    start = since or last_day - timedelta(days=_USUAL_DAYS - 1)
    period = UsageGet(start.isoformat(), until.isoformat() if until else None, by)
    report = await client.call(methods.USAGE_GET, period)
    if as_json:
        terminal.say_json(report)
        return
    total = report.total
    span = f"since {start:%Y-%m-%d %H:%M}" + (
        f" and before {until:%Y-%m-%d %H:%M}" if until else ""
    )
    if not report.rows:
        terminal.note(f"No turn has ended {span}.")
        return
    rows = [[each.key or f"(no {by})", *_cells(each)] for each in report.rows]
    terminal.say_table(
        [by.upper(), "COST", "TOKENS", "TURNS", "TIME"], [*rows, ["Total", *_cells(total)]]
    )
    terminal.note(f"These are the turns {span}. Days are those of {report.timezone}.")
    if total.unknown_costs:
        terminal.note(f"No cost was reported for {counted(total.unknown_costs, 'turn')}.")
    if report.truncated:
        terminal.note(f"Only the first {len(rows):,} rows are listed. The total counts them all.")


def _cells(usage: Usage) -> list[str]:
    cost = None if usage.cost_usd is None else cost_in_words(usage.cost_usd)
    tokens = None if usage.tokens is None else f"{usage.tokens:,}"
    return [
        _as_far_as_known(cost, usage.unknown_costs),
        _as_far_as_known(tokens, usage.unknown_tokens),
        str(usage.turns),
        _duration(usage.duration_ms),
    ]


def _as_far_as_known(amount: str | None, unknown_turns: int) -> str:
    return "unknown" if amount is None else f"{'at least ' * bool(unknown_turns)}{amount}"


def _duration(ms: int) -> str:
    if ms < 60_000:
        return f"{ms / 1000:.0f} s"
    hours, minutes = divmod(round(ms / 60_000), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
