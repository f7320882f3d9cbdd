"""The OpenAPI document, made from the routes' declarations."""

import re
from typing import Any, get_args

import msgspec

from turnkeeper_protocol import PROTOCOL_VERSION, actions
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_server.engine.clock import SystemClock
from turnkeeper_server.engine.notices import NoticeBus
from turnkeeper_server.features.tasks.service.fanout import TaskFanout
from turnkeeper_server.transports.http import (
    event_stream,
    export_route,
    notify_routes,
    session_routes,
    shapes,
    task_routes,
    tidying_routes,
    usage_routes,
)
from turnkeeper_server.transports.http.event_stream import EventStreams
from turnkeeper_server.transports.http.routes import Route
from turnkeeper_server.transports.http.state import StatePages

_REFERENCE = "#/components/schemas/{name}"
_QUERY = {
    "timeoutMs": "After this many milliseconds, the reply gives the task as it is then.",
    "actionId": "A turn or an undo. Without it, the whole session.",
    "archived": "1 adds the archived tasks.",
    "compact": "1 leaves out the tasks' bodies.",
    "query": "The words to search for.",
    "cursor": "The `nextCursor` of the page before.",
    "limit": "The most items on the page.",
    "format": "`markdown`, which is the default, or `json`.",
    "id": "The workspace's id.",
    "harness": "Its harness, if the id was added on several nodes.",
    "key": "The task's key.",
    "since": "The ISO 8601 time at which the period starts.",
    "until": "The ISO 8601 time before which the period ends.",
    "by": "What each row stands for: `day`, `task`, `workspace`, `agent` or `person`.",
    "path": "Shows only this file, or what is in this folder.",
    "ticket": "In place of the Authorization header.",
}


def openapi() -> JsonObject:
    routes = (
        task_routes.state_route(StatePages()),
        *task_routes.ROUTES,
        EventStreams(SystemClock(), TaskFanout(NoticeBus()), LIMITS).route,
        *session_routes.ROUTES,
        export_route.Exports().route,
        *notify_routes.ROUTES,
        *tidying_routes.ROUTES,
        *usage_routes.ROUTES,
    )
    kinds = [kind for route in routes for kind in (route.body, route.result) if kind is not None]
    kinds += [shapes.NotOk, session_routes.SessionError, shapes.TaskRow, shapes.CompactTaskRow]
    schemas, components = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
    of = dict(zip(kinds, schemas, strict=True))
    rows = {"anyOf": [of[shapes.TaskRow], of[shapes.CompactTaskRow]]}
    components["State"]["properties"]["tasks"]["items"] = rows
    for action in get_args(actions.Control):
        # Here the path names the session.
        components[action.__name__]["required"].remove("agentSessionId")

    paths: dict[str, JsonObject] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.verb.lower()] = _operation(route, of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Turnkeeper", "version": str(PROTOCOL_VERSION)},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": dict(sorted(components.items())),
        },
    }


def _operation(route: Route, of: dict[Any, JsonObject]) -> JsonObject:
    is_task_route = route.on_error is task_routes.task_error
    error = of[shapes.NotOk if is_task_route else session_routes.SessionError]
    success: JsonObject = {"204": {"description": "Done."}}
    if route.path == event_stream.PATH:
        text = {"text/event-stream": {"schema": {"type": "string"}}}
        success = {"200": {"description": "Each event's data is a State.", "content": text}}
    elif route.result:
        schema = {"anyOf": [of[route.result], error]} if is_task_route else of[route.result]
        success = {"200": {"description": "The result.", **_json(schema)}}
    if route.path == export_route.PATH:
        success["200"]["content"]["text/markdown"] = {"schema": {"type": "string"}}
    operation = {
        "summary": route.summary,
        "parameters": [
            *(
                _parameter(name, "path", required=True)
                for name in re.findall(r"{(\w+)}", route.path)
            ),
            *(
                _parameter(name, "query", required=name in ("key", "query", "id"))
                for name in route.query
            ),
        ],
        "responses": success | {"default": {"description": "A refusal.", **_json(error)}},
    }
    return operation | (
        {"requestBody": {"required": True, **_json(of[route.body])}} if route.body else {}
    )


def _parameter(name: str, where: str, *, required: bool) -> JsonObject:
    described = {"description": _QUERY[name]} if where == "query" else {}
    return {
        "name": name,
        "in": where,
        "required": required,
        "schema": {"type": "string"},
        **described,
    }


def _json(schema: JsonObject) -> JsonObject:
    return {"content": {"application/json": {"schema": schema}}}
