"""Joins each method of the table to its handler, behind the checks that the table states."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar, cast

import msgspec
from msgspec.structs import replace
from uuid_utils import uuid7

from turnkeeper_protocol.actions import Action
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_protocol.methods import METHODS, Effect, Method, Needs
from turnkeeper_protocol.wire import JsonObject, encode
from turnkeeper_server.api.call import Call, InPieces, Later
from turnkeeper_server.api.identity import Identity, require_role, unauthenticated
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.request import LARGE_BYTES, Request
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.pacing import Allowance
from turnkeeper_server.engine.receipts import RECEIPT_LIFETIME_MS, Receipt, ReceiptStore
from turnkeeper_server.engine.transaction import Transaction

P = TypeVar("P")
R = TypeVar("R")

_WAITING_BYTES = MIB
_LEAST_WEIGHT = 4 * KIB
_canonical = msgspec.json.Encoder(order="deterministic").encode


@dataclass(frozen=True, slots=True)
class _Change:
    """A changing method and its handler, with the options of `Router.changes`."""

    method: Method[Any, Any]
    handler: Callable[[Transaction, Call, Any], Awaitable[Any]]
    makes_action: bool
    refresh: Callable[[Transaction, Call, Any, Any], Awaitable[Any]] | None
    prepare: Callable[[Call, Any], Awaitable[object]] | None
    refresh_first: bool


class AccessCheck(Protocol):
    """Finds what a call's params name and returns it, or refuses a caller who lacks the level."""

    async def for_read(self, caller: Identity, params: Any, needs: Needs) -> object: ...

    async def for_change(
        self, tx: Transaction, caller: Identity, params: Any, needs: Needs
    ) -> object: ...


