"""The MCP servers of a workspace and of a session, as ACP describes them to an agent."""

import shutil

from turnkeeper_harness.config import HarnessConfig, McpConfig
from turnkeeper_harness.errors import LaunchError
from turnkeeper_protocol.harness import AgentSetup
from turnkeeper_protocol.sessions import McpServer
from turnkeeper_protocol.wire import JsonObject


class McpServers:
    """A workspace's servers are required. A session's may be meant for another machine."""

    def __init__(self, config: HarnessConfig, setup: AgentSetup) -> None:
        workspace = config.workspaces.get(setup.workspace or "")
        self._required = workspace.mcp if workspace else {}
        self._optional = setup.mcp_servers
        # Why each of the session's that the agent didn't get was left out.
        self.left_out: list[str] = []

    def for_agent(self, agent_id: str, *, takes_urls: bool) -> list[JsonObject]:
        described = {
            name: _described(name, server, agent_id, takes_urls)
            for name, server in self._required.items()
        }
        for server in self._optional:
            try:
                if server.name in described:
                    raise LaunchError(f"there already is an MCP server named {server.name!r}")
                described[server.name] = _described(server.name, server, agent_id, takes_urls)
            except LaunchError as error:
                self.left_out.append(str(error))
        return [*described.values()]


def _described(
    name: str, server: McpConfig | McpServer, agent_id: str, takes_urls: bool
) -> JsonObject:
    if server.command is None:
        if not takes_urls:
            raise LaunchError(f"{agent_id} can't use the MCP server {name!r} by URL")
        return {"type": "http", "name": name, "url": server.url, "headers": _pairs(server.headers)}
    program, *arguments = server.command
    # ACP wants an absolute path, and an agent may say nothing of a server that doesn't start.
    if not (found := shutil.which(program, path=server.env.get("PATH"))):
        raise LaunchError(f"the command of the MCP server {name!r} isn't installed: {program}")
    return {"name": name, "command": found, "args": arguments, "env": _pairs(server.env)}


def _pairs(values: dict[str, str]) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in values.items()]
