"""Who may do what."""

from turnkeeper_protocol.access import Level, Role
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.methods import Needs
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.features.sessions.model import Session

_ROLES: dict[Needs, tuple[Role, ...]] = {
    Needs.CLIENT: ("admin", "user", "bot"),
    Needs.PERSON: ("admin", "user"),
    Needs.ADMIN: ("admin",),
    Needs.HARNESS: ("harness",),
}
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


def require_role(caller: Identity, needs: Needs) -> None:
    if needs in _ROLES and caller.role not in _ROLES[needs]:
        roles = " or ".join(_ROLES[needs])
        raise refusal(Reason.FORBIDDEN, f"this takes the role {roles}, and yours is {caller.role}")


def require_level(caller: Identity, session: Session, needs: Needs) -> None:
    level = level_of(caller, session)
    if level is None:
        raise unseen(session.id)
    if level not in _LEVELS[needs]:
        message = f"this takes {needs.value} access to the session, and yours is {level}"
        raise refusal(Reason.FORBIDDEN, message)


def require_person(caller: Identity, to: str) -> None:
    if not caller.is_person:
        raise refusal(Reason.FORBIDDEN, f"only a person may {to}, not a {caller.role}")


def require_owner_in_person(caller: Identity, session: Session, to: str) -> None:
    require_person(caller, to)
    if level_of(caller, session) != "owner":
        raise refusal(Reason.FORBIDDEN, f"only the session's owner or an admin may {to}")


def unseen(session_id: str) -> RpcError:
    """The same whether or not the session exists."""
    return refusal(Reason.FORBIDDEN, f"no session {session_id!r} is shared with you")


def unauthenticated() -> RpcError:
    message = "no valid token: send `Authorization: Bearer` on the upgrade, or call `hello`"
    return refusal(Reason.UNAUTHENTICATED, message)
