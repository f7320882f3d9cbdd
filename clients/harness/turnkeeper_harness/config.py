"""The harness's keys of a TOML file."""

from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from turnkeeper_protocol.changes import Isolation
from turnkeeper_protocol.harness import Bots, Capacity, WorkspaceOffer
from turnkeeper_protocol.questions import Permissions, Sandbox
from turnkeeper_protocol.tasks import Command
from turnkeeper_protocol.wire import FolderPath, Name

Seconds = Annotated[float, Meta(gt=0)]


class ConfigError(Exception):
    """Its message names the file and what is wrong in it."""


class AgentConfig(Struct, forbid_unknown_fields=True):
    """An `[agents.ID]` table.

    For a well-known agent, whatever is left out keeps its usual value.
    """

    command: Annotated[tuple[FolderPath, ...], Meta(min_length=1)] | None = None
    env: dict[str, str] = field(default_factory=dict)
    compact: str | None = None
    late_output_seconds: Annotated[float, Meta(ge=0, le=5)] | None = None
    sandbox: Sandbox | None = None
    # What makes it ask before it changes anything: one of its modes, or variables.
    ask_mode: Name | None = None
    ask_env: dict[str, str] = field(default_factory=dict)


class McpConfig(Struct, forbid_unknown_fields=True):
    """A `[workspaces.ID.mcp.NAME]` table: an MCP server, given by command or by URL."""

    command: Annotated[tuple[FolderPath, ...], Meta(min_length=1)] | None = None
    env: dict[str, str] = field(default_factory=dict)
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if bool(self.command or self.env) == bool(self.url or self.headers) or not (
            self.command or self.url
        ):
            raise ValueError(
                "an MCP server takes either `command` and `env`, or `url` and `headers`"
            )


class WorkspaceConfig(Struct, forbid_unknown_fields=True):
    """A `[workspaces.ID]` table: a folder that agents may work in."""

    path: FolderPath
    permissions: Permissions | None = None
    setup: Command | None = None
    publish: Command | None = None
    bots: Bots = ()
    check: Command | None = None
    isolation: Isolation | None = None
    sandbox: Sandbox | None = None
    # What the `workspace` sandbox lets work here write, besides its own folder.
    writable: tuple[FolderPath, ...] = ()
    mcp: dict[Name, McpConfig] = field(default_factory=dict)

    def offer(self, name: str) -> WorkspaceOffer:
        return WorkspaceOffer(
            name,
            self.path,
            self.permissions,
            bool(self.publish),
            bots=self.bots,
            check=self.check,
            isolation=self.isolation,
            sandbox=None if self.sandbox == "off" else self.sandbox,
        )


class HarnessConfig(Struct, forbid_unknown_fields=True):
    default_agent: Name | None = None
    users: tuple[Name, ...] = ()
    capacity: Capacity = 8
    idle_seconds: Seconds = 600
    cancel_seconds: Seconds = 10
    silence_seconds: Annotated[float, Meta(ge=0)] = 1200
    # Below the 120 s after which the server gives a turn up.
    launch_seconds: Annotated[float, Meta(gt=0, le=110)] = 90
    start_early: bool = True
    keep_awake: bool = True
    sandbox: Sandbox = "basic"
    scratch: FolderPath | None = None
    checkpoint_megabytes: Annotated[int, Meta(ge=1)] = 4096
    agents: dict[Name, AgentConfig] = field(default_factory=dict)
    workspaces: dict[Name, WorkspaceConfig] = field(default_factory=dict)


C = TypeVar("C", bound=HarnessConfig)


def read_config(file: Path, kind: type[C]) -> C:
    """Relative paths in the file start from its folder."""
    try:
        config = msgspec.toml.decode(file.read_text("utf-8-sig"), type=kind)
        for workspace in config.workspaces.values():
            workspace.path = _absolute(workspace.path, file)
            workspace.writable = tuple(_absolute(each, file) for each in workspace.writable)
        config.scratch = config.scratch and _absolute(config.scratch, file)
        programs: list[AgentConfig | McpConfig] = [*config.agents.values()]
        programs += [server for each in config.workspaces.values() for server in each.mcp.values()]
        for each in programs:
            if each.command and "/" in each.command[0]:
                # Not resolved: a link such as a virtual environment's python acts by its own name.
                program = file.absolute().parent / Path(each.command[0]).expanduser()
                each.command = (str(program), *each.command[1:])
    except OSError as error:
        raise ConfigError(f"can't read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except (msgspec.DecodeError, RuntimeError) as error:
        raise ConfigError(f"{file}: {error}") from None
    return config


def _absolute(path: str, file: Path) -> str:
    return str((file.parent / Path(path).expanduser()).resolve())
