"""What it means when an agent won't resume its session."""

from turnkeeper_client import TurnFailed
from turnkeeper_harness.acp.agent_errors import explain, says_session_is_gone
from turnkeeper_harness.acp.connection import AcpConnection
from turnkeeper_harness.agents.launch import Launch
from turnkeeper_harness.agents.traits import AgentSpec
from turnkeeper_harness.errors import LaunchError
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.harness import CONTEXT_LOST
from turnkeeper_protocol.wire import dig


class ResumeRefused(LaunchError):
    """The agent refused to resume, with an error that may pass, so its context is kept."""


class ContextLost(TurnFailed):
    """The agent's earlier conversation can't be resumed, now or later."""

    stop_reason = CONTEXT_LOST

    def __init__(self, spec: AgentSpec, why: str) -> None:
        super().__init__(
            f"the context of {spec.id} can't be restored ({why}). "
            "This prompt was not sent, and the next one starts afresh."
        )


async def is_session_gone(
    acp: AcpConnection, launch: Launch, session_id: str, refusal: RpcError
) -> bool:
    """In doubt it is no."""
    if says_session_is_gone(refusal, session_id):
        return True
    if launch.spec.half_stored and launch.spec.half_stored.search(explain(refusal)):
        return True
    if not launch.spec.lists_every_session:
        return False
    try:
        page = await acp.call("session/list", {"cwd": str(launch.launcher.folder)})
    except RpcError:
        return False
    if page.get("nextCursor") or not isinstance(listed := page.get("sessions"), list):
        return False
    return all(dig(each, "sessionId") != session_id for each in listed)
