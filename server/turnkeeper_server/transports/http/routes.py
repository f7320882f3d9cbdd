"""What the HTTP routes share: their declaration, signing in, reading a body, and errors."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route as StarletteRoute
from starlette.types import Receive, Scope, Send

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.jsonrpc import check_shape
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.methods import Method
from turnkeeper_protocol.validation import explained
from turnkeeper_protocol.wire import JsonObject, encode
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.committer import storage_unavailable

P = TypeVar("P")
R = TypeVar("R")
T = TypeVar("T")

JSON = "application/json; charset=utf-8"
PRIVATE = {"x-content-type-options": "nosniff", "cache-control": "no-store"}
_BODY_BYTES = LIMITS.task_bytes + 256 * KIB
_LONGEST_ESCAPE = len(r"\u0000")
_BODY_TIMEOUT_S = 60


@dataclass(frozen=True)
class Exchange:
    """One request, from someone who has signed in."""

    request: Request
    remote: Remote
    router: Router

    async def call(self, method: Method[P, R], params: P | JsonObject, id: str | None = None) -> R:
        return await self.router.call(method, self.remote, params, id)

    async def long_call(self, method: Method[P, R], params: P | JsonObject) -> R:
        """A read that may take hours. It ends if the caller hangs up or is cut off."""
        call = asyncio.ensure_future(self.call(method, params))
        hang_up = asyncio.ensure_future(self._hang_up())
        self.remote.when_gone(hang_up.cancel)
        try:
            await asyncio.wait((call, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if self.remote.gone:
                message = "the server is stopping, or the token was revoked. Ask again"
                raise refusal(Reason.UNAVAILABLE, message)
            if not call.done():
                raise ClientDisconnect
            return call.result()
        finally:
            call.cancel()
            hang_up.cancel()

    async def _hang_up(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass

    async def body(self, kind: type[T], if_empty: bytes = b"") -> T:
        data = await _read(self.request) or if_empty
        check_shape(data, nesting=LIMITS.nesting, values=LIMITS.values_per_frame)
        try:
            return msgspec.json.decode(data, type=kind)
        except msgspec.ValidationError as error:
            raise refusal(Reason.INVALID_PARAMS, explained(error)) from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise refusal(Reason.PARSE_ERROR, f"the body is not JSON: {error}") from None

    def flag(self, name: str) -> bool:
        value = self.request.query_params.get(name, "0")
        if value not in ("0", "1", "true", "false", ""):
            raise refusal(Reason.INVALID_PARAMS, f"`{name}` must be 0 or 1")
        return value in ("1", "true")


@dataclass(frozen=True)
class Route:
    """The OpenAPI document is made from these. A `result` of None is 204."""

    verb: str
    path: str
    summary: str
    handler: Callable[[Exchange], Awaitable[Any]]
    on_error: Callable[[RpcError], Response]
    result: Any = None
    body: Any = None
    query: tuple[str, ...] = ()
    # It may stay open for hours, as an event stream does.
    is_long: bool = False


def json_response(value: object, status: int = 200) -> Response:
    headers = dict(PRIVATE)
    if status == Reason.UNAUTHENTICATED.http_status:
        headers["www-authenticate"] = "Bearer"
    return Response(encode(value), status, headers, JSON)


class Mounted:
    """A route as an ASGI application. Its caller stays signed in until the response has ended."""

    def __init__(
        self, route: Route, router: Router, sign_in: Callable[[Request, Remote], Awaitable[None]]
    ) -> None:
        self._route = route
        self._router = router
        self._sign_in = sign_in

    def for_starlette(self) -> StarletteRoute:
        return StarletteRoute(self._route.path, self, methods=[self._route.verb])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        remote = Remote()
        try:
            response = await self._respond(Request(scope, receive), remote)
            await response(scope, receive, send)
        except ClientDisconnect:
            pass
        except (RpcError, StorageError):
            pass  # Left unfinished, a streamed response can't be taken for a whole one.
        finally:
            remote.leave()

    async def _respond(self, request: Request, remote: Remote) -> Response:
        try:
            await self._sign_in(request, remote)
            result = await self._route.handler(Exchange(request, remote, self._router))
        except StorageError:
            return self._route.on_error(storage_unavailable())
        except RpcError as error:
            return self._route.on_error(error)
        if isinstance(result, Response):
            return result
        return Response(status_code=204) if self._route.result is None else json_response(result)


async def _read(request: Request) -> bytes:
    """Refuses as soon as the text in the body must be too long, however it is escaped."""
    declared = int(request.headers.get("content-length", 0))
    body, least_text = bytearray(), declared // _LONGEST_ESCAPE
    escapes, chunks = 0, request.stream()
    with anyio.move_on_after(_BODY_TIMEOUT_S), ExitStack() as stack:
        # An error's traceback would keep it until the garbage collector next runs.
        stack.callback(body.clear)
        while least_text <= _BODY_BYTES:
            if (chunk := await anext(chunks, None)) is None:
                return bytes(body)
            body += chunk
            escapes += chunk.count(b"\\")
            unescaped = len(body) - escapes * (_LONGEST_ESCAPE - 1)
            least_text = max(unescaped, len(body) // _LONGEST_ESCAPE)
        message = f"the body is over the limit of {LIMITS.task_bytes} bytes of content"
        raise refusal(Reason.TOO_LARGE, message, limit=LIMITS.task_bytes)
    raise refusal(Reason.INVALID_REQUEST, f"the body didn't arrive in {_BODY_TIMEOUT_S} s")
