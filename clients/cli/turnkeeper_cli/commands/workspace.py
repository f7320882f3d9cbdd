"""`turnkeeper workspace` lists, adds and removes the folders that agents may work in."""

from pathlib import Path

import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import discovery, lookup
from turnkeeper_cli.inputs import completion, options
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.harness import WorkspaceAdd
from turnkeeper_protocol.tidying import WorkspaceRemove


@click.group("workspace")
def command() -> None:
    """List, add and remove the folders that agents may work in."""


@command.command("list")
@options.connected
async def list_workspaces(client: Client, as_json: bool) -> None:
    """List the workspaces that you may use."""
    found = [
        msgspec.to_builtins(offer)
        | {
            "harness": each.name,
            "source": "added" if offer.id in each.added_workspaces else "config",
        }
        for each in await lookup.harnesses(client)
        for offer in each.workspaces
    ]
    if as_json:
        terminal.say_json(found)
    elif found:
        columns = ("id", "harness", "source", "path")
        rows = [[each.get(name, "-") for name in columns] for each in found]
        terminal.say_table([*map(str.upper, columns)], rows, cut=False)
    else:
        terminal.note("No workspaces yet. Add this folder with `turnkeeper workspace add`.")


@command.command()
@click.argument("folder", required=False)
@click.option("--id", "name", help="What to call it. By default, the folder's name.")
@options.connected
async def add(client: Client, folder: str | None, name: str | None, as_json: bool) -> None:
    """Offer a folder of the server's machine, by default this one. For admins."""
    path = Path(folder or "")
    if not (path.is_absolute() or discovery.is_this_machine(client.url)):
        raise click.UsageError("The server is on another machine. Give an absolute path there.")
    added = await client.call(methods.WORKSPACE_ADD, WorkspaceAdd(str(path.absolute()), name))
    terminal.report(as_json, added, f"{added.id} is {terminal.literal(added.path or '')}.")


@command.command()
@click.argument("name", metavar="ID", shell_complete=completion.workspaces)
@options.harness_option
@options.connected
async def remove(client: Client, name: str, harness: str | None, as_json: bool) -> None:
    """Stop offering a workspace. Its folder and its sessions stay. For admins."""
    result = await client.call(methods.WORKSPACE_REMOVE, WorkspaceRemove(name, harness))
    terminal.report(as_json, result, f"Removed {name}. Its folder and its sessions stay.")
