"""Puts together the parts that run tasks, on top of sessions."""

from functools import partial

from anyio.abc import TaskGroup

from turnkeeper_server.api.router import Router
from turnkeeper_server.app.settings import Settings
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.features.harnesses.service.connections import HarnessConnections
from turnkeeper_server.features.notifications.calls.attention import AttentionList
from turnkeeper_server.features.notifications.calls.digest import DigestCalls
from turnkeeper_server.features.notifications.calls.webhooks import WebhookCalls
from turnkeeper_server.features.notifications.service.address_guard import AddressGuard, Resolver
from turnkeeper_server.features.notifications.service.sender import WebhookSender
from turnkeeper_server.features.notifications.service.webhooks import WebhookService
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.tasks.calls.changes import TaskCalls
from turnkeeper_server.features.tasks.calls.config import ConfigCalls
from turnkeeper_server.features.tasks.calls.reads import TaskReads
from turnkeeper_server.features.tasks.rules.terms import checked_zone
from turnkeeper_server.features.tasks.service.fanout import TaskFanout
from turnkeeper_server.features.tasks.service.run_files import RunFiles
from turnkeeper_server.features.tasks.service.run_observer import RunObserver
from turnkeeper_server.features.tasks.service.runs import RunService
from turnkeeper_server.features.tasks.service.scheduler import Scheduler
from turnkeeper_server.features.tasks.service.starter import RunStarter
from turnkeeper_server.transports.inbox.scanner import Scanner


class TaskDepartment:
    def __init__(
        self,
        committer: Committer,
        sessions: SessionService,
        connections: HarnessConnections,
        settings: Settings,
        deployment: Deployment,
        resolver: Resolver,
    ) -> None:
        database, zone = committer.database, checked_zone(settings.timezone).key
        guard = AddressGuard(settings.webhook_allowed_hosts, resolver)
        self._committer = committer
        self._sender = WebhookSender(committer, guard, is_shared=deployment.is_shared)
        self._run_files = run_files = RunFiles(database, settings.data / "runs")
        self._inbox = Scanner(committer, settings.data / "inbox", trusted=settings.inbox_trusted)
        self.fanout = fanout = TaskFanout(committer.notices)
        self._scheduler = scheduler = Scheduler(committer, fanout, deployment.awake_since)
        webhooks = WebhookService(settings.public_url)
        runs = RunService(committer, sessions, connections, scheduler, run_files, webhooks)
        starter = RunStarter(sessions, scheduler, runs, run_files)
        scheduler.on_due = starter.look_again
        self._observer = RunObserver(runs, starter, connections)
        sessions.observers += [self._observer, webhooks]
        committer.notices.on(
            NoticesMissed,
            lambda _: committer.submit_until_stored(partial(self._observer.pick_up, None)),
        )

        self.calls = TaskCalls(scheduler, runs, fanout, guard, zone)
        attention = AttentionList(committer, sessions, scheduler, self._inbox)
        self._parts = (
            self.calls,
            self._inbox,
            TaskReads(committer, fanout, zone),
            ConfigCalls(committer, starter, guard, self._inbox),
            attention,
            DigestCalls(committer, attention, zone),
            WebhookCalls(database),
        )

    def add_routes(self, router: Router) -> None:
        for part in self._parts:
            part.add_routes(router)

    async def start(self, tasks: TaskGroup, built_in_harness: str | None) -> None:
        await self._committer.submit(partial(self._observer.pick_up, built_in_harness))
        await self._committer.read(lambda _: self._run_files.pick_up_after_restart())
        for work in (
            self._scheduler.run,
            self._scheduler.watch_the_clock,
            self._sender.run,
            self._inbox.run,
        ):
            tasks.start_soon(work)
