"""Builds the features in the order of their layers, and starts and drains them."""

from contextlib import suppress
from functools import partial
from zoneinfo import ZoneInfo

import anyio
from anyio.abc import TaskGroup

from turnkeeper_protocol.access import BUILT_IN_HARNESS, SignInCode
from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.api.identity import FIRST_ADMIN
from turnkeeper_server.api.router import Router
from turnkeeper_server.app.data_folder import DataFolder
from turnkeeper_server.app.settings import Settings
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.engine.disk import DISK_FULL
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.features.access import assembly as access
from turnkeeper_server.features.access.service.tokens import first_admin_token, issue_token
from turnkeeper_server.features.access.store.identities import suspend_tokens
from turnkeeper_server.features.changes import assembly as changes
from turnkeeper_server.features.changes.store import JobStore
from turnkeeper_server.features.harnesses import assembly as harnesses
from turnkeeper_server.features.harnesses.service.built_in import claim_name, take_no_more_turns
from turnkeeper_server.features.harnesses.store import HarnessStore
from turnkeeper_server.features.notifications import assembly as notifications
from turnkeeper_server.features.notifications.service.address_guard import AddressGuard, Resolver
from turnkeeper_server.features.notifications.service.notifier import pause_all_targets
from turnkeeper_server.features.operations import assembly as operations
from turnkeeper_server.features.operations.pruning.assembly import add_pruning
from turnkeeper_server.features.operations.restore import Paused, pause_everything
from turnkeeper_server.features.operations.retention import RetentionOptions
from turnkeeper_server.features.search import assembly as search
from turnkeeper_server.features.sessions import assembly as sessions
from turnkeeper_server.features.sessions.store.slots import SlotCache, SlotStore
from turnkeeper_server.features.tasks import assembly as tasks
from turnkeeper_server.features.usage import assembly as usage
from turnkeeper_server.transports.http.application import Health
from turnkeeper_server.transports.inbox.scanner import Scanner

_FEATURES = (access, harnesses, sessions, changes, usage, tasks, notifications, operations)


class Services:
    """All of the server but its network."""

    def __init__(
        self, deployment: Deployment, background: TaskGroup, settings: Settings, resolver: Resolver
    ) -> None:
        self._deployment, self._background, self._settings = deployment, background, settings
        is_shared, public_url, runs = (
            deployment.is_shared,
            settings.public_url,
            settings.data / "runs",
        )
        built_in = settings.harness_name or (None if is_shared else BUILT_IN_HARNESS)
        self._built_in, self._is_draining = built_in, False

        stores = [store for feature in _FEATURES for store in feature.STORES]
        self.committer = committer = Committer(deployment.commit_log, deployment.clock, stores)
        self.router = router = Router(committer)
        guard = AddressGuard(settings.webhook_allowed_hosts, resolver)
        self._inbox = Scanner(committer, settings.data / "inbox", trusted=settings.inbox_trusted)
        self._inbox.add_routes(router)

        self.access = access.Access(committer, router, built_in, public_url, settings.limits)
        self.harnesses = harnesses.Harnesses(committer, router, deployment, built_in)
        self.sessions = sessions.Sessions(
            committer, router, background, self.access, self.harnesses
        )
        self.search = search.Search(committer, router, self.sessions)
        self.changes = changes.Changes(committer, router, self.harnesses, self.sessions)
        options = tasks.TaskOptions(
            runs, settings.timezone, deployment.awake_since, guard.vet_params, self._inbox
        )
        self.tasks = tasks.Tasks(
            committer, router, self.access, self.harnesses, self.sessions, self.changes, options
        )
        usage.assemble(committer, router, self.sessions, ZoneInfo(self.tasks.zone))
        sending = notifications.NotificationOptions(guard, public_url, deployment)
        self.notifications = notifications.Notifications(
            committer, router, self.access, self.sessions, self.tasks, sending
        )
        keep = RetentionOptions(settings.keep_sessions_days, settings.keep_run_folders_days, runs)
        self.operations = operations.Operations(committer, router, self.access, self.sessions, keep)
        add_pruning(committer, router, self.harnesses, self.sessions, self.changes, runs)
        router.check_complete()

    async def start(self, folder: DataFolder) -> str | None:
        """Pick up where the last run stopped. Return the token of any built-in harness."""
        committer, background, name = self.committer, self._background, self._built_in
        mark_offline = self.harnesses.registration.mark_orphans_offline
        on_loss = partial(committer.submit_until_stored, mark_offline)
        self._deployment.keep_in_step(background, committer, on_loss)
        await committer.disk.look()
        background.start_soon(committer.run)
        if token := await committer.submit(partial(self._admin_token, folder.read_admin_token())):
            await anyio.to_thread.run_sync(folder.write_admin_token, token)
        await self.access.authenticator.start()
        await committer.submit(mark_offline)
        await committer.read(self.sessions.service.set_stored_alarms)
        built_in_token = await claim_name(committer, name) if name else None
        await self.tasks.start(background, name)
        self.notifications.start(background)
        background.start_soon(self.search.indexer.run)
        background.start_soon(self.sessions.folds.run)
        purge, retention = self.sessions.service.purge, self.operations.retention
        for work in (self._inbox.run, retention.run, purge.run, committer.disk.watch):
            background.start_soon(work)
        return built_in_token

    async def pause_after_restore(self) -> Paused:
        """In place of `start`: nothing in a restored backup may act until someone has looked."""
        await self.committer.database.write(suspend_tokens)
        self._background.start_soon(self.committer.run)
        await self.committer.submit(pause_all_targets)
        pause = partial(
            pause_everything, self.sessions.service, self.changes.jobs, self.tasks.calls
        )
        return await self.committer.submit(pause)

    async def admin_sign_in_code(self) -> SignInCode | None:
        codes = self.access.sign_in_codes
        return await self.committer.submit(lambda tx: codes.issue(tx, FIRST_ADMIN))

    async def health(self) -> Health:
        with suppress(StorageError):
            await self.committer.disk.look()
            if self.committer.disk.is_full:
                return Health(ready=False, problem=DISK_FULL)
            records = await self.committer.read(lambda tx: tx[HarnessStore].all())
            built_in = records.get(self._built_in or "")
            is_missing = self._built_in and not (built_in and built_in.online)
            return Health(ready=not (self._is_draining or is_missing))
        return Health(ready=False)

    async def drain(self) -> None:
        """Start no more turns, and wait for the built-in harness's. Others' outlive the server."""
        self._is_draining = True
        with suppress(StorageError, RpcError):
            if self._deployment.is_shared:
                await self.committer.submit(partial(take_no_more_turns, self._built_in))
            else:
                await self.committer.read(_start_no_more_turns)
            while await self.committer.read(self._built_in_is_at_work):
                await anyio.sleep(0.05)

    async def _admin_token(self, on_file: str | None, tx: Transaction) -> str | None:
        if self._settings.new_admin_token:
            return await issue_token(tx, FIRST_ADMIN, "admin")
        return await first_admin_token(tx, on_file, is_shared=self._deployment.is_shared)

    async def _built_in_is_at_work(self, tx: Transaction) -> bool:
        if (name := self._built_in) not in await tx[HarnessStore].all() or name is None:
            return False
        return bool((await tx[SlotStore].of(name)).taken or await tx[JobStore].sessions_on(name))


async def _start_no_more_turns(tx: Transaction) -> None:
    tx.caches[SlotCache].is_draining = True
