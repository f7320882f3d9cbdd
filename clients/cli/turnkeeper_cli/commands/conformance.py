"""`turnkeeper conformance` runs the conformance kit against a server."""

import asyncio
from collections import Counter
from fnmatch import fnmatch
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_conformance.profiles import PROFILES

if TYPE_CHECKING:
    from turnkeeper_conformance.run import Verdict


def _address(_: click.Context, __: click.Parameter, text: str | None) -> tuple[str, int] | None:
    if text is None:
        return None
    host, _colon, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise click.BadParameter("it must be a host and a port, such as 127.0.0.1:8080")
    return host, int(port)


@click.command("conformance")
@click.option("--url", help="The server to check. By default, the usual one.")
@click.option(
    "--profile",
    "profiles",
    type=click.Choice(PROFILES),
    multiple=True,
    default=PROFILES,
    help="A part of the protocol that the server claims. By default, all of them.",
)
@click.option(
    "--only", metavar="PATTERN", multiple=True, help="A case's or rule's id, with * for any text."
)
@click.option("--slow", is_flag=True, help="Also wait out the protocol's timeouts: over 2 minutes.")
@click.option(
    "--restart",
    metavar="COMMAND",
    help="A shell command that kills the server and starts it again, to check durability.",
)
@click.option(
    "--listen",
    metavar="HOST:PORT",
    callback=_address,
    help="Take webhooks and notifications at this address, which the server must allow.",
)
@click.option("--disposable", is_flag=True, help="Also change the server's settings.")
@click.option("--junit", type=click.File("wb", lazy=False), help="Write JUnit XML to this file.")
@click.option("--timeout", default=30.0, show_default=True, help="Seconds for each step.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    default=4,
    show_default=True,
    help="How many cases run at once, besides those that run tasks or are slow.",
)
def command(url: str | None, only: tuple[str, ...], junit: BinaryIO | None, **options: Any) -> None:
    """Check a server against the protocol, from outside.

    It takes an admin token in TURNKEEPER_TOKEN, and works only on names and sessions of its own.
    """
    # Here, so that listing the commands doesn't import the kit.
    from turnkeeper_conformance.case import load_cases
    from turnkeeper_conformance.junit import junit_xml
    from turnkeeper_conformance.run import CannotRun, run_cases
    from turnkeeper_conformance.target import Target

    url = discovery.checked_url(url, "--url") if url else discovery.server_url()
    target = Target(url, discovery.token_for(url), **options)
    wanted = only or ("*",)
    chosen = [
        c for c in load_cases() if any(fnmatch(n, p) for n in (c.id, *c.rules) for p in wanted)
    ]
    skipped = [case for case in chosen if target.options_missing_for(case)]
    missing = Counter(" ".join(target.options_missing_for(case)) for case in skipped)
    if not (cases := [case for case in chosen if case not in skipped]):
        advice = f" without {' or '.join(missing)}" if missing else ""
        raise click.UsageError(f"No case matches{advice}.")
    verdicts: list[Verdict] = []

    def show(verdict: "Verdict") -> None:
        verdicts.append(verdict)
        _show(verdict)

    try:
        asyncio.run(run_cases(target, cases, show))
    except CannotRun as error:
        raise Failure(str(error), "Check the address, and that the token is an admin's.") from None
    if junit:
        junit.write(junit_xml(verdicts, skipped, target))
    for needed, count in missing.items():
        terminal.say(f"{count} skipped without {needed}", "dim")
    failed = sum(each.failure is not None for each in verdicts)
    terminal.say(f"{len(verdicts) - failed} passed, {failed} failed, {len(skipped)} skipped")
    if failed:
        raise click.exceptions.Exit(Exit.REFUSED)


def _show(verdict: "Verdict") -> None:
    line = f"{verdict.case.id}  [{' '.join(verdict.case.rules)}]"
    if verdict.failure is None:
        terminal.say(f"✓ {line}", "green")
    else:
        steps = ((f"    {each}", "dim") for each in verdict.transcript)
        terminal.say_lines([(f"✗ {line}", "red"), *steps, (f"    {verdict.failure}", "red")])
