"""Who is calling: roles, tokens and the greeting."""

from typing import Annotated, Literal

from msgspec import Meta

from turnkeeper_protocol.limits import LIMITS, Limits
from turnkeeper_protocol.wire import Name, Params, Timestamp, Wire

Role = Literal["admin", "user", "bot", "harness"]
Level = Literal["view", "edit", "owner"]
PageLength = Annotated[int, Meta(ge=1, le=LIMITS.page_length)]

BUILT_IN_HARNESS = "local"
UNKNOWN_TOKEN = "the token is unknown or revoked, or a restore has suspended it"


class Principal(Wire):
    """The identity behind a token."""

    name: str
    """The name that the token belongs to."""
    role: Role
    """What kind of caller this is."""
    acts_for: str | None = None
    """For a bot, the person whose grants it has."""


class Hello(Params):
    """The greeting that signs a connection in."""

    token: str | None = None
    """The caller's token. It may be left out if the upgrade request carried one."""


class Welcome(Wire):
    """What the server tells a connection that has signed in."""

    protocol_version: int
    """The version of the protocol that the server speaks."""
    principal: Principal
    """Who the caller is."""
    limits: Limits
    """The limits that the server enforces."""
    built_in_harness: str | None = None
    """The name of the harness that runs inside this server or node, if there is one."""


class TokenCreate(Params):
    """Asks for a token."""

    name: Name
    """Who the token is for. The name may be new or known."""
    role: Role
    """The name's role. A name keeps its first role for ever."""
    acts_for: Name | None = None
    """For a bot, the person whose grants it gets."""


class NewToken(Wire):
    """A token that was just made."""

    token: str
    """The secret itself. The server never shows it again."""


class TokenList(Params):
    cursor: Name | None = None
    limit: PageLength = 100


class TokenHolder(Wire, kw_only=True):
    """A name that has or had tokens."""

    name: str
    """The name."""
    role: Role
    """The name's role."""
    acts_for: str | None = None
    """For a bot, the person whose grants it has."""
    tokens: int
    """How many working tokens the name has."""
    suspended: int = 0
    """How many more of its tokens a restore has suspended."""
    created_at: Timestamp
    """When the name was first given a token."""
    revoked_at: Timestamp | None = None
    """When the name was revoked, if it still is."""


class TokenPage(Wire):
    tokens: list[TokenHolder]
    """The names on this page."""
    next_cursor: str | None = None


class TokenRevoke(Params):
    name: Name
    """The name whose tokens to revoke, together with those of its bots."""


class WorkEnded(Wire, omit_defaults=False):
    """The work that ended because someone lost access."""

    runs: int = 0
    """How many runs were stopped."""
    turns: int = 0
    """How many running turns were stopped."""
    prompts: int = 0
    """How many waiting prompts were removed."""


class TokenReinstate(Params):
    """Takes exactly one of `name` and `all`."""

    name: Name | None = None
    """The name whose suspended tokens should work again."""
    all: bool = False
    """If true, the suspended tokens of every name work again."""

    def __post_init__(self) -> None:
        if self.all == (self.name is not None):
            raise ValueError("exactly one of `name` and `all` is required")


class Reinstated(Wire):
    """The result of reinstating tokens."""

    names: list[str]
    """The names whose tokens work again."""


class TokenDiscard(Params):
    token: Annotated[str, Meta(max_length=200)]
    """The token to end. It must be one of the caller's own."""


class SignInCode(Wire):
    """A code that signs a browser in once."""

    code: str
    """The code to pass to `signin.redeem`."""
    expires_at: Timestamp
    """When the code stops working."""
    url: str | None = None
    """A link to the console with the code in it, if the server has a `public_url`."""


class SignInRedeem(Params):
    code: Annotated[str, Meta(max_length=2000)]
    """A code from `signin.create`."""
