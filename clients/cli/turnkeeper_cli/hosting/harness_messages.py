"""What the server and the process of its built-in harness send each other.

The server sends a `Setup`, and gets a `Description`. Then it sends an `Address`, and gets `READY`
once the harness has registered. At last it sends `STOP`. A `Failure` may take the place of a reply.
"""

from dataclasses import dataclass
from pathlib import Path

from turnkeeper_cli.connection.discovery import LocalServer
from turnkeeper_cli.hosting import harness_setup

READY, STOP = "ready", "stop"


@dataclass(frozen=True)
class Setup:
    """What the harness is built from. `file_limit` is the one that the server was started with."""

    data: Path
    config: harness_setup.Config
    secret_paths: list[Path]
    secret_texts: tuple[str, ...]
    json_logs: bool
    file_limit: tuple[int, int]


@dataclass(frozen=True)
class Description:
    """The harness's lines of the banner."""

    agents: str
    sandbox: str


@dataclass(frozen=True)
class Address:
    """Where the harness connects, and as whom."""

    server: LocalServer
    token: str
