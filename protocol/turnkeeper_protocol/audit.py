"""Who changed access, sessions, tasks and settings, and when."""

from turnkeeper_protocol.access import PageLength
from turnkeeper_protocol.wire import Id, JsonObject, Name, Params, Timestamp, Wire


class AuditList(Params):
    """Every filter given must match."""

    name: Name | None = None
    """Lists only the calls that this name made."""
    method: Name | None = None
    """Lists only the calls of this method."""
    subject: Name | None = None
    """Lists only the calls about this session id, task key or name."""
    cursor: Id | None = None
    limit: PageLength = 100


class AuditEntry(Wire, kw_only=True):
    """One recorded call."""

    id: str
    """The entry's id."""
    created_at: Timestamp
    """When the change was made."""
    name: str
    """Who made the call."""
    method: str
    """The method that was called."""
    subject: str | None = None
    """The session id, task key or name that the call was about."""
    params: JsonObject
    """The call's params, with `…` in place of each hidden value."""


class AuditPage(Wire):
    entries: list[AuditEntry]
    """The entries on this page, newest first."""
    next_cursor: str | None = None
