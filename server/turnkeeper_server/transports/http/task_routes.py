"""`/api/queue/*`: tasks over HTTP."""

import re
from functools import partial
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import msgspec
from starlette.responses import Response, StreamingResponse

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.tasks import ConfigSet, TaskInfo, Ticket
from turnkeeper_protocol.wire import JsonObject, NoParams
from turnkeeper_server.transports.http import shapes
from turnkeeper_server.transports.http.routes import JSON, Exchange, Route, json_response
from turnkeeper_server.transports.http.shapes import NotOk, shaped
from turnkeeper_server.transports.http.state import StatePages

_ACTIONS: dict[type, methods.Method[Any, Any]] = {
    shapes.StopAction: methods.TASK_STOP,
    shapes.ArchiveAction: methods.TASK_ARCHIVE,
    shapes.RestoreAction: methods.TASK_RESTORE,
    shapes.DeleteAction: methods.TASK_DELETE,
    shapes.RerunAction: methods.TASK_RERUN,
    shapes.UpdateAction: methods.TASK_UPDATE,
    shapes.PauseAction: methods.TASK_PAUSE,
    shapes.ResumeAction: methods.TASK_RESUME,
    shapes.ReplyAction: methods.TASK_REPLY,
    shapes.AcceptAction: methods.TASK_ACCEPT,
    shapes.GrantAction: methods.TASK_GRANT,
    shapes.ForceScan: methods.INBOX_SCAN,
    shapes.SetConcurrency: methods.CONFIG_SET,
}


def task_error(error: RpcError) -> Response:
    body = NotOk(ok=False, error=error.message)
    status = (error.reason or Reason.INTERNAL_ERROR).http_status
    match error.reason:
        case Reason.TASK_EXISTS:
            body.key = error.data["key"]
            if existing := error.data.get("existing"):
                body.existing = msgspec.convert(existing, shapes.Existing)
        case Reason.INVALID_STATE:
            status = 400 if "existingFiles" in error.data else 200
        case Reason.NOT_FOUND:
            # An unknown task, or else an unknown agent or workspace, which is bad input.
            status = 200 if "key" in error.data else 400
        case Reason.EMPTY_PROMPT | Reason.AMBIGUOUS:
            status = 400
    return json_response(body, status)


def _call_id(exchange: Exchange, request_id: str) -> str:
    """Any text serves, and two callers may use the same."""
    name = exchange.remote.identity.name if exchange.remote.identity else ""
    return str(uuid5(NAMESPACE_URL, f"turnkeeper:{name}\n{request_id}"))


def _without(name: str, body: object) -> JsonObject:
    return {key: value for key, value in msgspec.to_builtins(body).items() if key != name}


def state_route(pages: StatePages) -> Route:
    async def state(exchange: Exchange) -> Response:
        return StreamingResponse(await pages.state(exchange), media_type=JSON)

    summary, query = "Get all the tasks that the caller can see.", ("archived", "compact")
    return Route("GET", "/api/queue/state", summary, state, task_error, shapes.State, query=query)


async def _create(exchange: Exchange) -> shapes.Created:
    body = await exchange.body(shapes.CreateBody)
    call_id = _call_id(exchange, body.request_id)
    created = await exchange.call(methods.TASK_CREATE, _without("requestId", body), call_id)
    return shapes.Created(ok=True, key=created.key)


async def _act(exchange: Exchange) -> shapes.Done:
    body = await exchange.body(shapes.ActionBody)
    method, params = _ACTIONS[type(body.action)], _without("kind", body.action)
    result = await exchange.call(method, params, _call_id(exchange, body.request_id))
    return msgspec.convert({"ok": True} | msgspec.to_builtins(result), shapes.Done)


async def _detail(exchange: Exchange) -> shapes.Detail:
    found = await exchange.call(methods.TASK_GET, {"key": _key_of(exchange)})
    return shapes.Detail(ok=True, task=_with_reports(found.task))


async def _wait(exchange: Exchange) -> shapes.Waited:
    timeout = exchange.request.query_params.get("timeoutMs")
    if timeout is not None and not re.fullmatch(r"[0-9]{1,18}", timeout):
        raise refusal(Reason.INVALID_PARAMS, "`timeoutMs` must be a whole number")
    params = {"key": _key_of(exchange), "timeoutMs": timeout and int(timeout)}
    task = (await exchange.long_call(methods.TASK_WAIT, params)).task
    return shapes.Waited(ok=True, task=_with_reports(task), ended=task.has_ended)


def _key_of(exchange: Exchange) -> str:
    if (key := exchange.request.query_params.get("key")) is None:
        raise refusal(Reason.INVALID_PARAMS, "`key` is required")
    return key


def _with_reports(info: TaskInfo) -> shapes.TaskWithReports:
    task = shaped(shapes.TaskWithReports, info)
    task.reports = task.reports or shapes.ReportTexts()
    return task


async def _options(exchange: Exchange) -> shapes.OptionLists:
    return shaped(shapes.OptionLists, await exchange.call(methods.OPTIONS_GET, NoParams()))


async def _get_config(exchange: Exchange) -> shapes.ConfigValues:
    return shaped(shapes.ConfigValues, await exchange.call(methods.CONFIG_GET, NoParams()))


async def _set_config(exchange: Exchange) -> shapes.ConfigSaved:
    saved = await exchange.call(methods.CONFIG_SET, await exchange.body(ConfigSet))
    return shaped(shapes.ConfigSaved, saved)


async def _ticket(exchange: Exchange) -> Ticket:
    return await exchange.call(methods.EVENTS_TICKET, NoParams())


_route = partial(Route, on_error=task_error)

# fmt: off
ROUTES = (
    _route("POST", "/api/queue/task", methods.TASK_CREATE.summary, _create,
           result=shapes.Created, body=shapes.CreateBody),
    _route("POST", "/api/queue/action", "Act on a task, the inbox or the concurrency.", _act,
           result=shapes.Done, body=shapes.ActionBody),
    _route("GET", "/api/queue/detail", "Get a task with its reports.", _detail,
           result=shapes.Detail, query=("key",)),
    _route("GET", "/api/queue/wait", "Get a task with its reports, once it has ended.", _wait,
           result=shapes.Waited, query=("key", "timeoutMs"), is_long=True),
    _route("GET", "/api/queue/options", "List the workspaces and agents.", _options,
           result=shapes.OptionLists),
    _route("GET", "/api/queue/config", methods.CONFIG_GET.summary, _get_config,
           result=shapes.ConfigValues),
    _route("POST", "/api/queue/config", methods.CONFIG_SET.summary, _set_config,
           result=shapes.ConfigSaved, body=ConfigSet),
    _route("POST", "/api/queue/events/ticket", methods.EVENTS_TICKET.summary, _ticket,
           result=Ticket),
)
# fmt: on
