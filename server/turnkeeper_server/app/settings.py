"""What the server is told when it starts."""

import resource
from dataclasses import dataclass, field
from pathlib import Path
from ssl import SSLContext

import tzlocal
from msgspec.structs import replace

from turnkeeper_protocol.limits import LIMITS, Limits


def _local_zone() -> str:
    """UTC where the machine names no IANA zone, as in many containers."""
    try:
        return str(tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        return "UTC"


@dataclass(frozen=True)
class Settings:
    data: Path
    host: str
    port: int
    tls: SSLContext | None = None
    database_url: str | None = None
    allowed_origins: tuple[str, ...] = ()
    webhook_allowed_hosts: tuple[str, ...] = ()
    inbox_trusted: bool = False
    public_url: str | None = None
    # On SQLite it is `local` unless given. On PostgreSQL there is none unless given.
    harness_name: str | None = None
    new_admin_token: bool = False
    keep_sessions_days: int | None = None
    keep_run_folders_days: int | None = None
    timezone: str = field(default_factory=_local_zone)
    limits: Limits = LIMITS


def within_file_limit(limits: Limits) -> Limits:
    """An eighth of the files is left for the server's own, and an eighth for each kind of idler."""
    eighth = resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 8
    return replace(
        limits,
        connections=min(limits.connections, 5 * eighth),
        person_connections=min(limits.person_connections, 5 * eighth // 2),
        unauthenticated_connections=min(limits.unauthenticated_connections, eighth),
    )
