"""Puts the server's parts together, apart from the network."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup
from msgspec.structs import replace

from turnkeeper_protocol.access import BUILT_IN_HARNESS, SignInCode, WorkEnded
from turnkeeper_protocol.errors import RpcError
from turnkeeper_server.api.identity import FIRST_ADMIN, token_digest
from turnkeeper_server.api.router import Router
from turnkeeper_server.app.data_folder import DataFolder
from turnkeeper_server.app.settings import Settings
from turnkeeper_server.engine.committer import Committer
from turnkeeper_server.engine.deployment import Deployment
from turnkeeper_server.engine.metrics import Metrics
from turnkeeper_server.engine.notices import NoticesMissed
from turnkeeper_server.engine.transaction import Transaction
from turnkeeper_server.errors import StartupError
from turnkeeper_server.features.access.calls import tokens
from turnkeeper_server.features.access.calls.sign_in_codes import SignInCodes
from turnkeeper_server.features.access.service.authenticator import Authenticator
from turnkeeper_server.features.harnesses.calls.checks import CheckCalls
from turnkeeper_server.features.harnesses.calls.workspaces import WorkspaceCalls
from turnkeeper_server.features.harnesses.service.connections import HarnessConnections
from turnkeeper_server.features.harnesses.service.registration import Registration
from turnkeeper_server.features.notifications.service.address_guard import Resolver
from turnkeeper_server.features.operations.audit import AuditCalls
from turnkeeper_server.features.operations.metrics import SessionMetrics
from turnkeeper_server.features.operations.retention import Retention
from turnkeeper_server.features.sessions.calls.actions import ActionCalls
from turnkeeper_server.features.sessions.calls.attachments import AttachmentCalls
from turnkeeper_server.features.sessions.calls.control import ControlCalls
from turnkeeper_server.features.sessions.calls.history import HistoryCalls
from turnkeeper_server.features.sessions.calls.queue import QueueCalls
from turnkeeper_server.features.sessions.calls.sessions import SessionCalls
from turnkeeper_server.features.sessions.calls.turns import TurnCalls
from turnkeeper_server.features.sessions.model import NOBODY, Actor
from turnkeeper_server.features.sessions.rules import commands
from turnkeeper_server.features.sessions.service import withdrawal
from turnkeeper_server.features.sessions.service.fanout import SessionFanout
from turnkeeper_server.features.sessions.service.sessions import SessionService
from turnkeeper_server.features.sessions.store import queries, writes
from turnkeeper_server.features.tasks.assembly import TaskDepartment
from turnkeeper_server.features.tasks.store import queries as task_queries
from turnkeeper_server.store.changes import StorageError

# Long enough for the others to give up on this node's own earlier process.
_WAIT_FOR_THE_NAME_S = 8


class Held(NamedTuple):
    """How many queues and tasks a restore has paused, and the one token that works."""

    queues: int
    tasks: int
    admin_token: str


class Services:
    def __init__(
        self, deployment: Deployment, tasks: TaskGroup, settings: Settings, resolver: Resolver
    ) -> None:
        self._deployment, self._tasks, self._settings = deployment, tasks, settings
        self._built_in = settings.harness_name or (
            None if deployment.is_shared else BUILT_IN_HARNESS
        )
        self._is_draining = False
        self.committer = committer = Committer(deployment.commit_log, deployment.clock, Metrics())
        database = committer.database
        self.authenticator = Authenticator(committer, self._built_in)
        self.router = Router(committer)
        self.meter = SessionMetrics(committer)
        self._fanout = fanout = SessionFanout(database, tasks)
        connections = HarnessConnections(committer.notices)
        self._sessions = sessions = SessionService(committer, fanout, connections)
        sessions.observers.append(self.meter)
        self._registration = Registration(committer, sessions, connections, deployment)
        self.department = TaskDepartment(
            committer, sessions, connections, settings, deployment, resolver
        )
        self._sign_in_codes = SignInCodes(committer, settings.public_url)
        for part in (
            self.department,
            self.authenticator,
            self._sign_in_codes,
            self._registration,
            tokens.Tokens(database, self._end_work_of),
            SessionCalls(database, sessions, fanout),
            ControlCalls(sessions),
            QueueCalls(sessions, fanout.waits),
            AttachmentCalls(database),
            ActionCalls(committer, fanout.waits),
            HistoryCalls(database),
            TurnCalls(sessions, fanout.waits),
            WorkspaceCalls(committer, self._built_in),
            CheckCalls(committer, connections),
            AuditCalls(database),
        ):
            part.add_routes(self.router)

    async def start(self, folder: DataFolder) -> str | None:
        """Pick up where the last run stopped. Return the token of any built-in harness."""
        committer = self.committer
        on_loss = partial(committer.submit_until_stored, self._registration.mark_orphans_offline)
        self._deployment.keep_in_step(self._tasks, committer, self._fanout.resend_state, on_loss)
        committer.notices.on(
            NoticesMissed, lambda _: committer.submit_until_stored(self._sessions.set_stored_alarms)
        )
        self._tasks.start_soon(committer.run)
        if token := await committer.submit(partial(self._admin_token, folder.read_admin_token())):
            await anyio.to_thread.run_sync(folder.write_admin_token, token)
        await self.authenticator.start()
        await committer.submit(self._registration.mark_orphans_offline)
        await committer.read(self._sessions.set_stored_alarms)
        built_in_token = await self._claim_name(self._built_in) if self._built_in else None
        await self.department.start(self._tasks, self._built_in)
        self._tasks.start_soon(Retention(committer, self._sessions, self._settings).run)
        return built_in_token

    async def hold_everything(self) -> Held:
        """Instead of `start`, for a restored backup: nothing in it may act until someone looks."""

        async def hold(tx: Transaction) -> Held:
            for identity in await tx.database.read(queries.identities):
                tx.save_identity(replace(identity, sign_in_codes=()))
            # Each then counts as restarted, which ends the turns and runs that it had.
            for record in list((await tx.harnesses()).values()):
                await tx.save_harness(replace(record, instance_id=""))
            busy = {each.session_id for each in await tx.database.read(queries.open_actions)}
            busy |= {run.session_id for run in (await tx.tasks.board()).runs.values()}
            sessions = [found.session for each in busy if (found := await tx.session(each))]
            for session in sessions:
                await self._sessions.apply_in_place(tx, session, commands.PauseQueue(None), NOBODY)
            keys = await tx.database.read(task_queries.armed_keys)
            await self.department.calls.pause_all(tx, keys)
            token = await tokens.issue_token(tx, FIRST_ADMIN, "admin")
            return Held(sum(bool(each.queue) for each in sessions), len(keys), token)

        await self.committer.database.write(writes.suspend_tokens)
        self._tasks.start_soon(self.committer.run)
        return await self.committer.submit(hold)

    async def admin_sign_in_code(self) -> SignInCode | None:
        return await self.committer.submit(lambda tx: self._sign_in_codes.issue(tx, FIRST_ADMIN))

    async def is_ready(self) -> bool:
        with suppress(StorageError):
            built_in = (await self.committer.read(Transaction.harnesses)).get(self._built_in or "")
            return not self._is_draining and (
                not self._built_in or bool(built_in and built_in.online)
            )
        return False

    async def drain(self) -> None:
        """Start no more turns, and wait for the built-in harness's. Others' outlive the server."""
        self._is_draining = True
        with suppress(StorageError, RpcError):
            if self._deployment.is_shared:
                await self.committer.submit(self._close_built_in)
            else:
                await self.committer.start_no_more_turns()
            while await self.committer.read(self._built_in_is_at_work):
                await anyio.sleep(0.05)

    async def _end_work_of(self, tx: Transaction, names: frozenset[str], by: Actor) -> WorkEnded:
        # Prompts go first, since the end of a run may free a slot that one of them would take.
        sessions = await withdrawal.sessions_with_work(tx, lambda author: author.is_one_of(names))
        command = commands.Withdraw(names, stops=True)
        ended = await withdrawal.withdraw(self._sessions, tx, sessions, command, by)
        return replace(ended, runs=await self.department.calls.end_all_of(tx, names))

    async def _admin_token(self, on_file: str | None, tx: Transaction) -> str | None:
        """A new one, if the file is missing or from another database. A revoked one stays so.

        Of several nodes, only the first has the file.
        """
        admin = await tx.identity(FIRST_ADMIN)
        if admin and not self._settings.new_admin_token:
            digest = token_digest(on_file or "")
            known = await tx.database.read(queries.identity_with_token, digest)
            if (
                self._deployment.is_shared
                or known
                or (on_file is not None and admin.generation > 1)
            ):
                return None
        return await tokens.issue_token(tx, FIRST_ADMIN, "admin")

    async def _claim_name(self, name: str) -> str:
        async def claim(tx: Transaction) -> str | StartupError | None:
            identity, record = await tx.identity(name), (await tx.harnesses()).get(name)
            if identity and not identity.built_in and name != BUILT_IN_HARNESS:
                return StartupError(f"the name {name!r} is a token's. Give the harness another.")
            return None if record and record.online else await tokens.renew_built_in_token(tx, name)

        with anyio.move_on_after(_WAIT_FOR_THE_NAME_S):
            while not (outcome := await self.committer.submit(claim)):
                await anyio.sleep(0.1)
            if isinstance(outcome, StartupError):
                raise outcome
            return outcome
        raise StartupError(f"another node runs a harness named {name!r}. Give each its own name.")

    async def _close_built_in(self, tx: Transaction) -> None:
        """Stored, since any node may start its turns. Its next registration opens it again."""
        if record := (await tx.harnesses()).get(self._built_in or ""):
            await tx.save_harness(replace(record, capacity=0))

    async def _built_in_is_at_work(self, tx: Transaction) -> bool:
        if (name := self._built_in) not in await tx.harnesses() or name is None:
            return False
        runs = (await tx.tasks.board()).runs.values()
        checking = any(run.job and run.terms.harness == name for run in runs)
        return checking or bool((await tx.pool(name)).slots)
