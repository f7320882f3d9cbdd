"""`turnkeeper notify` keeps the places where a person is told what needs them."""

import sys
from typing import Any, get_args

import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import options, times
from turnkeeper_cli.output.wording import local_time
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.notify import NotifyAdd, NotifyChoice, NotifyEvent, NotifyTarget
from turnkeeper_protocol.wire import NoParams

_EVENTS = get_args(NotifyEvent)
# An id starts with the time, so it is its end that tells it from others.
_SHORT_ID = 8


@click.group("notify")
def command() -> None:
    """Be told on your phone, in a chat or by e-mail when something needs you."""


def _url(_: click.Context, __: click.Parameter, given: str | None) -> str:
    if given not in (None, "-"):
        return str(given)
    if sys.stdin.isatty():
        return str(click.prompt("URL (not shown)", hide_input=True, err=True))
    if not (piped := sys.stdin.readline().strip()):
        raise click.BadParameter("stdin has no URL")
    return piped


def _events(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    events = [each.strip() for each in text.split(",")] if text is not None else None
    if events and not set(events) <= set(_EVENTS):
        raise click.BadParameter(f"use a comma-separated list of {', '.join(_EVENTS)}")
    return events and [*dict.fromkeys(events)]


def _delay(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    return 0 if text in ("0", "0s") else times.milliseconds(context, option, text)


@command.command()
@click.argument("url", required=False, callback=_url)
@click.option(
    "--events",
    metavar="LIST",
    callback=_events,
    help="Any of question, attention, finished and digest. By default, the first two.",
)
@click.option(
    "--delay",
    "delay_ms",
    metavar="LENGTH",
    callback=_delay,
    help="How long a question may stay open before you are told. By default, 30s.",
)
@click.option("--digest-at", metavar="HH:MM", help="Also send the digest, at this time each day.")
@click.option("--timezone", metavar="ZONE", help="An IANA zone. By default, the server's.")
@options.connected
async def add(client: Client, as_json: bool, **given: Any) -> None:
    """Add a place to be told, such as https://ntfy.sh/TOPIC or a Slack or Discord webhook.

    The URL is a secret. Leave it out to be asked for it, or to read it from stdin.
    """
    params = NotifyAdd(**{name: value for name, value in given.items() if value is not None})
    if given["digest_at"] and "digest" not in params.events:
        params = msgspec.structs.replace(params, events=(*params.events, "digest"))
    added = await client.call(methods.NOTIFY_ADD, params)
    terminal.report(as_json, added, added.id[-_SHORT_ID:])
    if not as_json:
        terminal.note(f"Try it with `turnkeeper notify test {added.id[-_SHORT_ID:]}`.")


@command.command("list")
@options.connected
async def list_targets(client: Client, as_json: bool) -> None:
    """List your places, and say which are failing."""
    listed = await client.call(methods.NOTIFY_LIST, NoParams())
    if as_json:
        terminal.say_json(listed.targets)
    else:
        terminal.say_table(["ID", "SERVICE", "EVENTS", "STATE"], [*map(_row, listed.targets)])
    if listed.unavailable:
        terminal.note(f"Nothing can be sent, because {listed.unavailable}.", "yellow")


@command.command()
@click.argument("target_id", metavar="ID")
@options.connected
async def remove(client: Client, target_id: str, as_json: bool) -> None:
    """Remove a place, and whatever waits to be sent there."""
    result = await client.call(methods.NOTIFY_REMOVE, await _chosen(client, target_id))
    terminal.report(as_json, result, "Removed.")


@command.command("test")
@click.argument("target_id", metavar="[ID]", required=False)
@options.connected
async def send_test(client: Client, target_id: str | None, as_json: bool) -> None:
    """Send a test message, and print what the service said. With one place, ID is optional."""
    tested = await client.call(methods.NOTIFY_TEST, await _chosen(client, target_id))
    if as_json or tested.delivered:
        terminal.report(as_json, tested, tested.answer)
    if not tested.delivered:
        advice = "If the URL is wrong, remove the target and add it again."
        raise Failure(f"the message wasn't delivered: {tested.answer}", advice)


async def _chosen(client: Client, id_end: str | None) -> NotifyChoice:
    targets = (await client.call(methods.NOTIFY_LIST, NoParams())).targets
    fitting = [
        each.id for each in targets if id_end is None or (id_end and each.id.endswith(id_end))
    ]
    if len(fitting) != 1:
        what = "several of your targets fit" if fitting else "you have no such target"
        raise Failure(what, "Give an id that `turnkeeper notify list` shows.", Exit.USAGE)
    return NotifyChoice(fitting[0])


def _row(target: NotifyTarget) -> list[str]:
    daily = f"digest at {target.digest_at} {target.timezone}"
    return [
        target.id[-_SHORT_ID:],
        f"{target.service} at {target.host}" if target.host else target.service,
        ", ".join(daily if each == "digest" else each for each in target.events),
        _state(target),
    ]


def _state(target: NotifyTarget) -> str:
    if target.paused:
        return "paused by a restore, until `turnkeeper notify test` succeeds"
    if target.failing_since:
        return f"failing since {local_time(target.failing_since)}: {target.error}"
    return f"last sent {local_time(target.last_sent_at)}" if target.last_sent_at else "nothing sent"
