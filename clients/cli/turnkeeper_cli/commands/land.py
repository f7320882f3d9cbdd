"""`turnkeeper land` merges a session's worktree into a branch."""

import click

from turnkeeper_cli.commands import decisions

command = click.command("land")(decisions.land_options(decisions.in_worktree(decisions.land)))
