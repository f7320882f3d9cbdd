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
    if caller.role == "admin":
        return "owner"
    run = session.run
    if caller.grantee == session.owner:
        # A listed bot may run tasks, and mustn't get round their terms through their sessions.
        return "view" if run and run.listed_bot else "owner"
    return session.grants.get(
        caller.grantee, "view" if run and caller.grantee in run.readers else None
    )


def require_level(caller: Identity, session: Session, needs: Needs) -> None:
    level = level_of(caller, session)
    if level is None:
        raise unseen(session.id)
    require_enough(level, needs, "session")


def require_enough(level: Level, needs: Needs, what: str) -> None:
    if level not in _LEVELS[needs]:
        message = f"this takes {needs.value} access to the {what}, and yours is {level}"
        raise refusal(Reason.FORBIDDEN, message)


def require_owner_in_person(caller: Identity, session: Session, to: str) -> None:
    require_person(caller, to)
    if level_of(caller, session) != "owner":
        raise refusal(Reason.FORBIDDEN, f"only the session's owner or an admin may {to}")


def require_grantable(grantee: Identity, owner: str, what: str) -> None:
    if grantee.name == owner:
        problem = f"owns this {what}"
    elif grantee.role == "harness":
        problem = "is a harness, and reaches only the sessions bound to it"
    elif grantee.acts_for:
        problem = f"has the grants of {grantee.acts_for!r}: grant to that name"
    else:
        return
    raise refusal(Reason.INVALID_PARAMS, f"{grantee.name!r} {problem}")


def unseen(session_id: str) -> RpcError:
    """The same whether or not the session exists."""
    return refusal(Reason.FORBIDDEN, f"no session {session_id!r} is shared with you")
