"""Builds this feature's parts, and adds its methods to the router."""

from turnkeeper_protocol.limits import Limits
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.features.access.calls.sign_in_codes import SignInCodes
from turnkeeper_server.features.access.calls.tokens import TokenCalls
from turnkeeper_server.features.access.service.authenticator import Authenticator
from turnkeeper_server.features.access.service.person_limits import PersonLimits
from turnkeeper_server.features.access.store.holdings import HoldingStore
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.access.store.secrets import SecretStore

STORES = (IdentityStore, SecretStore, HoldingStore)


class Access:
    def __init__(
        self,
        committer: Committer,
        router: Router,
        built_in: str | None,
        public_url: str | None,
        limits: Limits,
    ) -> None:
        self.authenticator = Authenticator(committer, built_in, limits)
        self.sign_in_codes = SignInCodes(committer, public_url)
        self.person_limits = PersonLimits(limits)
        self.tokens = TokenCalls(committer.database)
        router.stored_identity = lambda tx, name: tx[IdentityStore].get(name)
        for calls in (self.authenticator, self.sign_in_codes, self.tokens):
            calls.add_routes(router)
