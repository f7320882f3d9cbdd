"""`turnkeeper token` creates, lists and revokes tokens."""

from typing import get_args

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options
from turnkeeper_cli.output.wording import local_time, work_ended
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.access import (
    Role,
    TokenCreate,
    TokenHolder,
    TokenList,
    TokenReinstate,
    TokenRevoke,
)


@click.group("token")
def command() -> None:
    """Make, list, revoke and reinstate tokens. For admins."""


@command.command()
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(Role)), default="user", show_default=True)
@click.option("--acts-for", metavar="PERSON", help="For a bot: whose grants it has.")
@options.connected
async def create(
    client: Client, name: str, role: Role, acts_for: str | None, as_json: bool
) -> None:
    """Print a new token for NAME. It is shown only this once."""
    created = await client.call(methods.TOKEN_CREATE, TokenCreate(name, role, acts_for))
    terminal.report(as_json, created, created.token)


@command.command("list")
@options.connected
async def list_tokens(client: Client, as_json: bool) -> None:
    """List the names that have or had tokens."""
    page = await client.call(methods.TOKEN_LIST, TokenList())
    holders = page.tokens
    while page.next_cursor:
        page = await client.call(methods.TOKEN_LIST, TokenList(page.next_cursor))
        holders += page.tokens
    if as_json:
        terminal.say_json(holders)
    else:
        terminal.say_table(["NAME", "ROLE", "TOKENS", "CREATED"], [_row(each) for each in holders])


def _row(holder: TokenHolder) -> list[str]:
    role = f"{holder.role} for {holder.acts_for}" if holder.acts_for else holder.role
    tokens = "revoked" if holder.revoked_at else str(holder.tokens)
    tokens += f", and {holder.suspended} suspended" if holder.suspended else ""
    return [holder.name, role, tokens, local_time(holder.created_at)]


@command.command()
@click.argument("name")
@options.connected
async def revoke(client: Client, name: str, as_json: bool) -> None:
    """Revoke every token of NAME and of their bots, stop their work and pause their tasks."""
    ended = await client.call(methods.TOKEN_REVOKE, TokenRevoke(name))
    terminal.report(as_json, ended, f"Revoked {name}.{work_ended(ended)}")


@command.command()
@click.argument("name", required=False)
@click.option("--all", "everyone", is_flag=True, help="Every name's.")
@options.connected
async def reinstate(client: Client, name: str | None, everyone: bool, as_json: bool) -> None:
    """Make the tokens of NAME work again, after a restore has suspended them."""
    if everyone == (name is not None):
        raise click.UsageError("Give a NAME, or --all.")
    result = await client.call(methods.TOKEN_REINSTATE, TokenReinstate(name, everyone))
    names = terminal.one_line(", ".join(result.names), 2000)
    terminal.report(as_json, result, f"Reinstated {names}." if names else "Nothing was suspended.")
