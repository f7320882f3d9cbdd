"""`turnkeeper mcp` serves an agent as an MCP server."""

import asyncio
from importlib.util import find_spec

import click

from turnkeeper_cli.connection import connecting, discovery
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_client.errors import ungrouped

_HOW_TO_GET_A_TOKEN = (
    "Set TURNKEEPER_TOKEN to one from `turnkeeper token create NAME --role bot --acts-for YOU`."
)


@click.command("mcp")
def command() -> None:
    """Be an MCP server on stdin and stdout, so that an agent can queue prompts and tasks."""
    if find_spec("mcp") is None:
        advice = "Install `turnkeeper[mcp]`. From a checkout, run `pip install '.[mcp]'`."
        raise Failure("`turnkeeper mcp` needs the extra `mcp`", advice)
    with ungrouped():
        asyncio.run(_serve())


async def _serve() -> None:
    # Here, because the SDK is optional and takes a second to import.
    from turnkeeper_cli.mcp_tools import server_for

    if not (token := discovery.own_token()):
        raise Failure("an agent needs a bot's token", _HOW_TO_GET_A_TOKEN, Exit.NO_ACCESS)
    async with connecting.server(stays=True, token_for=lambda _: token) as client:
        if (role := client.principal.role) != "bot":
            message = f"an agent needs a bot's token, and this one's role is {role}"
            raise Failure(message, _HOW_TO_GET_A_TOKEN, Exit.NO_ACCESS)
        await server_for(client, connecting.patience()).run_stdio_async()
