"""An async client for Turnkeeper that reconnects, resubscribes and resends by itself."""

from turnkeeper_client.bot import Bot, TurnFailed, UsageLimitReached
from turnkeeper_client.client import Client, connect
from turnkeeper_client.errors import Replaced, Unreachable
from turnkeeper_client.session import Session
from turnkeeper_client.turn import Turn
from turnkeeper_protocol.errors import Reason, RpcError

__all__ = [
    "Bot",
    "Client",
    "Reason",
    "Replaced",
    "RpcError",
    "Session",
    "Turn",
    "TurnFailed",
    "Unreachable",
    "UsageLimitReached",
    "connect",
]
