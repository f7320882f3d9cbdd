"""`turnkeeper digest` sums up what ran and what needs a person."""

import shlex
import textwrap
from datetime import datetime

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.change_wording import summary_of
from turnkeeper_cli.output.task_wording import RESULT_COLORS, run_in_brief
from turnkeeper_cli.output.wording import cost_in_words, local_time
from turnkeeper_cli.terminal import one_line
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.digest import Attention, DigestDismiss, DigestGet, Totals
from turnkeeper_protocol.wording import counted

_REPLY_LINES = 4
_WHAT_TO_DO = {
    "question": "turnkeeper answer --session {session}",
    "queue": "turnkeeper queue --session {session}",
    "failed turn": "turnkeeper queue retry --session {session}",
    "run": "turnkeeper task show {key}",
    "review": "turnkeeper task diff {key}, and then `task accept`, `task reply` or `task discard`",
    "task": "turnkeeper task show {key}",
    "notify": "turnkeeper notify list",
    "webhook": "turnkeeper webhook deliveries",
}


@click.command("digest")
@click.option("--since", callback=times.past, help="12h, 18:00, or a date. By default, 24h.")
@click.option(
    "--dismiss",
    metavar="ID",
    multiple=True,
    help='Take an item off "Needs you" until it happens again. `all` takes all that have an id.',
)
@options.connected
async def command(
    client: Client, since: datetime | None, dismiss: tuple[str, ...], as_json: bool
) -> None:
    """Show how each task and queued prompt ended, and what needs you."""
    period = DigestGet(since.isoformat() if since else None)
    if dismiss:
        await _dismiss(client, dismiss, period, as_json)
        return
    digest = await client.call(methods.DIGEST_GET, period)
    if as_json:
        terminal.say_json(digest)
        return
    terminal.say(f"Since {local_time(digest.since)}: {_totals(digest.totals)}")
    if digest.attention:
        terminal.say("\nNeeds you", "yellow")
    for item in digest.attention:
        _show_attention(item)
    if digest.runs:
        terminal.say("\nTasks", "cyan")
    for run in digest.runs:
        terminal.say(f"  {run.key}: {run_in_brief(run)}", RESULT_COLORS.get(run.result or ""))
        _show_reply(run.last_reply)
        _show_changes(run.changes)
    if digest.prompts:
        terminal.say("\nPrompts", "cyan")
    for prompt in digest.prompts:
        why = f": {one_line(prompt.error, 300)}" if prompt.error else ""
        facts = f"session {short_id(prompt.agent_session_id)}, {cost_in_words(prompt.cost_usd)}"
        line = f"  {one_line(prompt.prompt, 50)}: {prompt.state} ({facts}){why}"
        terminal.say(line, RESULT_COLORS.get(prompt.state))
        _show_reply(prompt.last_reply)
        _show_changes(prompt.changes)
    if digest.truncated:
        terminal.note("Only the newest 200 of each kind are listed. The totals count them all.")


async def _dismiss(client: Client, ids: tuple[str, ...], period: DigestGet, as_json: bool) -> None:
    if "all" in ids:
        items = (await client.call(methods.DIGEST_GET, period)).attention
        ids = tuple({each.id: None for each in items if each.id})
    for item_id in ids:
        await client.call(methods.DIGEST_DISMISS, DigestDismiss(item_id))
    terminal.report(as_json, {"dismissed": ids}, f"Dismissed {counted(len(ids), 'item')}.")


def _totals(totals: Totals) -> str:
    parts = [f"{totals.runs_done} of {counted(totals.runs, 'run')} done"] if totals.runs else []
    if totals.prompts:
        parts.append(f"{totals.prompts_completed} of {counted(totals.prompts, 'prompt')} completed")
    if totals.cost_usd is not None:
        parts.append(("at least " if totals.unknown_costs else "") + cost_in_words(totals.cost_usd))
    return ", ".join(parts) or "nothing has ended"


def _show_attention(item: Attention) -> None:
    session = short_id(item.agent_session_id or "")
    subject = item.key or (f"session {session}" if session else item.kind)
    subject += f" ({local_time(item.at)})" if item.at else ""
    terminal.say(f"  {subject}: {one_line(item.text, 300)}")
    # A session's item has an id only if nothing waits there, and then its queue shows nothing.
    kind: str = "failed turn" if item.kind == "queue" and item.id else item.kind
    kind = "review" if kind == "run" and item.text.startswith("review:") else kind
    if advice := _WHAT_TO_DO.get(kind):
        key = shlex.quote(item.key or "")
        terminal.say(f"      {advice.format(session=session, key=key)}", "dim")
    if item.id:
        terminal.say(f"      turnkeeper digest --dismiss {shlex.quote(item.id)}", "dim")


def _show_changes(changes: Changes | None) -> None:
    for text, color in summary_of(changes):
        terminal.say(f"      {text}", color)


def _show_reply(reply: str) -> None:
    lines = [one_line(line, 160) for line in reply.splitlines() if line.strip()]
    if lines:
        terminal.say(textwrap.indent("\n".join(lines[-_REPLY_LINES:]), "      "), "dim")
