"""`/notify-targets/…`: the places where the caller is told, over HTTP."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.notify import NotifyAdd, NotifyAdded, NotifyTargets, NotifyTested
from turnkeeper_server.transports.http.session_routes import route_for

_TARGETS = "/notify-targets"

ROUTES = (
    route_for("GET", _TARGETS, methods.NOTIFY_LIST, result=NotifyTargets),
    route_for("POST", _TARGETS, methods.NOTIFY_ADD, body=NotifyAdd, result=NotifyAdded),
    route_for("DELETE", _TARGETS + "/{id}", methods.NOTIFY_REMOVE),
    route_for("POST", _TARGETS + "/{id}/test", methods.NOTIFY_TEST, result=NotifyTested),
)
