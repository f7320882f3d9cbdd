"""Who is calling: a name with its role, and the checks that need no more than that."""

from collections.abc import Container

from msgspec import Struct

from turnkeeper_protocol.access import BUILT_IN_HARNESS, Principal, Role
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.methods import Needs

FIRST_ADMIN = "admin"


class Actor(Struct, frozen=True, omit_defaults=True):
    """Who did something: a person, a bot, a bot acting for a person, or neither."""

    user: str | None = None
    bot: str | None = None

    @property
    def name(self) -> str:
        """The name on its token."""
        return self.bot or self.user or ""

    def is_one_of(self, names: Container[str]) -> bool:
        """Whether it is one of these, or a bot that acts for one. The goal loop is nobody's."""
        return self.bot != GOAL_LOOP and (self.user in names or self.bot in names)


NOBODY = Actor()


GOAL_LOOP = BUILT_IN_HARNESS
"""The `bot` of the goal loop's prompts: a name that no token can have."""


class Identity(Struct, frozen=True, omit_defaults=True):
    """Revoking raises `generation`, which ends every token and connection of the one before."""

    name: str
    role: Role
    created_at: int
    acts_for: str | None = None
    version: int = 0
    generation: int = 1
    revoked_at: int | None = None
    # A node's own harness, whose token only that node has.
    built_in: bool = False
    # The digest of each unused sign-in code, and when it expires.
    sign_in_codes: tuple[tuple[bytes, int], ...] = ()

    @property
    def is_person(self) -> bool:
        return self.role in ("admin", "user")

    @property
    def grantee(self) -> str:
        """The name whose grants apply."""
        return self.acts_for or self.name

    @property
    def reader(self) -> str | None:
        """The name by which to filter what it is shown, or None for an admin."""
        return None if self.role == "admin" else self.grantee

    @property
    def actor(self) -> Actor:
        return Actor(self.name) if self.is_person else Actor(self.acts_for, self.name)

    @property
    def principal(self) -> Principal:
        return Principal(self.name, self.role, self.acts_for)


_ROLES: dict[Needs, tuple[Role, ...]] = {
    Needs.CLIENT: ("admin", "user", "bot"),
    Needs.PERSON: ("admin", "user"),
    Needs.ADMIN: ("admin",),
    Needs.HARNESS: ("harness",),
}


def require_role(caller: Identity, needs: Needs) -> None:
    if needs in _ROLES and caller.role not in _ROLES[needs]:
        roles = " or ".join(_ROLES[needs])
        raise refusal(Reason.FORBIDDEN, f"this takes the role {roles}, and yours is {caller.role}")


def require_person(caller: Identity, to: str) -> None:
    if not caller.is_person:
        raise refusal(Reason.FORBIDDEN, f"only a person may {to}, not a {caller.role}")


def unauthenticated() -> RpcError:
    message = "no valid token: send `Authorization: Bearer` on the upgrade, or call `hello`"
    return refusal(Reason.UNAUTHENTICATED, message)
