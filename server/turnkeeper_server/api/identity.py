"""A name with its role, and the tokens that prove it."""

import hashlib
import secrets

from msgspec import Struct

from turnkeeper_protocol.access import Principal, Role
from turnkeeper_server.features.sessions.model import Actor

FIRST_ADMIN = "admin"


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


def new_token() -> str:
    return "tk_" + secrets.token_urlsafe(32)


def token_digest(token: str) -> bytes:
    """A token has 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).digest()
