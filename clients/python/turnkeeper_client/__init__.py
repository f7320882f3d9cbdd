"""An async client for Turnkeeper that reconnects, resubscribes and resends by itself."""

from importlib import import_module
from typing import TYPE_CHECKING

from turnkeeper_client.client import Client, connect
from turnkeeper_client.errors import Replaced, Unreachable
from turnkeeper_client.session import Session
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

if TYPE_CHECKING:
    from turnkeeper_client.bot import Bot, TurnFailed, UsageLimitReached
    from turnkeeper_client.turn import Turn
else:

    def __getattr__(name: str) -> object:
        """What only a bot needs is loaded when it is first used, so that commands start quickly."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("turnkeeper_client.bot"), name)
