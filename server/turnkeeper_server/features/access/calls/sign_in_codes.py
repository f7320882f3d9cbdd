"""One-time codes, which let a link sign a browser in without showing a lasting token."""

import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode

from msgspec.structs import replace

from turnkeeper_protocol import methods
from turnkeeper_protocol.access import NewToken, SignInCode, SignInRedeem
from turnkeeper_protocol.console import sign_in_link
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.wire import NoParams, timestamp
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.identity import Identity
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.service.tokens import issue_token, token_digest
from turnkeeper_server.features.access.store.identities import IdentityStore

_LIFETIME_MS = 10 * 60 * 1000
_CODES_A_NAME = 16


class SignInCodes:
    """A code starts with its holder's name, so it is found, and used up, with that one row."""

    def __init__(self, committer: Committer, public_url: str | None) -> None:
        self._committer = committer
        self._public_url = public_url

    def add_routes(self, router: Router) -> None:
        self._router = router
        router.changes(methods.SIGNIN_CREATE, self._create)
        router.admits_anyone(methods.SIGNIN_REDEEM, self._redeem)

    async def issue(self, tx: Transaction, name: str) -> SignInCode | None:
        """None if the name has no live token."""
        holder = await tx[IdentityStore].get(name)
        if holder is None or holder.revoked_at is not None:
            return None
        code = f"{urlsafe_b64encode(name.encode()).decode().rstrip('=')}.{secrets.token_hex(16)}"
        expires_at = tx.now + _LIFETIME_MS
        codes = (*holder.sign_in_codes, (token_digest(code), expires_at))
        tx[IdentityStore].save(replace(holder, sign_in_codes=codes[-_CODES_A_NAME:]))
        url = sign_in_link(self._public_url, code) if self._public_url else None
        return SignInCode(code, timestamp(expires_at), url)

    async def _create(self, tx: Transaction, call: Call, _: NoParams) -> SignInCode:
        issued = await self.issue(tx, call.caller.name)
        assert issued, "the router admits only live names"
        return issued

    async def _redeem(self, _: Remote, params: SignInRedeem) -> NewToken:
        async def redeem(tx: Transaction) -> NewToken:
            holder = await _holder_of(tx, params.code)
            unused = dict(holder.sign_in_codes)
            if unused.pop(token_digest(params.code), 0) <= tx.now:
                raise _spent()
            tx[IdentityStore].save(replace(holder, sign_in_codes=tuple(unused.items())))
            self._router.on_change(tx, holder.name, methods.SIGNIN_REDEEM.name, params, None)
            return NewToken(await issue_token(tx, holder.name, holder.role))

        return await self._committer.submit(redeem)


async def _holder_of(tx: Transaction, code: str) -> Identity:
    try:
        name = urlsafe_b64decode(code.partition(".")[0] + "==").decode()
    except ValueError:
        raise _spent() from None
    if holder := await tx[IdentityStore].get(name):
        return holder
    raise _spent()


def _spent() -> RpcError:
    return refusal(Reason.UNAUTHENTICATED, "the sign-in link was already used, or has expired")
