"""`turnkeeper conformance` runs the conformance kit against a server."""

import asyncio
from fnmatch import fnmatch
from typing import BinaryIO

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, Failure


@click.command("conformance")
@click.option("--url", help="The server to check. By default, the usual one.")
@click.option(
    "--only", metavar="PATTERN", multiple=True, help="A case's or rule's id, with * for any text."
)
@click.option("--slow", is_flag=True, help="Also wait out the protocol's timeouts: over 2 minutes.")
@click.option("--junit", type=click.File("wb", lazy=False), help="Write JUnit XML to this file.")
@click.option("--timeout", default=10.0, show_default=True, help="Seconds for each step.")
def command(
    url: str | None, only: tuple[str, ...], slow: bool, junit: BinaryIO | None, timeout: float
) -> None:
    """Check a server against the protocol, from outside.

    It takes an admin token in TURNKEEPER_TOKEN, and works only on names and sessions of its own.
    """
    # Here, so that listing the commands doesn't import the kit.
    from turnkeeper_conformance.case import load_cases
    from turnkeeper_conformance.junit import junit_xml
    from turnkeeper_conformance.run import CannotRun, Verdict, run_cases

    wanted = only or ("*",)
    chosen = [
        c for c in load_cases() if any(fnmatch(n, p) for n in (c.id, *c.rules) for p in wanted)
    ]
    skipped = [case for case in chosen if case.slow and not slow]
    if not (cases := [case for case in chosen if case not in skipped]):
        raise click.UsageError("No case matches. A slow one also needs --slow.")
    url = discovery.checked_url(url, "--url") if url else discovery.server_url()
    verdicts: list[Verdict] = []

    def show(verdict: Verdict) -> None:
        verdicts.append(verdict)
        line = f"{verdict.case.id}  [{' '.join(verdict.case.rules)}]"
        if verdict.failure is None:
            terminal.say(f"✓ {line}", "green")
        else:
            terminal.say(f"✗ {line}\n    {verdict.failure}", "red")

    try:
        asyncio.run(run_cases(url, discovery.token_for(url), cases, timeout, show))
    except CannotRun as error:
        raise Failure(str(error), "Check the address, and that the token is an admin's.") from None
    if junit:
        junit.write(junit_xml(verdicts, skipped))
    failed = sum(each.failure is not None for each in verdicts)
    terminal.say(f"{len(verdicts) - failed} passed, {failed} failed, {len(skipped)} skipped")
    if failed:
        raise click.exceptions.Exit(Exit.REFUSED)
