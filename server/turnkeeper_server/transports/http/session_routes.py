"""`/agent-sessions/…`: a session's queue and changes over HTTP."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from starlette.responses import Response

from turnkeeper_protocol import actions, changes, methods, search
from turnkeeper_protocol.errors import ErrorObject, Reason, RpcError, refusal
from turnkeeper_protocol.queue import Attachment, Snapshot
from turnkeeper_protocol.wire import Count, Id, JsonObject, Params, Wire
from turnkeeper_server.transports.http.routes import Exchange, Route, json_response


class EditBody(Params):
    prompt: str
    expected_version: Count | None = None
    attachments: tuple[Attachment, ...] | None = None


class UndoBody(Params):
    action_id: Id


class LandBody(Params):
    into: changes.GitName | None = None
    message: changes.CommitMessage | None = None


class SessionError(Wire):
    error: ErrorObject


def session_error(error: RpcError) -> Response:
    status = (error.reason or Reason.INTERNAL_ERROR).http_status
    return json_response(SessionError(error.to_wire()), status)


def _calls(
    method: methods.Method[Any, Any], query: tuple[str, ...], *, with_body: bool
) -> Callable[[Exchange], Awaitable[Any]]:
    """The params are the path's, the query's and the body's."""

    async def handle(exchange: Exchange) -> Any:
        path = exchange.request.path_params
        body = await exchange.body(JsonObject, if_empty=b"{}") if with_body else {}
        body |= {
            name: value for name, value in exchange.request.query_params.items() if name in query
        }
        if "limit" in query and re.fullmatch(r"[0-9]{1,9}", body.get("limit", "")):
            body["limit"] = int(body["limit"])
        if differing := [name for name in path if body.get(name, path[name]) != path[name]]:
            message = f"`{differing[0]}` is one thing in the path and another in the body"
            raise refusal(Reason.INVALID_PARAMS, message)
        return await exchange.call(method, body | path)

    return handle


_SESSION = "/agent-sessions/{agentSessionId}"
_ENTRY = _SESSION + "/queue/{actionId}"
_CHANGES = _SESSION + "/changes"
_route = partial(Route, on_error=session_error)


def route_for(verb: str, path: str, method: methods.Method[Any, Any], **shapes: Any) -> Route:
    handler = _calls(method, shapes.get("query", ()), with_body="body" in shapes)
    return _route(verb, path, method.summary, handler, **shapes)


ROUTES = (
    route_for(
        "GET",
        "/agent-sessions/search",
        methods.SESSION_SEARCH,
        query=("query", "cursor", "limit"),
        result=search.SearchPage,
    ),
    route_for("GET", f"{_SESSION}/queue", methods.QUEUE_GET, result=Snapshot),
    route_for("POST", f"{_SESSION}/queue/resume", methods.QUEUE_RESUME),
    route_for("PUT", _ENTRY, methods.QUEUE_EDIT, body=EditBody),
    route_for("DELETE", _ENTRY, methods.QUEUE_REMOVE),
    route_for("POST", f"{_ENTRY}/steer", methods.QUEUE_STEER),
    route_for("POST", f"{_ENTRY}/hold", methods.QUEUE_HOLD),
    route_for("POST", f"{_ENTRY}/release", methods.QUEUE_RELEASE),
    route_for(
        "POST",
        f"{_SESSION}/control",
        methods.SESSION_CONTROL,
        body=actions.Control,
        result=actions.Accepted,
    ),
    route_for(
        "GET", _CHANGES, methods.CHANGES_GET, query=("actionId", "path"), result=changes.Diff
    ),
    route_for(
        "POST", f"{_CHANGES}/undo", methods.CHANGES_UNDO, body=UndoBody, result=changes.Undone
    ),
    route_for(
        "POST", f"{_CHANGES}/land", methods.CHANGES_LAND, body=LandBody, result=changes.Landed
    ),
    route_for("POST", f"{_CHANGES}/publish", methods.CHANGES_PUBLISH, result=changes.Published),
    route_for("POST", f"{_CHANGES}/discard", methods.CHANGES_DISCARD, result=changes.Discarded),
)
