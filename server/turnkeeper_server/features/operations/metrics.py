"""Counts and logs turns as their commits land, and reads the gauges when they are asked for."""

import logging
from functools import partial

from prometheus_client import generate_latest

from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.sessions.store import queries

logger = logging.getLogger(__name__)


class SessionMetrics:
    def __init__(self, committer: Committer) -> None:
        self._metrics = committer.metrics
        self._database = committer.database

    async def exposition(self) -> bytes:
        metrics = self._metrics
        gauges = metrics.queue_depth, metrics.running_turns, metrics.due_tasks
        for gauge, count in zip(gauges, await self._database.read(queries.workload), strict=True):
            gauge.set(count)
        return generate_latest(metrics.registry)

    def session_changed(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
    ) -> None:
        if turn := before.turn:
            for event in happened:
                if isinstance(event, events.Started):
                    waited = (turn.started_at - event.entry.created_at) / 1000
                    tx.after_commit(partial(self._metrics.wait_seconds.observe, waited))
                elif isinstance(event, events.Settled) and event.entry.action_id == turn.action_id:
                    seconds = (tx.now - turn.started_at) / 1000
                    tx.after_commit(partial(self._turn_ended, before.id, event, seconds))

    def harness_changed(self, tx: Transaction, name: str, *, restarted: bool = False) -> None:
        """Nothing counts that."""

    def _turn_ended(self, session_id: str, ended: events.Settled, seconds: float) -> None:
        action_id, state = ended.entry.action_id, ended.outcome.state
        self._metrics.turn_seconds.labels(state).observe(seconds)
        facts = {"session": session_id, "action": action_id, "state": state, "seconds": seconds}
        logger.info("a turn ended", extra={"facts": facts})
