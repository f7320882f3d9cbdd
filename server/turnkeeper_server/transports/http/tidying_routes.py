"""Deleting several sessions, adding and removing workspaces, and pruning, over HTTP."""

from typing import Any

from turnkeeper_protocol import harness, methods
from turnkeeper_server.transports.http.session_routes import route_for

_POSTED: dict[str, methods.Method[Any, Any]] = {
    "/agent-sessions/delete": methods.SESSION_DELETE_MANY,
    "/workspaces": methods.WORKSPACE_ADD,
    "/prune/plan": methods.PRUNE_PLAN,
    "/prune/apply": methods.PRUNE_APPLY,
}

ROUTES = (
    route_for("GET", "/workspaces", methods.OPTIONS_GET, result=harness.Options),
    # An id may have a slash in it.
    route_for("DELETE", "/workspaces", methods.WORKSPACE_REMOVE, query=("id", "harness")),
    *(
        route_for("POST", path, method, body=method.params, result=method.result)
        for path, method in _POSTED.items()
    ),
)
