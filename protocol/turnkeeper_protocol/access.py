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
    role: Role
    acts_for: str | None = None


class Hello(Params):
    """The token may be left out if the upgrade carried one."""

    token: str | None = None


class Welcome(Wire):
    """`builtInHarness` is the one that runs on the same node as this connection, if any."""

    protocol_version: int
    principal: Principal
    limits: Limits
    built_in_harness: str | None = None


class TokenCreate(Params):
    """`actsFor` is for bots, and names the person whose grants the bot has."""

    name: Name
    role: Role
    acts_for: Name | None = None


class NewToken(Wire):
    """The only time that the token is shown."""

    token: str


class TokenList(Params):
    cursor: Name | None = None
    limit: PageLength = 100


class TokenHolder(Wire, kw_only=True):
    """A name, how many working tokens it has, and how many more a restore has suspended."""

    name: str
    role: Role
    acts_for: str | None = None
    tokens: int
    suspended: int = 0
    created_at: Timestamp
    revoked_at: Timestamp | None = None


class TokenPage(Wire):
    tokens: list[TokenHolder]
    next_cursor: str | None = None


class TokenRevoke(Params):
    name: Name


class WorkEnded(Wire, omit_defaults=False):
    """How many runs and running turns were stopped, and how many waiting prompts removed."""

    runs: int = 0
    turns: int = 0
    prompts: int = 0


class TokenReinstate(Params):
    """Either one name, or with `all` every name."""

    name: Name | None = None
    all: bool = False

    def __post_init__(self) -> None:
        if self.all == (self.name is not None):
            raise ValueError("exactly one of `name` and `all` is required")


class Reinstated(Wire):
    """The names whose tokens work again."""

    names: list[str]


class TokenDiscard(Params):
    token: Annotated[str, Meta(max_length=200)]


class SignInCode(Wire):
    """`url` is the console's link with the code in it, if the server has a `public_url`."""

    code: str
    expires_at: Timestamp
    url: str | None = None


class SignInRedeem(Params):
    code: Annotated[str, Meta(max_length=2000)]
