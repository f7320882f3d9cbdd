"""The `token.*` calls."""

from collections.abc import Awaitable, Callable

from turnkeeper_protocol import methods
from turnkeeper_protocol.access import (
    BUILT_IN_HARNESS,
    NewToken,
    Reinstated,
    TokenCreate,
    TokenDiscard,
    TokenHolder,
    TokenList,
    TokenPage,
    TokenReinstate,
    TokenRevoke,
    WorkEnded,
)
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.wire import Empty, timestamp
from turnkeeper_server.api.call import Call, Later
from turnkeeper_server.api.identity import Actor
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.database import Database
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import (
    Revoked,
    issue_token,
    known_identity,
    revoke,
    token_digest,
)
from turnkeeper_server.features.access.store import queries
from turnkeeper_server.features.access.store.identities import IdentityStore

EndWork = Callable[[Transaction, frozenset[str], Actor, WorkEnded], Awaitable[None]]
"""Gets the names and who revoked them, and adds to the counts."""


class TokenCalls:
    # The tasks feature sets this, since pausing many tasks takes more than one commit.
    reply_when_revoked: Callable[
        [Transaction, Call, TokenRevoke, WorkEnded], Awaitable[WorkEnded | Later[WorkEnded]]
    ]

    def __init__(self, database: Database) -> None:
        # The features above add what ends the work of revoked names.
        self.on_revoke: list[EndWork] = []
        self._database = database

    def add_routes(self, router: Router) -> None:
        router.changes(methods.TOKEN_CREATE, self._create)
        router.reads(methods.TOKEN_LIST, self._list)
        router.changes(
            methods.TOKEN_REVOKE,
            self._revoke,
            refresh=lambda *given: self.reply_when_revoked(*given),
            refresh_first=True,
        )
        router.changes(methods.TOKEN_REINSTATE, self._reinstate)
        router.changes(methods.TOKEN_DISCARD, self._discard)

    async def _create(self, tx: Transaction, _: Call, params: TokenCreate) -> NewToken:
        await _refuse_reserved(tx, params.name)
        if params.name != params.name.strip() or params.name == "*":
            message = "`name` can't be `*`, or start or end with white space"
            raise refusal(Reason.INVALID_PARAMS, message)
        if params.acts_for is not None:
            if params.role != "bot":
                raise refusal(Reason.INVALID_PARAMS, "`actsFor` is only for the role bot")
            person = await known_identity(tx, params.acts_for)
            if not person.is_person or person.revoked_at is not None:
                message = f"`actsFor` must be a person with a live token, unlike {person.name!r}"
                raise refusal(Reason.INVALID_PARAMS, message)
        return NewToken(await issue_token(tx, params.name, params.role, params.acts_for))

    async def _list(self, _: Call, params: TokenList) -> TokenPage:
        rows = await self._database.read(queries.token_holders, params.cursor or "", params.limit)
        holders = [
            TokenHolder(
                name=identity.name,
                role=identity.role,
                acts_for=identity.acts_for,
                tokens=tokens,
                suspended=suspended,
                created_at=timestamp(identity.created_at),
                revoked_at=timestamp(identity.revoked_at) if identity.revoked_at else None,
            )
            for identity, tokens, suspended in rows
            if not identity.built_in
        ]
        return TokenPage(holders, rows[-1][0].name if len(rows) == params.limit else None)

    async def _revoke(self, tx: Transaction, call: Call, params: TokenRevoke) -> WorkEnded:
        await _refuse_reserved(tx, params.name)
        await known_identity(tx, params.name)
        bots = await tx.database.read(queries.bots_acting_for, params.name)
        bots += [i.name for i in tx[IdentityStore].changed.values() if i.acts_for == params.name]
        names = frozenset([params.name, *bots])
        for name in names:
            revoke(tx, await known_identity(tx, name))
        ended = WorkEnded()
        for end_work in self.on_revoke:
            await end_work(tx, names, call.caller.actor, ended)
        return ended

    async def _reinstate(self, tx: Transaction, _: Call, params: TokenReinstate) -> Reinstated:
        names = await tx.database.read(queries.suspended_names)
        if params.name is not None:
            names &= {(await known_identity(tx, params.name)).name}
        holders = [await known_identity(tx, name) for name in sorted(names)]
        live = [each.name for each in holders if each.revoked_at is None and not each.built_in]
        tx[IdentityStore].edit().reinstated.update(live)
        return Reinstated(live)

    async def _discard(self, tx: Transaction, call: Call, params: TokenDiscard) -> Empty:
        digest = token_digest(params.token)
        holder = await tx.database.read(queries.identity_with_token, digest)
        if holder and holder.name == call.caller.name:
            tx[IdentityStore].edit().discarded_tokens.add(digest)
            tx.announce(Revoked(holder.name, digest))
        return Empty()


async def _refuse_reserved(tx: Transaction, name: str) -> None:
    identity = await tx[IdentityStore].get(name)
    if name.casefold() == BUILT_IN_HARNESS or (identity and identity.built_in):
        message = f"the name {name!r} is reserved for a built-in harness"
        raise refusal(Reason.INVALID_PARAMS, message)
