"""`turnkeeper acp` serves an editor as an ACP agent."""

import asyncio

import anyio
import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import connecting
from turnkeeper_cli.editor import stdio
from turnkeeper_cli.editor.bridge import Bridge
from turnkeeper_cli.inputs import options
from turnkeeper_cli.inputs.permissions import PermissionChoice, permission_options
from turnkeeper_client import Reason, RpcError
from turnkeeper_client.errors import ungrouped
from turnkeeper_client.peer import Peer
from turnkeeper_protocol.jsonrpc import NULL
from turnkeeper_protocol.limits import MIB
from turnkeeper_protocol.sessions import SessionCreate


@click.command("acp")
@options.agent_option
@options.workspace_option
@options.harness_option
@permission_options
def command(
    agent: str | None, workspace: str | None, harness: str | None, permissions: PermissionChoice
) -> None:
    """Be an ACP agent on stdin and stdout, for an editor. The options are for new sessions."""
    terminal.log_to_stderr("%(message)s")
    with ungrouped():
        asyncio.run(_serve(SessionCreate(agent, workspace, harness), permissions))


async def _serve(wanted: SessionCreate, permissions: PermissionChoice) -> None:
    """Until the editor closes stdin, which stops no work."""
    editor = Peer(stdio.write_line)
    async with connecting.server(stays=True) as client, anyio.create_task_group() as tasks:
        bridge = Bridge(client, editor, tasks, wanted, permissions)
        async for line in stdio.read_lines():
            try:
                if len(line) > stdio.LINE_BYTES:
                    raise ValueError(f"a line is over the limit of {stdio.LINE_BYTES // MIB} MiB")
                if line.strip() and (message := editor.receive_leniently(line)):
                    tasks.start_soon(bridge.handle, message)
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                await editor.respond(NULL, RpcError(Reason.PARSE_ERROR.code, str(error)))
        # A prompt that was written just before must still reach the queue.
        await bridge.finish_submitting()
        tasks.cancel_scope.cancel()
