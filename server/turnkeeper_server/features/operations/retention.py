"""Deletes what has expired, once an hour. Sessions and run folders expire only if told to."""

import logging
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import anyio

from turnkeeper_protocol.access import BUILT_IN_HARNESS
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.wire import SessionParams
from turnkeeper_server.db.errors import Conflict, StorageError
from turnkeeper_server.engine.clock import sleep
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.receipts import sweep_receipts
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.notifications.store.deliveries import sweep_deliveries
from turnkeeper_server.features.operations import audit
from turnkeeper_server.features.operations.run_folders import (
    expired_folders,
    folders_in,
    folders_in_use,
)
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store import queries
from turnkeeper_server.features.sessions.store.sessions import SessionStore

logger = logging.getLogger(__name__)

_HOUR_MS = 3600 * 1000
_DAY_MS = 24 * _HOUR_MS
_SESSIONS_A_PAGE = 500


class RetentionOptions(NamedTuple):
    """None keeps them for ever."""

    sessions_days: int | None
    run_folders_days: int | None
    runs_folder: Path


class Retention:
    def __init__(
        self, committer: Committer, sessions: SessionService, options: RetentionOptions
    ) -> None:
        self._committer = committer
        self._database = committer.database
        self._sessions = sessions
        self._options = options

    async def run(self) -> NoReturn:
        clock = self._committer.clock
        while True:
            try:
                await self._sweep(clock.now())
            except (StorageError, Conflict, RpcError, OSError) as error:
                logger.error("sweeping failed, and is tried again in an hour: %s", error)
            await sleep(clock, _HOUR_MS)

    async def _sweep(self, now: int) -> None:
        await sweep_receipts(self._database, now)
        await self._database.write(sweep_deliveries, now)
        if days := self._options.sessions_days:
            await self._sweep_sessions(now - days * _DAY_MS)
        if days := self._options.run_folders_days:
            runs = self._options.runs_folder
            in_use = await self._committer.read(folders_in_use)
            await anyio.to_thread.run_sync(_sweep_folders, runs, in_use, now - days * _DAY_MS)

    async def _sweep_sessions(self, cutoff: int) -> None:
        """One a commit, so that other changes get in between."""
        after, everything = (cutoff, ""), queries.SessionFilter()
        while page := await self._database.read(
            queries.session_page, everything, after, _SESSIONS_A_PAGE
        ):
            for session in page:
                if _has_expired(session, cutoff):
                    await self._committer.submit(partial(self._delete, session.id, cutoff))
            after = page[-1].created_at, page[-1].id

    async def _delete(self, session_id: str, cutoff: int, tx: Transaction) -> None:
        record = await tx[SessionStore].get(session_id)
        if record and _has_expired(record.session, cutoff):
            await self._sessions.delete(tx, record.session)
            audit.record(tx, BUILT_IN_HARNESS, "session.delete", SessionParams(session_id))


def _has_expired(session: Session, cutoff: int) -> bool:
    is_busy = session.queue or session.turn or session.is_held
    awaits_a_decision = session.landing and session.landing.state == "open"
    return session.updated_at < cutoff and not (is_busy or awaits_a_decision)


def _sweep_folders(runs: Path, in_use: set[str], cutoff: int) -> None:
    for folder in expired_folders(folders_in(runs), in_use, cutoff):
        shutil.rmtree(folder)
