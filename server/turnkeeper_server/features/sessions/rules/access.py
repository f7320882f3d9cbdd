"""Who may do what with a session."""

from turnkeeper_protocol.access import Level
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.methods import Needs
from turnkeeper_server.api.identity import Identity, require_person
from turnkeeper_server.features.sessions.model import Session

_LEVELS: dict[Needs, tuple[Level, ...]] = {
    Needs.VIEW: ("view", "edit", "owner"),
    Needs.EDIT: ("edit", "owner"),
    Needs.OWNER: ("owner",),
}


def level_of(caller: Identity, session: Session) -> Level | None:
    if caller.role == "harness":
        return "edit" if session.harness == caller.name else None
    if caller.role == "admin" or caller.grantee == session.owner:
        return "owner"
    return session.grants.get(caller.grantee)


def require_level(caller: Identity, session: Session, needs: Needs) -> None:
    level = level_of(caller, session)
    if level is None:
        raise unseen(session.id)
    if level not in _LEVELS[needs]:
        message = f"this takes {needs.value} access to the session, and yours is {level}"
        raise refusal(Reason.FORBIDDEN, message)


def require_owner_in_person(caller: Identity, session: Session, to: str) -> None:
    require_person(caller, to)
    if level_of(caller, session) != "owner":
        raise refusal(Reason.FORBIDDEN, f"only the session's owner or an admin may {to}")


def unseen(session_id: str) -> RpcError:
    """The same whether or not the session exists."""
    return refusal(Reason.FORBIDDEN, f"no session {session_id!r} is shared with you")
