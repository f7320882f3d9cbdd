"""The name and the token of a node's own harness."""

import anyio
from msgspec.structs import replace

from turnkeeper_protocol.access import BUILT_IN_HARNESS
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.errors import StartupError
from turnkeeper_server.features.access.service.tokens import renew_built_in_token
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.harnesses.store import HarnessStore

# Long enough for the others to give up on this node's own earlier process.
_WAIT_FOR_THE_NAME_S = 8


async def claim_name(committer: Committer, name: str) -> str:
    """Return a token for it."""

    async def claim(tx: Transaction) -> str | StartupError | None:
        identity, record = (
            await tx[IdentityStore].get(name),
            (await tx[HarnessStore].all()).get(name),
        )
        if identity and not identity.built_in and name != BUILT_IN_HARNESS:
            return StartupError(f"the name {name!r} is a token's. Give the harness another.")
        return None if record and record.online else await renew_built_in_token(tx, name)

    with anyio.move_on_after(_WAIT_FOR_THE_NAME_S):
        while not (outcome := await committer.submit(claim)):
            await anyio.sleep(0.1)
        if isinstance(outcome, StartupError):
            raise outcome
        return outcome
    raise StartupError(f"another node runs a harness named {name!r}. Give each its own name.")


async def take_no_more_turns(name: str | None, tx: Transaction) -> None:
    """This is stored, since any node may start its turns. Its next registration undoes it."""
    if record := (await tx[HarnessStore].all()).get(name or ""):
        tx[HarnessStore].save(replace(record, capacity=0))
