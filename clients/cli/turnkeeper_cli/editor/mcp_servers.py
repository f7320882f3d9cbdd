"""The MCP servers that an editor gives as it opens a session."""

from turnkeeper_client import Client, RpcError
from turnkeeper_protocol import methods
from turnkeeper_protocol.sessions import McpServer, SessionInfo, SessionUpdate
from turnkeeper_protocol.wire import Wire


class _Pair(Wire):
    name: str
    value: str


class EditorsServer(Wire):
    """As ACP describes it."""

    name: str
    type: str = "stdio"
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[_Pair, ...] = ()
    url: str = ""
    headers: tuple[_Pair, ...] = ()

    def for_session(self) -> McpServer:
        if self.type == "http":
            return McpServer(self.name, url=self.url, headers=_mapping(self.headers))
        return McpServer(self.name, (self.command, *self.args), _mapping(self.env))


async def hand_over(client: Client, session: SessionInfo, given: list[EditorsServer]) -> list[str]:
    """Make them the session's, and return what the editor's user should be told."""
    # An admin may set them anywhere, but only looking at a session mustn't replace its owner's.
    if session.owner != client.principal.name:
        why = f"this session belongs to {session.owner}"
        return [f"The agent doesn't get the editor's MCP servers, since {why}."] if given else []
    usable = [each for each in given if each.type in ("stdio", "http")]
    try:
        servers = tuple(each.for_session() for each in usable)
        await client.call(
            methods.SESSION_UPDATE, SessionUpdate(session.agent_session_id, mcp_servers=servers)
        )
    except (RpcError, ValueError) as error:
        why = error.message if isinstance(error, RpcError) else str(error)
        return [f"The agent doesn't get the editor's MCP servers: {why}."] if given else []
    return [
        f"The agent doesn't get the MCP server {each.name!r}, since it uses {each.type}."
        for each in given
        if each not in usable
    ]


def _mapping(pairs: tuple[_Pair, ...]) -> dict[str, str]:
    return {each.name: each.value for each in pairs}
