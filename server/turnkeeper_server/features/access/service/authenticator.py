"""Signs connections in, and disconnects them when their name is revoked."""

import hmac
from collections import defaultdict

from turnkeeper_protocol import PROTOCOL_VERSION, methods, schemas
from turnkeeper_protocol.access import UNKNOWN_TOKEN, Hello, Welcome
from turnkeeper_protocol.errors import CloseCode, Reason, RpcError, refusal
from turnkeeper_protocol.limits import Limits
from turnkeeper_protocol.tasks import Ticket
from turnkeeper_protocol.wire import JsonObject, NoParams, timestamp
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import Identity, unauthenticated
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.api.shares import Shares
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import Revoked, token_digest
from turnkeeper_server.features.access.store import queries
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.access.store.secrets import SecretStore

_TICKET_LIFETIME_MS = 60_000
# The owner of the secret that seals tickets: no name can start with a space.
_TICKETS = " tickets"


class Authenticator:
    """Checks tokens and tickets, and knows who is signed in on this node."""

    def __init__(self, committer: Committer, built_in_harness: str | None, limits: Limits) -> None:
        self._limits = limits
        self._shares = Shares("connections", limits.connections, limits.person_connections)
        self._built_in_harness = built_in_harness
        self._committer = committer
        self._remotes: defaultdict[str, set[Remote]] = defaultdict(set)
        committer.notices.on(Revoked, self._disconnect)
        committer.notices.on(NoticesMissed, self._disconnect_all)

    async def start(self) -> None:
        secret = await self._committer.submit(lambda tx: tx[SecretStore].get(_TICKETS))
        self._ticket_key = secret.encode()

    def add_routes(self, router: Router) -> None:
        router.admits_anyone(methods.HELLO, self._hello)
        router.reads(methods.RPC_DISCOVER, _discover)
        router.reads(methods.EVENTS_TICKET, self._ticket)

    async def sign_in_with_header(self, remote: Remote, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        await self._sign_in_with_token(remote, token.strip() if scheme.lower() == "bearer" else "")

    async def sign_in_with_ticket(self, remote: Remote, ticket: str) -> None:
        claim, _, seal = ticket.rpartition(".")
        if hmac.compare_digest(seal.encode(), self._seal(claim).encode()):
            name, generation, expires_at = claim.split(".")
            if self._committer.clock.now() < int(expires_at):
                holder = await self._committer.read(
                    lambda tx: tx[IdentityStore].get(bytes.fromhex(name).decode())
                )
                self._admit(
                    remote, holder if holder and holder.generation == int(generation) else None
                )
                return
        raise refusal(Reason.UNAUTHENTICATED, "the ticket is unknown or has expired")

    async def _sign_in_with_token(self, remote: Remote, token: str) -> None:
        digest = token_digest(token)

        async def admit(tx: Transaction) -> None:
            self._admit(remote, await tx.database.read(queries.identity_with_token, digest))
            remote.token_digest = remote.token_digest or digest

        # A wrong token mustn't hold up commits. A right one is looked up again between two, so
        # that a revocation can't slip past this connection.
        if not (holder := await self._committer.database.read(queries.identity_with_token, digest)):
            raise _unknown_token()
        self._shares.admit(remote, holder.grantee)
        async with self._committer.pacer.lane(holder.grantee, methods.HELLO.name):
            await self._committer.read(admit)

    def _admit(self, remote: Remote, current: Identity | None) -> None:
        if current is None or remote.gone:
            raise _unknown_token()
        if remote.identity is None:
            self._shares.admit(remote, current.grantee)
            remote.identity, remote.signed_in_at = current, self._committer.clock.now()
            self._remotes[current.name].add(remote)
            remote.when_gone(lambda: self._remotes[current.name].discard(remote))
            remote.on_sign_in()
        elif remote.identity.name != current.name:
            message = f"this connection belongs to {remote.identity.name!r}; open another"
            raise refusal(Reason.FORBIDDEN, message)

    def _disconnect(self, revoked: Revoked) -> None:
        for remote in list(self._remotes[revoked.name]):
            if revoked.digest in (None, remote.token_digest):
                remote.dismiss(CloseCode.UNAUTHENTICATED, "the token was revoked")

    def _disconnect_all(self, _: NoticesMissed) -> None:
        for remote in [each for remotes in self._remotes.values() for each in remotes]:
            remote.dismiss(CloseCode.RESTARTING, "this node fell out of step")

    async def _hello(self, remote: Remote, params: Hello) -> Welcome:
        if params.token is not None:
            await self._sign_in_with_token(remote, params.token)
        if remote.identity is None:
            raise unauthenticated()
        return Welcome(
            PROTOCOL_VERSION, remote.identity.principal, self._limits, self._built_in_harness
        )

    async def _ticket(self, call: Call, _: NoParams) -> Ticket:
        """Sealed and not stored, so that any number of them cost nothing."""
        expires_at = self._committer.clock.now() + _TICKET_LIFETIME_MS
        claim = f"{call.caller.name.encode().hex()}.{call.caller.generation}.{expires_at}"
        return Ticket(f"{claim}.{self._seal(claim)}", timestamp(expires_at))

    def _seal(self, claim: str) -> str:
        return hmac.digest(self._ticket_key, claim.encode(), "sha256").hex()


def _unknown_token() -> RpcError:
    return refusal(Reason.UNAUTHENTICATED, UNKNOWN_TOKEN)


async def _discover(_call: Call, _params: NoParams) -> JsonObject:
    return schemas.openrpc()
