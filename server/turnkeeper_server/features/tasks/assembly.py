"""Builds this feature's parts, and adds its methods to the router."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from anyio.abc import TaskGroup

from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access.assembly import Access
from turnkeeper_server.features.changes.assembly import Changes
from turnkeeper_server.features.harnesses.assembly import Harnesses
from turnkeeper_server.features.sessions.assembly import Sessions
from turnkeeper_server.features.sessions.rules import events
from turnkeeper_server.features.tasks.calls.changes import TaskCalls
from turnkeeper_server.features.tasks.calls.config import ConfigCalls
from turnkeeper_server.features.tasks.calls.reads import TaskReads
from turnkeeper_server.features.tasks.calls.review import ReviewCalls
from turnkeeper_server.features.tasks.calls.sharing import SharingCalls
from turnkeeper_server.features.tasks.inbox import Inbox
from turnkeeper_server.features.tasks.rules.terms import checked_zone
from turnkeeper_server.features.tasks.service.chores import Chores
from turnkeeper_server.features.tasks.service.daily_cap import DailyCap
from turnkeeper_server.features.tasks.service.fanout import TaskFanout
from turnkeeper_server.features.tasks.service.run_files import RunFiles
from turnkeeper_server.features.tasks.service.run_observer import RunObserver
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.service.sharing import Sharing
from turnkeeper_server.features.tasks.service.starter import RunStarter
from turnkeeper_server.features.tasks.service.submission import VetWebhook
from turnkeeper_server.features.tasks.store.run_files import RunFileStore
from turnkeeper_server.features.tasks.store.tasks import TaskStore

STORES = (TaskStore, RunFileStore)


class TaskOptions(NamedTuple):
    """What tasks need from the layers above."""

    runs_folder: Path
    timezone: str
    awake_since: int
    vet_webhook: VetWebhook
    inbox: Inbox


class Tasks:
    def __init__(
        self,
        committer: Committer,
        router: Router,
        access: Access,
        harnesses: Harnesses,
        sessions: Sessions,
        changes: Changes,
        options: TaskOptions,
    ) -> None:
        service = sessions.service
        zone = checked_zone(options.timezone)
        self.zone, self.inbox = zone.key, options.inbox
        self._committer = committer
        self.files = files = RunFiles(committer, options.runs_folder)
        self.fanout = fanout = TaskFanout(committer.notices)
        self.scheduler = scheduler = Scheduler(committer, fanout, options.awake_since)
        self.runs = runs = RunService(committer, service, scheduler, files)
        self.starter = starter = RunStarter(
            committer, service, scheduler, runs, files, access.person_limits
        )
        self._observer = observer = RunObserver(runs, starter)
        self._daily_cap = daily_cap = DailyCap(committer, runs, starter.look_again, zone)
        self._chores = chores = Chores(committer, service, scheduler)
        self.calls = TaskCalls(
            committer,
            scheduler,
            runs,
            fanout,
            chores,
            options.vet_webhook,
            harnesses.repositories,
            self.zone,
        )

        changes.calls.work_of_run = runs.work_of
        scheduler.on_due = starter.look_again
        service.observers.add(daily_cap.session_changed, events.Spent)
        service.observers.add(observer.session_changed)
        service.limit_observers.append(starter.look_again)
        service.harness_observers.append(observer.harness_changed)
        # After the sessions' own, since the end of a run frees a slot that a prompt could take.
        access.tokens.on_revoke.append(self.calls.end_all_of)
        access.tokens.reply_when_revoked = chores.reply_when_done
        committer.notices.on(
            NoticesMissed, lambda _: committer.submit_until_stored(partial(self._pick_up, None))
        )
        for calls in (
            self.calls,
            ReviewCalls(scheduler, runs),
            SharingCalls(Sharing(chores, scheduler), chores),
            TaskReads(committer, fanout, self.zone),
            ConfigCalls(committer, starter, daily_cap, options.vet_webhook, options.inbox),
        ):
            calls.add_routes(router)

    async def start(self, background: TaskGroup, built_in_harness: str | None) -> None:
        await self.files.pick_up_after_restart()
        await self._committer.submit(partial(self._pick_up, built_in_harness))
        for work in (
            self.scheduler.run,
            self.scheduler.watch_the_clock,
            self.files.run,
            self._chores.run,
        ):
            background.start_soon(work)

    async def _pick_up(self, built_in_harness: str | None, tx: Transaction) -> None:
        await self._daily_cap.review(tx)
        await self._observer.pick_up(built_in_harness, tx)
