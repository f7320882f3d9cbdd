"""Puts together the parts that run tasks, on top of sessions."""

from functools import partial

from anyio.abc import TaskGroup

from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.notices import OutOfTouch
from turnkeeper_server.engine.site import Site
from turnkeeper_server.harnesses.links import Links
from turnkeeper_server.inbox.scanner import Scanner
from turnkeeper_server.rpc.router import Router
from turnkeeper_server.sessions.flow import Flow
from turnkeeper_server.settings import Settings
from turnkeeper_server.tasks.attention import AttentionList
from turnkeeper_server.tasks.config_calls import ConfigCalls
from turnkeeper_server.tasks.digest import DigestCalls
from turnkeeper_server.tasks.filing import Filing
from turnkeeper_server.tasks.lookout import Lookout
from turnkeeper_server.tasks.publisher import Publisher
from turnkeeper_server.tasks.runner import Runner
from turnkeeper_server.tasks.starter import Starter
from turnkeeper_server.tasks.task_calls import TaskCalls
from turnkeeper_server.tasks.task_reads import TaskReads
from turnkeeper_server.tasks.terms import checked_zone
from turnkeeper_server.tasks.timekeeper import Timekeeper
from turnkeeper_server.webhooks.courier import Courier
from turnkeeper_server.webhooks.guard import Guard, Resolver
from turnkeeper_server.webhooks.postbox import Postbox
from turnkeeper_server.webhooks.webhook_calls import WebhookCalls


class TaskDepartment:
    def __init__(
        self,
        committer: Committer,
        flow: Flow,
        links: Links,
        settings: Settings,
        site: Site,
        resolver: Resolver,
    ) -> None:
        database, zone = committer.database, checked_zone(settings.timezone).key
        guard = Guard(settings.webhook_allowed_hosts, resolver)
        self._committer = committer
        self._courier = Courier(committer, guard, is_shared=site.is_shared)
        self._filing = filing = Filing(database, settings.data / "runs")
        self._inbox = Scanner(committer, settings.data / "inbox", trusted=settings.inbox_trusted)
        self.publisher = publisher = Publisher(committer.notices)
        self._timekeeper = timekeeper = Timekeeper(committer, publisher, site.awake_since)
        postbox = Postbox(settings.public_url)
        runner = Runner(committer, flow, links, timekeeper, filing, postbox)
        starter = Starter(flow, timekeeper, runner, filing)
        timekeeper.on_due = starter.look_again
        self._lookout = Lookout(runner, starter, links)
        flow.observers += [self._lookout, postbox]
        committer.notices.on(
            OutOfTouch, lambda _: committer.insist(partial(self._lookout.pick_up, None))
        )

        self.calls = TaskCalls(timekeeper, runner, publisher, guard, zone)
        attention = AttentionList(committer, flow, timekeeper, self._inbox)
        self._parts = (
            self.calls,
            self._inbox,
            TaskReads(committer, publisher, zone),
            ConfigCalls(committer, starter, guard, self._inbox),
            attention,
            DigestCalls(committer, attention, zone),
            WebhookCalls(database),
        )

    def add_routes(self, router: Router) -> None:
        for part in self._parts:
            part.add_routes(router)

    async def start(self, tasks: TaskGroup, built_in_harness: str | None) -> None:
        await self._committer.submit(partial(self._lookout.pick_up, built_in_harness))
        await self._committer.read(lambda _: self._filing.pick_up_after_restart())
        for work in (
            self._timekeeper.run,
            self._timekeeper.watch_the_clock,
            self._courier.run,
            self._inbox.run,
        ):
            tasks.start_soon(work)
