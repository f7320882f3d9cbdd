"""`/usage`: what turns have used, over HTTP."""

from turnkeeper_protocol import methods
from turnkeeper_protocol.usage import UsageReport
from turnkeeper_server.transports.http.session_routes import route_for

ROUTES = (
    route_for(
        "GET", "/usage", methods.USAGE_GET, query=("since", "until", "by"), result=UsageReport
    ),
)
