"""`turnkeeper publish` hands a session's worktree to the workspace's `publish` command."""

import click

from turnkeeper_cli.commands import decisions

command = click.command("publish")(decisions.in_worktree(decisions.publish))
