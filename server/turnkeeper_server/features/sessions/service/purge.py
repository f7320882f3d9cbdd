"""Removes the rows of deleted sessions, between other commits."""

from collections.abc import Set
from contextlib import suppress

from turnkeeper_server.db.errors import Conflict
from turnkeeper_server.engine.outbox import Outbox
from turnkeeper_server.features.sessions.store.purge import (
    a_deleted_session,
    delete_piece,
    next_piece,
)


class Purge(Outbox[str]):
    """An order is a session that is marked as deleted. They all share one lane."""

    async def next_order(self, busy_lanes: Set[str], now: int) -> tuple[str, str] | None:
        session_id = None if busy_lanes else await self._database.read(a_deleted_session)
        return ("", session_id) if session_id else None

    async def carry_out(self, order: str) -> None:
        piece = await self._database.read(next_piece, order)
        with suppress(Conflict):  # Another node is at it too.
            await self._database.write(delete_piece, piece, self._clock.now())
