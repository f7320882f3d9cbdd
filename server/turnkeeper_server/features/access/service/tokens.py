"""Issuing and revoking tokens."""

import hashlib
import secrets

from msgspec.structs import replace

from turnkeeper_protocol.access import Role
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_server.api.identity import FIRST_ADMIN, Identity
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store import queries
from turnkeeper_server.features.access.store.identities import IdentityStore


class Revoked(Notice, frozen=True):
    """One token of a name, or with no digest all of them."""

    name: str
    digest: bytes | None = None


def new_token() -> str:
    return "tk_" + secrets.token_urlsafe(32)


def token_digest(token: str) -> bytes:
    """A token has 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).digest()


async def issue_token(tx: Transaction, name: str, role: Role, acts_for: str | None = None) -> str:
    identity = await tx[IdentityStore].get(name) or Identity(name, role, tx.now, acts_for)
    if (identity.role, identity.acts_for) != (role, acts_for):
        acting = f", acting for {identity.acts_for!r}" if identity.acts_for else ""
        message = f"{name!r} has the role {identity.role}{acting}, and a name keeps its role"
        raise refusal(Reason.ID_CONFLICT, message)
    token = new_token()
    tx[IdentityStore].save(replace(identity, revoked_at=None))
    tx[IdentityStore].new_tokens[token_digest(token)] = identity
    return token


def revoke(tx: Transaction, identity: Identity) -> None:
    ended = replace(identity, revoked_at=tx.now, sign_in_codes=())
    tx[IdentityStore].save(replace(ended, generation=identity.generation + 1))
    tx.announce(Revoked(identity.name))


async def renew_built_in_token(tx: Transaction, name: str) -> str:
    """It is kept in memory only, and is good for this run of the node alone."""
    identity = await tx[IdentityStore].get(name) or Identity(name, "harness", tx.now)
    revoke(tx, replace(identity, built_in=True))
    return await issue_token(tx, name, "harness")


async def known_identity(tx: Transaction, name: str) -> Identity:
    if identity := await tx[IdentityStore].get(name):
        return identity
    raise refusal(Reason.NOT_FOUND, f"nobody is named {name!r}; a name begins with its first token")


async def first_admin_token(tx: Transaction, on_file: str | None, *, is_shared: bool) -> str | None:
    """A new one, if the file is missing or from another database. A revoked one stays so.

    Of several nodes, only the first has the file.
    """
    if admin := await tx[IdentityStore].get(FIRST_ADMIN):
        known = await tx.database.read(queries.identity_with_token, token_digest(on_file or ""))
        if is_shared or known or (on_file is not None and admin.generation > 1):
            return None
    return await issue_token(tx, FIRST_ADMIN, "admin")
