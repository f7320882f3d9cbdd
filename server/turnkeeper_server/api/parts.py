"""Divides a call that names many tasks or sessions among commits, so that others get in between."""

from collections.abc import Awaitable, Callable
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from msgspec.structs import replace

from turnkeeper_protocol.methods import Method
from turnkeeper_server.api.call import Call
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.receipts import ReceiptStore
from turnkeeper_server.engine.transaction import Transaction

Errors = dict[str, str | None]
"""For each name, why it was refused, if it was."""

_NAMES_A_PART = 10


class Part(Call):
    """It is checked and audited like any call. Its reply mustn't wait for more than its commit."""


def in_parts(
    router: Router,
    committer: Committer,
    method: Method[Any, Any],
    field: str,
    normalized: Callable[[str], str] = str,
) -> Callable[[Call, Any], Awaitable[Errors | None]]:
    """A `prepare` that does the work of a long call, and leaves a short one to its handler.

    Each part has a receipt of its own, so a call that is sent again goes on where it was cut off.
    """

    async def prepare(call: Call, params: Any) -> Errors | None:
        names = (*dict.fromkeys(map(normalized, getattr(params, field) or ())),)
        if len(names) <= _NAMES_A_PART or await _has_receipt(committer, call):
            return None
        errors: Errors = {}
        for start in range(0, len(names), _NAMES_A_PART):
            some = names[start : start + _NAMES_A_PART]
            part_id = call.id and str(uuid5(NAMESPACE_OID, f"{call.id}/{start}"))
            part = Part(call.remote, call.caller, part_id)
            submitted = await router.prepare_and_submit(
                method, part, replace(params, **{field: some})
            )
            reply = await submitted
            errors.update(zip(some, (each.error for each in reply.results), strict=True))
        return errors

    return prepare


async def _has_receipt(committer: Committer, call: Call) -> bool:
    """It is a job, so that it sees the calls that were sent before this one."""

    async def look(tx: Transaction) -> bool:
        await tx[ReceiptStore].look_up()
        return bool(call.id and tx[ReceiptStore].get(call.id))

    return await committer.submit(look, call.id)
