"""`/agent-sessions/…`: a session's queue over HTTP."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from starlette.responses import Response

from turnkeeper_protocol import actions, methods
from turnkeeper_protocol.errors import ErrorObject, Reason, RpcError, refusal
from turnkeeper_protocol.queue import Attachment, Snapshot
from turnkeeper_protocol.wire import Count, JsonObject, Params, Wire
from turnkeeper_server.transports.http.routes import Exchange, Route, json_response


class EditBody(Params):
    prompt: str
    expected_version: Count | None = None
    attachments: tuple[Attachment, ...] | None = None


class SessionError(Wire):
    error: ErrorObject


def session_error(error: RpcError) -> Response:
    status = (error.reason or Reason.INTERNAL_ERROR).http_status
    return json_response(SessionError(error.to_wire()), status)


def _calls(
    method: methods.Method[Any, Any], *, with_body: bool = False
) -> Callable[[Exchange], Awaitable[Any]]:
    """The params are the path's, and the body's."""

    async def handle(exchange: Exchange) -> Any:
        path = exchange.request.path_params
        body = await exchange.body(JsonObject) if with_body else {}
        if differing := [name for name in path if body.get(name, path[name]) != path[name]]:
            message = f"`{differing[0]}` is one thing in the path and another in the body"
            raise refusal(Reason.INVALID_PARAMS, message)
        return await exchange.call(method, body | path)

    return handle


_SESSION = "/agent-sessions/{agentSessionId}"
_ENTRY = _SESSION + "/queue/{actionId}"
_route = partial(Route, on_error=session_error)


def _for(verb: str, path: str, method: methods.Method[Any, Any], **shapes: Any) -> Route:
    return _route(verb, path, method.summary, _calls(method, with_body="body" in shapes), **shapes)


ROUTES = (
    _for("GET", f"{_SESSION}/queue", methods.QUEUE_GET, result=Snapshot),
    _for("POST", f"{_SESSION}/queue/resume", methods.QUEUE_RESUME),
    _for("PUT", _ENTRY, methods.QUEUE_EDIT, body=EditBody),
    _for("DELETE", _ENTRY, methods.QUEUE_REMOVE),
    _for("POST", f"{_ENTRY}/steer", methods.QUEUE_STEER),
    _for(
        "POST",
        f"{_SESSION}/control",
        methods.SESSION_CONTROL,
        body=actions.Control,
        result=actions.Accepted,
    ),
)
