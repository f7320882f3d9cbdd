"""Finds the command, and turns failures into messages and exit codes."""

import gc
import signal
from importlib import import_module

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Failure, as_failure
from turnkeeper_protocol import RELEASE

# By what a person wants to do, as `--help` shows them.
_SECTIONS = {
    "Talk to an agent": ("send", "watch", "answer", "queue", "open"),
    "Review its work": ("turns", "diff", "undo", "redo", "land", "publish", "discard"),
    "Leave work to run unattended": ("task", "digest", "config", "notify", "webhook"),
    "Look back and tidy up": ("session", "search", "usage", "prune"),
    "Set up": ("serve", "service", "doctor", "demo", "workspace", "harness", "acp", "mcp"),
    "Look after a server": ("token", "audit", "backup", "restore", "migrate", "conformance"),
}
_COMMANDS = [name for names in _SECTIONS.values() for name in names]


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"turnkeeper_cli.commands.{name}").command
    return command


class _LazyGroup(click.Group):
    """Imports a command's module only when it is needed, so that the others start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for heading, names in _SECTIONS.items():
            summaries = {name: _load(name).get_short_help_str(limit=100) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summaries[name]) for name in names])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except Exception as error:
            if failure := as_failure(error):
                _report(failure)
                ctx.exit(failure.exit_code)
            raise


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(RELEASE, prog_name="turnkeeper")
def turnkeeper() -> None:
    """A durable, shared, editable queue of prompts for AI coding agents.

    \b
    Start with:
      turnkeeper serve
      turnkeeper send --agent demo --wait "hello"

    Commands find the server on this machine by themselves. For another, set TURNKEEPER_URL and
    TURNKEEPER_TOKEN.

    \b
    Exit codes: 0 done, 1 refused, 2 bad usage, 3 no server, 4 no access, 5 it ended badly.
    """
    # The command is loaded by now. Frozen objects are spared the collection at the exit too.
    gc.freeze()
    gc.enable()


def _report(failure: Failure) -> None:
    terminal.note(f"error: {failure}", "red")
    if failure.advice:
        terminal.note(failure.advice)
