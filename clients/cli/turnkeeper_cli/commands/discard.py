"""`turnkeeper discard` removes a session's worktree and its branch."""

import click

from turnkeeper_cli.commands import decisions

command = click.command("discard")(decisions.in_worktree(decisions.discard))
