"""`turnkeeper config` shows and changes the server's stored settings."""

from pathlib import Path

import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.inputs import options
from turnkeeper_client import Client
from turnkeeper_protocol import methods
from turnkeeper_protocol.tasks import ConfigFields, ConfigSet
from turnkeeper_protocol.validation import explained
from turnkeeper_protocol.wire import NoParams


@click.command("config")
@click.argument("settings", metavar="[NAME=VALUE]...", nargs=-1)
@click.option(
    "--take-existing-files", is_flag=True, help="Run the files already in a new queueDir as tasks."
)
@options.connected
async def command(
    client: Client, settings: tuple[str, ...], take_existing_files: bool, as_json: bool
) -> None:
    """Show or change the settings and defaults for tasks.

    `turnkeeper config maxConcurrent=4` sets one, and `turnkeeper config webhook=` clears one.
    """
    if settings:
        change = _change_from(settings)
        change.take_existing_files = take_existing_files
        config = await client.call(methods.CONFIG_SET, change)
    else:
        config = await client.call(methods.CONFIG_GET, NoParams())
    if as_json:
        terminal.say_json(config)
        return
    values = {
        each.encode_name: getattr(config, each.name) for each in msgspec.structs.fields(config)
    }
    rows = [[name, "-" if value is None else _spelled(value)] for name, value in values.items()]
    terminal.say_table(["SETTING", "VALUE"], rows)


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _change_from(settings: tuple[str, ...]) -> ConfigSet:
    names = {
        each.encode_name.lower(): each.encode_name for each in msgspec.structs.fields(ConfigFields)
    }
    change = {}
    for setting in settings:
        typed, equals, value = setting.partition("=")
        if not equals or not (name := names.get(typed.lower().replace("-", "").replace("_", ""))):
            known = ", ".join(sorted(names.values()))
            raise click.UsageError(f"{setting!r} is not NAME=VALUE. The names are {known}.")
        is_folder = name == "queueDir" and value
        change[name] = _absolute(value) if is_folder else value or None
    try:
        return msgspec.convert(change, ConfigSet, strict=False)
    except msgspec.ValidationError as error:
        raise click.UsageError(explained(error)) from None


def _absolute(path: str) -> str:
    try:
        return str(Path(path).expanduser().absolute())
    except RuntimeError:
        raise click.UsageError(f"{path!r} names a user who has no home here.") from None
