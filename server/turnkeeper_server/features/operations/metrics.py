"""Counts and logs turns as their commits land, and reads the gauges when they are asked for."""

import logging
from functools import partial

from prometheus_client import generate_latest

from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.metrics import SLOW
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.operations.workload import workload
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events

logger = logging.getLogger(__name__)


class SessionMetrics:
    def __init__(self, committer: Committer) -> None:
        self._database = committer.database
        self._metrics = metrics = committer.metrics
        self._waits = metrics.seconds("wait", "From a prompt's acceptance to its turn", SLOW)
        self._turns = metrics.seconds("turn", "A turn's length", SLOW, "state")
        self._gauges = (
            metrics.gauge("queue_depth", "Waiting entries, in all sessions"),
            metrics.gauge("running_turns", "Turns that are running, on all harnesses"),
            metrics.gauge("due_tasks", "Tasks that are due and haven't started"),
        )

    async def exposition(self) -> bytes:
        for gauge, count in zip(self._gauges, await self._database.read(workload), strict=True):
            gauge.set(count)
        return generate_latest(self._metrics.registry)

    def session_changed(
        self, tx: Transaction, before: Session, after: Session | None, happened: list[events.Event]
    ) -> None:
        if turn := before.turn:
            for event in happened:
                if isinstance(event, events.Started):
                    waited = (turn.started_at - event.entry.created_at) / 1000
                    tx.after_commit(partial(self._waits.observe, waited))
                elif isinstance(event, events.Settled) and event.entry.action_id == turn.action_id:
                    seconds = (tx.now - turn.started_at) / 1000
                    tx.after_commit(partial(self._turn_ended, before.id, event, seconds))

    def _turn_ended(self, session_id: str, ended: events.Settled, seconds: float) -> None:
        action_id, state = ended.entry.action_id, ended.outcome.state
        self._turns.labels(state).observe(seconds)
        facts = {"session": session_id, "action": action_id, "state": state, "seconds": seconds}
        logger.info("a turn ended", extra={"facts": facts})
