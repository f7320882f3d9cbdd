"""Keeps `maxCostUsdPerDay`: notes when the day's spending reaches it, and when that is over."""

from collections.abc import Callable
from functools import partial
from zoneinfo import ZoneInfo

from turnkeeper_protocol.wire import timestamp
from turnkeeper_server.engine.clock import Alarms
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import Notice
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.sessions.model import Session
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.tasks.rules import run_events
from turnkeeper_server.features.tasks.service.fanout import ConfigChanged
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.store.tasks import TaskStore
from turnkeeper_server.features.usage.rules import day_of
from turnkeeper_server.features.usage.store import UsageStore


class DailyCapAlarm(Notice, frozen=True):
    """When the day ends on which the cap was reached."""

    when: int


class DailyCap:
    """It sets `capped_until` in the tasks' settings, which the task queue and the runs obey."""

    def __init__(
        self,
        committer: Committer,
        runs: RunService,
        on_change: Callable[[Transaction], None],
        zone: ZoneInfo,
    ) -> None:
        self._runs = runs
        self._on_change = on_change
        self._zone = zone
        alarms = Alarms(committer.clock, lambda _: committer.submit_until_stored(self.review))
        committer.notices.on(DailyCapAlarm, lambda alarm: alarms.set("day", alarm.when))

    def session_changed(
        self, tx: Transaction, _: Session, __: Session | None, happened: list[events.Event]
    ) -> None:
        if any(isinstance(each, events.Spent) and each.usd for each in happened):
            tx.follow_up(partial(self.review, tx))

    async def review(self, tx: Transaction) -> None:
        """The spending, the cap or the day may have changed."""
        queue, day, until = await tx[TaskStore].queue(), day_of(tx.now, self._zone), None
        cap = queue.config.max_cost_usd_per_day
        if cap is not None and await tx[UsageStore].cost_on(day) >= cap:
            until = timestamp(day.end)
            tx.announce(DailyCapAlarm(day.end))
        if until != queue.settings.capped_until:
            await tx[TaskStore].save_capped_until(until)
            for run in [each for each in queue.runs.values() if each.is_waiting]:
                await self._runs.tell(tx, run.id, run_events.CapSeen(until))
            tx.announce(ConfigChanged())
            self._on_change(tx)
