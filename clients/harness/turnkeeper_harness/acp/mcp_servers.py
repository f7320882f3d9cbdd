"""A workspace's MCP servers, as ACP describes them to an agent."""

import shutil

from turnkeeper_harness.config import HarnessConfig, McpConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_protocol.wire import JsonObject


def mcp_servers_of(config: HarnessConfig, workspace: str | None) -> list[JsonObject]:
    configured = config.workspaces.get(workspace or "")
    return [_described(*each) for each in configured.mcp.items()] if configured else []


def _described(name: str, server: McpConfig) -> JsonObject:
    if server.command is None:
        return {"type": "http", "name": name, "url": server.url, "headers": _pairs(server.headers)}
    program, *arguments = server.command
    # ACP wants an absolute path, and an agent may say nothing of a server that doesn't start.
    if not (found := shutil.which(program, path=server.env.get("PATH"))):
        raise LaunchError(f"the command of the MCP server {name!r} isn't installed: {program}")
    return {"name": name, "command": found, "args": arguments, "env": _pairs(server.env)}


def _pairs(values: dict[str, str]) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in values.items()]
