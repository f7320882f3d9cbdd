"""Runs the server on a port, for as long as a `with` block lasts."""

import shutil
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from ssl import SSLContext

import anyio
import msgspec
import uvicorn
from starlette.applications import Starlette

from turnkeeper_protocol.access import SignInCode
from turnkeeper_protocol.errors import RpcError
from turnkeeper_protocol.limits import MIB
from turnkeeper_server.app.data_folder import DataFolder
from turnkeeper_server.app.services import Services
from turnkeeper_server.app.settings import Settings, within_file_limit
from turnkeeper_server.db.drafts import draft_folder
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.db.sqlite import Sqlite
from turnkeeper_server.engine.clock import Clock, SystemClock
from turnkeeper_server.engine.deployment import Deployment, SingleServer
from turnkeeper_server.errors import StartupError
from turnkeeper_server.features.notifications.service.address_guard import Resolver, system_resolver
from turnkeeper_server.features.operations import transfer
from turnkeeper_server.features.operations.restore import Paused
from turnkeeper_server.features.operations.workload import Workload
from turnkeeper_server.transports.http.application import application
from turnkeeper_server.transports.http.deadlines import with_deadlines
from turnkeeper_server.transports.http.event_stream import EventStreams
from turnkeeper_server.transports.websocket.endpoint import Endpoint
from turnkeeper_server.transports.websocket.origins import origin_is_welcome, origin_of
from turnkeeper_server.transports.websocket.receive_queue import ReceiveScheduler
from turnkeeper_server.transports.websocket.send_queue import SendScheduler
from turnkeeper_server.transports.websocket.socket import Socket

_WILDCARD_TO_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_CLOSING_GRACE_S = 2


@dataclass(frozen=True)
class Running:
    """`url` reaches the server from this machine."""

    url: str
    admin_token_file: Path
    built_in_token: str | None
    drain: Callable[[], Awaitable[None]]
    admin_sign_in_code: Callable[[], Awaitable[SignInCode | None]]


@asynccontextmanager
async def serving(
    settings: Settings,
    clock: Clock | None = None,
    resolver: Resolver = system_resolver,
) -> AsyncIterator[Running]:
    """`/healthz` answers 200 once the caller has connected a harness with `built_in_token`."""
    folder = DataFolder(settings.data, settings.database_url)
    settings = replace(settings, limits=within_file_limit(settings.limits))
    async with AsyncExitStack() as stack:
        locks = stack.enter_context(folder.claimed())
        listener = stack.enter_context(_listen(settings.host, settings.port))
        with _explained(folder.database):
            deployment = await stack.enter_async_context(_opened(folder.database, clock, locks))
        async with anyio.create_task_group() as tasks:
            services = Services(deployment, tasks, settings, resolver)
            with _explained(folder.database):
                built_in_token = await services.start(folder)
            scheduler = SendScheduler(deployment.clock, settings.limits, services.committer.metrics)
            tasks.start_soon(scheduler.run)
            origins = settings.allowed_origins
            own = (origin_of(settings.public_url),) if settings.public_url else ()
            welcomes = partial(
                origin_is_welcome,
                own_name=settings.host,
                allowed=origins + own,
                has_tls=bool(settings.tls),
            )
            endpoint = Endpoint(services.router, services.access.authenticator, scheduler, welcomes)
            streams = EventStreams(deployment.clock, services.tasks.fanout, settings.limits)
            app = application(
                services.router,
                services.access.authenticator,
                services.health,
                services.operations.metrics.exposition,
                streams,
                origins,
            )
            async with _http_server(app, endpoint, listener, scheduler, settings.tls):
                yield Running(
                    _local_url(listener, "wss" if settings.tls else "ws"),
                    folder.admin_token_file,
                    built_in_token,
                    services.drain,
                    services.admin_sign_in_code,
                )
                streams.end_all()
            with anyio.move_on_after(_CLOSING_GRACE_S):
                await services.tasks.files.flush()
            tasks.cancel_scope.cancel()


async def restore(
    backup: Path, folder: DataFolder, *, hold: bool
) -> tuple[Workload, Paused | None]:
    """All or nothing: the work is held in a copy, and only then does that fill the database."""
    if not hold:
        return await transfer.copy(backup, folder.database), None
    await transfer.require_empty(folder.database)
    with draft_folder(folder.path) as scratch:
        await transfer.copy(backup, draft := scratch / "draft.db")
        with _explained(backup):
            async with _opened(draft, None) as deployment, anyio.create_task_group() as tasks:
                services = Services(
                    deployment, tasks, Settings(scratch, host="", port=0), system_resolver
                )
                held = await services.pause_after_restore()
                tasks.cancel_scope.cancel()
        # First, or a kill in between would leave a database in which no token works.
        folder.write_admin_token(held.admin_token)
        return await transfer.copy(draft, folder.database), held


@asynccontextmanager
async def _opened(
    database: Path | str, clock: Clock | None, locks: Sequence[int] = ()
) -> AsyncIterator[Deployment]:
    if isinstance(database, Path):
        async with Sqlite.opened(database, locks) as sqlite:
            yield SingleServer(sqlite, clock or SystemClock())
    else:
        # Here, because asyncpg is an extra.
        from turnkeeper_server.engine.cluster.node import joined

        async with joined(database, clock) as node:
            yield node


@contextmanager
def _explained(database: Path | str) -> Iterator[None]:
    try:
        yield
    except (RpcError, StorageError, msgspec.DecodeError, OSError, StartupError) as error:
        if isinstance(database, Path) and _is_on_a_full_disk(database):
            message = f"can't start on {database}: its disk is full. Free some room on it."
            raise StartupError(message) from error
        if isinstance(error, StartupError):
            raise
        if isinstance(database, str):
            raise StartupError(f"can't start on the PostgreSQL database: {error}") from error
        raise StartupError(
            f"can't start on {database}: {error}. If it is damaged, restore a backup or try "
            "`sqlite3 .recover`. It was not replaced."
        ) from error


def _is_on_a_full_disk(file: Path) -> bool:
    return file.parent.exists() and shutil.disk_usage(file.parent).free < MIB


class _Uvicorn(uvicorn.Server):
    """uvicorn without its signal handlers, and with an event for when it listens."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.listening = anyio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to whoever runs us, which has a harness to stop first."""
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.listening.set()


@asynccontextmanager
async def _http_server(
    app: Starlette,
    endpoint: Endpoint,
    listener: socket.socket,
    scheduler: SendScheduler,
    tls: SSLContext | None,
) -> AsyncIterator[None]:
    guarded, protocol = with_deadlines(app, scheduler.clock, scheduler.limits, scheduler.budget)
    server = _Uvicorn(
        uvicorn.Config(
            guarded,
            http=protocol,
            ws=partial(Socket, endpoint.serve, scheduler.budget, ReceiveScheduler()),  # type: ignore[arg-type]
            ssl_context_factory=(lambda *_: tls) if tls else None,
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_CLOSING_GRACE_S,
        )
    )

    async def serve() -> None:
        with anyio.CancelScope(shield=True):
            await server.serve([listener])

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve)
        try:
            await server.listening.wait()
            yield
        finally:
            server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=4096)
        # Connections inherit it. uvloop would set it on each, but asyncio's own loop doesn't.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, TypeError) as error:
        why = getattr(error, "strerror", error)
        message = f"can't listen on {host}:{port}: {why}. Try another --host or --port."
        raise StartupError(message) from error


def _local_url(listener: socket.socket, scheme: str) -> str:
    host, port = listener.getsockname()[:2]
    host = _WILDCARD_TO_LOOPBACK.get(host, host)
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/rpc"
