"""`turnkeeper serve` runs the server and its built-in harness."""

import logging
import os
import resource
import signal
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.hosting import harness_setup, lifetime
from turnkeeper_cli.hosting.built_in import BuiltInHarness
from turnkeeper_cli.hosting.harness_messages import Address, Description, Setup
from turnkeeper_cli.hosting.listening import ListenOptions, listening_options
from turnkeeper_cli.hosting.secrets import database_files, database_texts, secrets_of
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output import sign_in
from turnkeeper_protocol.access import SignInCode

if TYPE_CHECKING:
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
    from turnkeeper_server.errors import StartupError

    data = (data or discovery.data_folder()).expanduser().resolve()
    try:
        store = DataFolder(data, database).database
        private = [*database_files(store), *filter(None, [listening.tls_key])]
        secrets = secrets_of([data, *private], database_texts(store))
        config = harness_setup.read(data / harness_setup.CONFIG_NAME)
        file_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        setup = Setup(data, config, secrets.paths(), secrets.texts, json_logs, file_limit)
        with closing(BuiltInHarness(setup)) as harness:
            banner = _Banner(json_logs, qr, no_link)
            _run(harness, setup, listening, private, banner, database_url=database, **given)
    except StartupError as error:
        raise Failure(str(error)) from None


def _run(
    harness: BuiltInHarness,
    setup: Setup,
    listening: ListenOptions,
    private: list[Path],
    banner: "_Banner",
    **given: Any,
) -> None:
    # Only now, so that the harness's process doesn't have the server, and gets ready meanwhile.
    from turnkeeper_server.app.server import serving
    from turnkeeper_server.app.settings import Settings

    data, config, description = setup.data, setup.config, harness.description()
    if config.users:
        terminal.note(
            "warning: `users` is ignored here. Only admins may start work on the built-in "
            "harness, since its agents run as the server's user. Use `turnkeeper harness`.",
            "yellow",
        )
    settings = Settings(
        data,
        listening.host,
        listening.port,
        listening.tls(config.public_url),
        allowed_origins=tuple(origin.lower().rstrip("/") for origin in config.allowed_origins),
        webhook_allowed_hosts=config.webhook_allowed_hosts,
        inbox_trusted=config.inbox_trusted,
        public_url=config.public_url,
        keep_sessions_days=config.keep_sessions_days,
        keep_run_folders_days=config.keep_run_folders_days,
        limits=config.limits,
        **given,
    )
    certificate, listed = listening.certificate, tuple(str(each.absolute()) for each in private)

    async def serve(signalled: lifetime.Signalled) -> None:
        async with serving(settings) as server:
            announce = partial(banner.show, server, description, await banner.code_from(server))
            note = discovery.LocalServer(server.url, str(data), os.getpid(), certificate, listed)
            with discovery.advertised(note):
                async with anyio.create_task_group() as tasks:
                    if token := server.built_in_token:
                        run = partial(harness.serve, Address(note, token), announce)
                        tasks.start_soon(_then_cancel, run, tasks.cancel_scope)
                    else:
                        harness.close()
                        announce()
                    if await signalled() == signal.SIGTERM:
                        harness.restarts = False
                        await _wait_for_running_turns(server.drain, signalled, config.grace_seconds)
                    tasks.cancel_scope.cancel()

    lifetime.run_until_signalled(serve, setup.json_logs)


@dataclass(frozen=True)
class _Banner:
    """What the server says once it is ready."""

    json_logs: bool
    qr: bool
    no_link: bool

    async def code_from(self, server: "Running") -> SignInCode | None:
        unwanted = self.no_link or self.json_logs or _why_no_console()
        has_link = not unwanted and server.admin_token_file.exists()
        return await server.admin_sign_in_code() if has_link else None

    def show(self, server: "Running", harness: Description, code: SignInCode | None) -> None:
        if self.json_logs:
            logger.info("listening on %s", server.url)
            return
        terminal.say(f"Turnkeeper is listening on {server.url}", "green")
        token_file = server.admin_token_file
        terminal.say(f"  admin token  {token_file if token_file.exists() else 'on the first node'}")
        if server.built_in_token:
            terminal.say(f"  agents       {harness.agents}")
            terminal.say(f"  sandbox      {harness.sandbox}")
        else:
            terminal.say("  agents       none on this node (see --harness-name)")
        if code:
            link = sign_in.link_for(code, server.url)
            terminal.say(f"  console      {link}")
            terminal.say("               This link works once. `turnkeeper open` makes more.")
            if self.qr:
                sign_in.show_qr(link)
        if no_console := _why_no_console():
            terminal.note(no_console, "yellow")


def _why_no_console() -> str | None:
    from turnkeeper_server.transports.http import console

    return console.why_missing()


async def _wait_for_running_turns(
    drain: Callable[[], Awaitable[None]], signalled: lifetime.Signalled, seconds: float
) -> None:
    """Until running turns have ended, the time is up, or another signal comes."""
    logger.warning("Stopping. Running turns get up to %g s.", seconds)
    with anyio.move_on_after(seconds):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_then_cancel, drain, tasks.cancel_scope)
            tasks.start_soon(_then_cancel, signalled, tasks.cancel_scope)


async def _then_cancel(wait: Callable[[], Awaitable[object]], scope: anyio.CancelScope) -> None:
    await wait()
    scope.cancel()