class Router:
    """Every transport calls through here, and every feature adds its handlers here."""

    # The feature that stores identities sets this.
    stored_identity: Callable[[Transaction, str], Awaitable[Identity | None]]
    # And the one that knows all methods sets this. It refuses a change for which there is no room.
    admit_change: Callable[[Transaction, Call, Method[Any, Any], Any], Awaitable[None]]

    def __init__(self, committer: Committer) -> None:
        self._committer = committer
        self._open: dict[str, Callable[[Remote, Any], Awaitable[Any]]] = {}
        self._reads: dict[str, Callable[[Call, Any], Awaitable[Any]]] = {}
        self._changes: dict[str, _Change] = {}
        # By person, how much of their large calls may wait for the committer.
        self._allowances = defaultdict[str, Allowance](lambda: Allowance(_WAITING_BYTES))
        self.access_checks: dict[Needs, AccessCheck] = {}
        # Told of each call that changed something: the caller, the method, its params and result.
        self.on_change: Callable[[Transaction, str, str, Any, Any], None] = lambda *_: None

    def admits_anyone(
        self, method: Method[P, R], handler: Callable[[Remote, P], Awaitable[R]]
    ) -> None:
        assert method.needs is Needs.NOTHING
        self._open[method.name] = handler

    def reads(
        self, method: Method[P, R], handler: Callable[[Call, P], Awaitable[R | Later[R] | InPieces]]
    ) -> None:
        assert method.effect is Effect.READS
        self._reads[method.name] = handler

    def changes(
        self,
        method: Method[P, R],
        handler: Callable[[Transaction, Call, P], Awaitable[R | Later[R]]],
        *,
        makes_action: bool = False,
        refresh: Callable[[Transaction, Call, P, R], Awaitable[R | Later[R]]] | None = None,
        prepare: Callable[[Call, P], Awaitable[object]] | None = None,
        refresh_first: bool = False,
    ) -> None:
        """`prepare` does what is too slow for a transaction, and holds up only its caller.

        `refresh` brings the first reply up to date for a call that is sent again. With
        `refresh_first` it is also applied the first time, after the receipt is made.
        """
        assert method.effect is not Effect.READS
        self._changes[method.name] = _Change(
            method, handler, makes_action, refresh, prepare, refresh_first
        )

    def check_complete(self) -> None:
        missing = METHODS.keys() - {*self._open, *self._reads, *self._changes}
        assert not missing, f"methods without a handler: {missing}"
        assert self.access_checks.keys() >= {Needs.VIEW, Needs.EDIT, Needs.OWNER}

    def admit(
        self, remote: Remote, request: Request, call_id: str | None
    ) -> Later[Any] | Awaitable[Any]:
        """A change that needn't wait is submitted at once, and this returns its future.

        Any other call is a coroutine, which must end before the caller's next call is admitted.
        It gives a result, or a future of one.
        """
        method, caller = request.method, caller_of(remote, request.method)
        if caller is None:
            return self._open[method.name](remote, request.params())
        call = Call(remote, caller, call_id if method.effect is Effect.ONCE else None)
        if not (change := self._changes.get(method.name)):
            return self._read(method, call, request.params())
        if len(request.raw) > LARGE_BYTES or self._committer.is_backed_up:
            return self._submit_in_turn(call, request)
        if change.prepare:
            return self.prepare_and_submit(method, call, request.params())
        return self._submit(change, call, _without_id(call, request.params()))

    async def call(
        self,
        method: Method[P, R],
        remote: Remote,
        params: P | JsonObject,
        call_id: str | None = None,
    ) -> R:
        """For the HTTP routes and the inbox: a call through all the checks, to its end."""
        outcome = await self.admit(remote, Request(method, encode(params)), call_id)
        try:
            while isinstance(outcome, asyncio.Future):
                outcome = await outcome
            return cast(R, outcome)
        finally:
            del outcome  # A refusal refers to this frame, which would keep both and the params.

    async def _read(self, method: Method[Any, Any], call: Call, params: Any) -> Any:
        await self._committer.catch_up()
        call.lane = self._committer.pacer.lane(call.caller.grantee, method.name)
        async with call.lane:
            if call.remote.gone:
                raise unauthenticated()  # It was revoked meanwhile, perhaps on another node.
            if check := self.access_checks.get(method.needs):
                call.subject = await check.for_read(call.caller, params, method.needs)
            return await self._reads[method.name](call, params)

    async def _submit_in_turn(self, call: Call, request: Request) -> Later[Any]:
        """So that no commit holds much of one person's, and others get into the next."""
        allowance = self._allowances[call.caller.grantee]
        weight = max(len(request.raw), _LEAST_WEIGHT)
        await allowance.take(weight)
        try:
            submitted = await self.prepare_and_submit(request.method, call, request.params())
        except BaseException:
            allowance.give_back(weight)
            raise
        submitted.add_done_callback(lambda _: allowance.give_back(weight))
        return submitted

    async def prepare_and_submit(
        self, method: Method[Any, Any], call: Call, params: Any
    ) -> Later[Any]:
        """For a call that has been admitted, or a part of one."""
        change, params = self._changes[method.name], _without_id(call, params)
        if change.prepare:
            call.prepared = await change.prepare(call, params)
        return self._submit(change, call, params)

    def _submit(self, change: _Change, call: Call, params: Any) -> Later[Any]:
        given_id = call.id
        if change.makes_action and given_id is None:
            call.id = str(uuid7())
        return self._committer.submit(partial(self._change, change, call, params), given_id)

    async def _change(self, change: _Change, call: Call, params: Any, tx: Transaction) -> Any:
        method = change.method
        # The caller may have been revoked while this job stood in line.
        current = await self.stored_identity(tx, call.caller.name)
        if current is None or current.generation != call.caller.generation:
            raise unauthenticated()

        # A receipt comes before access, because a repeat must succeed even after a deletion.
        if call.id and (receipt := tx[ReceiptStore].get(call.id)):
            if (receipt.caller, receipt.fingerprint) != (current.name, _digest(method, params)):
                message = f"the id {call.id} was already used for a different call"
                raise refusal(Reason.ID_CONFLICT, message)
            result = method.decode_result(receipt.result)
            return await change.refresh(tx, call, params, result) if change.refresh else result

        if check := self.access_checks.get(method.needs):
            call.subject = await check.for_change(tx, call.caller, params, method.needs)
        await self.admit_change(tx, call, method, params)
        edits_before = tx.edits
        result = await change.handler(tx, call, params)
        if tx.edits != edits_before:
            self.on_change(tx, current.name, method.name, params, result)
        if call.id:
            expires_at = None if change.makes_action else tx.now + RECEIPT_LIFETIME_MS
            digest = _digest(method, params)
            tx[ReceiptStore].add(call.id, Receipt(current.name, digest, encode(result), expires_at))
        if change.refresh and change.refresh_first:
            return await change.refresh(tx, call, params, result)
        return result


def caller_of(remote: Remote, method: Method[Any, Any]) -> Identity | None:
    """Refuse one who lacks the method's role. It is None if the method admits anyone."""
    if method.needs is Needs.NOTHING:
        return None
    if remote.identity is None:
        raise unauthenticated()
    require_role(remote.identity, method.needs)
    return remote.identity


def _without_id(call: Call, params: P) -> P:
    """An action's id becomes the call's. Where it was given is no part of what was asked."""
    if isinstance(params, Action) and params.action_id:
        call.id = params.action_id
        return replace(params, action_id=None)
    return params


def _digest(method: Method[Any, Any], params: object) -> bytes:
    return hashlib.blake2b(_canonical((method.name, params)), digest_size=16).digest()
