"""`/rpc`: admits a websocket, and feeds its messages to a connection until it closes."""

import logging
from collections.abc import Callable

from turnkeeper_protocol.errors import CloseCode, Reason, RpcError, refusal
from turnkeeper_protocol.limits import Limits
from turnkeeper_server.api.identity import unauthenticated
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.committer import storage_unavailable
from turnkeeper_server.features.access.service.authenticator import Authenticator
from turnkeeper_server.transports.http.session_routes import session_error
from turnkeeper_server.transports.websocket.connection import Connection
from turnkeeper_server.transports.websocket.send_queue import SendQueue, SendScheduler
from turnkeeper_server.transports.websocket.socket import Socket

logger = logging.getLogger(__name__)

_ORIGINS_LOGGED = 100


class Endpoint:
    """Checks each upgrade's origin and token, and holds the limits on connections."""

    def __init__(
        self,
        router: Router,
        authenticator: Authenticator,
        scheduler: SendScheduler,
        welcomes_origin: Callable[[str, str], bool],
    ) -> None:
        self._router = router
        self._authenticator = authenticator
        self._scheduler = scheduler
        self._limits: Limits = scheduler.limits
        self._welcomes_origin = welcomes_origin
        self._logged: set[str] = set()
        # Oldest first.
        self._unauthenticated: dict[Remote, Socket] = {}

    def _log_once(self, warning: str) -> None:
        if warning not in self._logged and len(self._logged) < _ORIGINS_LOGGED:
            self._logged.add(warning)
            logger.warning("%s", warning)

    async def serve(self, socket: Socket) -> None:
        out = SendQueue(self._scheduler, socket)
        remote = Remote(out)
        remote.on_sign_in = lambda: self._signed_in(remote, socket)
        try:
            await self._admit(socket, remote)
            connection = Connection(remote, out, self._router, socket.account)
            await socket.receive(connection.receive)
        finally:
            self._unauthenticated.pop(remote, None)
            remote.leave()
            out.discard()

    async def _admit(self, socket: Socket, remote: Remote) -> None:
        try:
            await self._check_upgrade(socket, remote)
        except StorageError:
            socket.deny(session_error(storage_unavailable()))
        except RpcError as error:
            socket.deny(session_error(error))
        else:
            socket.accept()

    async def _check_upgrade(self, socket: Socket, remote: Remote) -> None:
        upgrade = socket.upgrade
        if upgrade.path.partition("?")[0] != "/rpc":
            raise refusal(Reason.NOT_FOUND, "the websocket is at /rpc")
        # Of a repeated header, the first counts.
        headers = {name.lower(): value for name, value in [*upgrade.headers.raw_items()][::-1]}
        origin = headers.get("origin")
        if origin is not None and not self._welcomes_origin(origin, headers.get("host", "")):
            message = f"the origin {origin!r} is not in the server's `allowed_origins`"
            # A browser shows a page nothing of a refused upgrade, so the log is the only trace.
            self._log_once(
                f"a page at {origin!r:.200} was refused: add it to `allowed_origins` if it is yours"
            )
            raise refusal(Reason.FORBIDDEN, message)

        if authorization := headers.get("authorization"):
            await self._authenticator.sign_in_with_header(remote, authorization)
            if remote.gone:
                raise unauthenticated()  # Revoked just now.
            return
        if len(self._unauthenticated) >= self._limits.unauthenticated_connections:
            # The oldest goes, so that idlers can't keep newcomers out.
            self._unauthenticated.pop(next(iter(self._unauthenticated))).abort()
        self._unauthenticated[remote] = socket
        patience = self._limits.hello_timeout_ms
        remote.when_gone(
            self._scheduler.clock.call_later(
                patience, lambda: self._end_if_unauthenticated(remote)
            ).cancel
        )

    def _signed_in(self, remote: Remote, socket: Socket) -> None:
        self._unauthenticated.pop(remote, None)
        socket.trust()

    def _end_if_unauthenticated(self, remote: Remote) -> None:
        if remote in self._unauthenticated:
            seconds = self._limits.hello_timeout_ms // 1000
            remote.dismiss(CloseCode.UNAUTHENTICATED, f"no valid token in {seconds} s and 64 KiB")
