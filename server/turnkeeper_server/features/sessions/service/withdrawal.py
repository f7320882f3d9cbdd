"""Ends the prompts of names that have lost their access."""

from collections.abc import Callable

from turnkeeper_protocol.access import WorkEnded
from turnkeeper_server.api.identity import NOBODY, Actor
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.store.identities import IdentityStore
from turnkeeper_server.features.harnesses.model import HarnessRecord
from turnkeeper_server.features.harnesses.service.offers import still_serves
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import ANY_SESSION, SessionStore
from turnkeeper_server.features.sessions.store.slots import SlotStore


async def withdraw(
    service: SessionService,
    tx: Transaction,
    sessions: list[Session],
    command: commands.Withdraw,
    by: Actor,
    ended: WorkEnded,
) -> WorkEnded:
    """All sessions change before any moves up in line, or a freed slot could start a prompt."""
    for before in sessions:
        after = await service.apply_in_place(tx, before, command, by)
        if before.turn and not before.turn.cancelling:
            goes_on = after.turn and after.turn.action_id == before.turn.action_id
            ended.turns += not (goes_on and after.turn and not after.turn.cancelling)
        ended.prompts += sum(each not in after.entries for each in before.queue)
    for harness in {each.harness for each in sessions}:
        await service.serve_line(tx, await tx[SlotStore].of(harness))
    return ended


async def withdraw_revoked(
    service: SessionService, tx: Transaction, names: frozenset[str], by: Actor, ended: WorkEnded
) -> None:
    sessions = await sessions_with_work(tx, lambda author: author.is_one_of(names))
    await withdraw(service, tx, sessions, commands.Withdraw(names, stops=True), by, ended)


async def withdraw_unserved(
    service: SessionService, tx: Transaction, harness: HarnessRecord
) -> None:
    """From the sessions of those whom the harness no longer lists. The caller serves the line."""
    for session in await sessions_with_work(tx, lambda _: True):
        if session.harness == harness.name and not await still_serves(tx, harness, session.owner):
            authors = [
                await tx[IdentityStore].get(each.actor.name) for each in session.entries.values()
            ]
            names = frozenset(each.name for each in authors if each and each.role != "admin")
            await service.apply_in_place(tx, session, commands.Withdraw(names, stops=True), NOBODY)


async def sessions_with_work(tx: Transaction, is_wanted: Callable[[Actor], bool]) -> list[Session]:
    """An admin needs no grant, so the authors of all open entries are looked at."""
    tx.read_set.add(ANY_SESSION)
    stored = await tx.database.read(queries.open_actions)
    ids = {each.session_id for each in stored if is_wanted(each.actor)}
    records = [
        await tx[SessionStore].get(each)
        for each in sorted(ids.union(tx[SessionStore].changes.sessions))
    ]
    return [
        record.session
        for record in filter(None, records)
        if any(is_wanted(entry.actor) for entry in record.session.entries.values())
    ]
