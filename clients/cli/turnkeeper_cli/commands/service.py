"""`turnkeeper service` runs the server under systemd or launchd."""

import math
import os
import sys
import time
from pathlib import Path

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.hosting import harness_setup
from turnkeeper_cli.hosting.listening import ListenOptions, listening_options
from turnkeeper_cli.hosting.service_managers import own_manager
from turnkeeper_cli.inputs import options

# Not the rest, since keys in this shell's environment don't belong in a file.
_PASSED_ON = ("PATH", "LANG", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_START_TIMEOUT_S = 20
# For ending the agents that are left, and closing the database.
_AFTER_GRACE_S = 15


@click.group("service")
def command() -> None:
    """Keep the server running after the terminal closes, with systemd or launchd."""


@command.command()
@options.data_option
@listening_options
def install(data: Path | None, listening: ListenOptions) -> None:
    """Start the server now and at every login, with this shell's PATH."""
    manager, data = own_manager(), (data or discovery.data_folder()).expanduser().resolve()
    if (earlier := discovery.server_on(data)) and not manager.is_running():
        raise Failure(f"a server is already running on {data}", "Stop it, then install again.")
    config = harness_setup.read(data / harness_setup.CONFIG_NAME)
    listening.tls(config.public_url)  # To refuse it here and now.
    serve = ["serve", "--data", str(data), *listening.arguments, "--no-link"]
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    was_installed = manager.file.exists()
    manager.file.parent.mkdir(parents=True, exist_ok=True)
    manager.file.write_bytes(
        manager.definition(
            [sys.executable, "-P", "-m", "turnkeeper_cli", *serve],
            env,
            math.ceil(config.grace_seconds) + _AFTER_GRACE_S,
        )
    )
    try:
        manager.start()
    except Failure:
        if not was_installed:
            manager.file.unlink()
        raise

    deadline = time.monotonic() + _START_TIMEOUT_S
    while (server := discovery.server_on(data)) in (None, earlier):
        if time.monotonic() > deadline:
            raise Failure(
                "the service is installed, but its server didn't start", f"See {manager.logs}"
            )
        time.sleep(0.1)
    terminal.say(f"Turnkeeper is listening on {server and server.url}, and starts at every login.")
    terminal.note(f"Defined in {manager.file}. Its output: {manager.logs}")
    if not manager.outlive_logout():
        terminal.note("It stops when you log out.", "yellow")


@command.command()
def uninstall() -> None:
    """Stop the service and remove it. The data folder stays."""
    manager = own_manager()
    if not manager.file.exists():
        raise Failure("the service isn't installed")
    manager.stop()
    manager.file.unlink()
    terminal.say("Stopped and removed the service. The data folder stays.")


@command.command()
@options.json_option
def status(as_json: bool) -> None:
    """Say whether the service is running. The exit code is 3 if it isn't."""
    manager = own_manager()
    installed = manager.file.exists()
    running = installed and manager.is_running()
    words = f"{'Running' if running else 'Installed, but not running'}. Its output: {manager.logs}"
    if not installed:
        words = "Not installed. `turnkeeper service install` does that."
    terminal.report(as_json, {"installed": installed, "running": running}, words)
    if not running:
        raise click.exceptions.Exit(Exit.NO_SERVER)
