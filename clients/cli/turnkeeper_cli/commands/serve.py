"""`turnkeeper serve` runs the server and its built-in harness."""

import logging
import os
import signal
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.hosting import harness_setup, lifetime
from turnkeeper_cli.hosting.listening import ListenOptions, listening_options
from turnkeeper_cli.hosting.secrets import database_files, database_texts, secrets_of
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output import sign_in
from turnkeeper_harness.processes.launcher import Secrets
from turnkeeper_protocol.access import SignInCode

if TYPE_CHECKING:
    from turnkeeper_harness.harness import Harness
    from turnkeeper_server.app.server import Running

logger = logging.getLogger(__name__)


def _checked_name(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is not None and not (
        name.isprintable() and name == name.strip("* ") and 0 < len(name) <= 200
    ):
        raise click.BadParameter("use 1 to 200 printable characters, with no space or * at an end")
    return name


@click.command("serve")
@options.data_option
@listening_options
@options.database_option
@click.option(
    "--harness-name",
    metavar="NAME",
    callback=_checked_name,
    help="The built-in harness's name. On PostgreSQL, a node runs one only if it has this.",
)
@click.option(
    "--new-admin-token", is_flag=True, help="Write a new admin.token, as when it is lost."
)
@options.json_logs_option
@sign_in.qr_option
@click.option("--no-link", is_flag=True, help="Print no sign-in link, as when output is logged.")
def command(
    data: Path | None,
    listening: ListenOptions,
    database: str | None,
    json_logs: bool,
    qr: bool,
    no_link: bool,
    **given: Any,
) -> None:
    """Run the server, with a built-in harness for this machine's agents."""
    # Here, so that listing the commands doesn't import the server.
    from turnkeeper_server.app.data_folder import DataFolder
    from turnkeeper_server.app.server import serving
    from turnkeeper_server.app.settings import Settings
    from turnkeeper_server.errors import StartupError
    from turnkeeper_server.transports.http import console

    data = (data or discovery.data_folder()).expanduser().resolve()
    try:
        store = DataFolder(data, database).database
    except StartupError as error:
        raise Failure(str(error)) from None
    private = [*database_files(store), *filter(None, [listening.tls_key])]
    config, harness = _configured(data, secrets_of([data, *private], database_texts(store)))
    settings = Settings(
        data,
        listening.host,
        listening.port,
        listening.tls(config.public_url),
        database_url=database,
        allowed_origins=tuple(origin.lower().rstrip("/") for origin in config.allowed_origins),
        webhook_allowed_hosts=config.webhook_allowed_hosts,
        inbox_trusted=config.inbox_trusted,
        public_url=config.public_url,
        keep_sessions_days=config.keep_sessions_days,
        keep_run_folders_days=config.keep_run_folders_days,
        **given,
    )

    certificate, listed = listening.certificate, tuple(str(each.absolute()) for each in private)

    async def serve(signalled: lifetime.Signalled) -> None:
        async with serving(settings) as server:
            no_console = console.why_missing()
            has_link = not (no_link or json_logs or no_console) and server.admin_token_file.exists()
            code = await server.admin_sign_in_code() if has_link else None

            def announce() -> None:
                if json_logs:
                    logger.info("listening on %s", server.url)
                    return
                _print_banner(server, config, harness, code, qr)
                if no_console:
                    terminal.note(no_console, "yellow")

            note = discovery.LocalServer(server.url, str(data), os.getpid(), certificate, listed)
            with discovery.advertised(note):
                async with anyio.create_task_group() as tasks:
                    if server.built_in_token:
                        tasks.start_soon(
                            harness.serve, server.url, server.built_in_token, announce, note.tls
                        )
                    else:
                        announce()
                    if await signalled() == signal.SIGTERM:
                        await _wait_for_running_turns(server.drain, signalled, config.grace_seconds)
                    tasks.cancel_scope.cancel()

    try:
        lifetime.run_until_signalled(serve, json_logs)
    except StartupError as error:
        raise Failure(str(error)) from None


def _configured(data: Path, secrets: Secrets) -> tuple[harness_setup.Config, "Harness"]:
    config, harness = harness_setup.load(data / harness_setup.CONFIG_NAME, secrets, built_in=True)
    if harness.workspaces.scratch.is_relative_to(data):
        message = f"agents would work in {harness.workspaces.scratch}, inside the data folder"
        raise Failure(
            message, f"Set `scratch` in {harness_setup.CONFIG_NAME} to a folder outside it."
        )
    if config.users:
        terminal.note(
            "warning: `users` is ignored here. Only admins may start work on the built-in "
            "harness, since its agents run as the server's user. Use `turnkeeper harness`.",
            "yellow",
        )
    return config, harness


def _print_banner(
    server: "Running",
    config: harness_setup.Config,
    harness: "Harness",
    code: SignInCode | None,
    qr: bool,
) -> None:
    terminal.say(f"Turnkeeper is listening on {server.url}", "green")
    token_file = server.admin_token_file
    terminal.say(f"  admin token  {token_file if token_file.exists() else 'on the first node'}")
    without = "none on this node (see --harness-name)"
    agents = harness_setup.describe_agents(harness) if server.built_in_token else without
    terminal.say(f"  agents       {agents}")
    if server.built_in_token:
        terminal.say(f"  sandbox      {harness_setup.describe_sandbox(config, harness)}")
    if code:
        link = sign_in.link_for(code, server.url)
        terminal.say(f"  console      {link}")
        terminal.say("               This link works once. `turnkeeper open` makes more.")
        if qr:
            sign_in.show_qr(link)


async def _wait_for_running_turns(
    drain: Callable[[], Awaitable[None]], signalled: lifetime.Signalled, seconds: float
) -> None:
    """Until running turns have ended, the time is up, or another signal comes."""
    logger.warning("Stopping. Running turns get up to %g s.", seconds)

    async def then_stop(wait: Callable[[], Awaitable[object]]) -> None:
        await wait()
        tasks.cancel_scope.cancel()

    with anyio.move_on_after(seconds):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(then_stop, drain)
            tasks.start_soon(then_stop, signalled)
