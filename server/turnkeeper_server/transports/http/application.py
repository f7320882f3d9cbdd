"""Everything on the server's port but the websocket, as one ASGI application."""

from collections.abc import Awaitable, Callable, Collection

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.wire import Wire
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.features.access.service.authenticator import Authenticator
from turnkeeper_server.transports.http import (
    console,
    event_stream,
    notify_routes,
    session_routes,
    task_routes,
    tidying_routes,
    usage_routes,
)
from turnkeeper_server.transports.http.event_stream import EventStreams
from turnkeeper_server.transports.http.export_route import Exports
from turnkeeper_server.transports.http.routes import Exchange, Mounted, json_response
from turnkeeper_server.transports.http.routes import Route as Declared


class Health(Wire):
    """`problem` is given for what takes a person to mend."""

    ready: bool
    problem: str | None = None


def application(
    router: Router,
    authenticator: Authenticator,
    check_health: Callable[[], Awaitable[Health]],
    exposition: Callable[[], Awaitable[bytes]],
    streams: EventStreams,
    allowed_origins: Collection[str],
) -> Starlette:
    async def health(_: Request) -> Response:
        found = await check_health()
        return json_response(found, 200 if found.ready else 503)

    async def metrics(exchange: Exchange) -> Response:
        if not exchange.remote.identity or exchange.remote.identity.role not in ("admin", "bot"):
            raise refusal(Reason.FORBIDDEN, "metrics take the token of an admin or a bot")
        return Response(await exposition(), media_type=CONTENT_TYPE_LATEST)

    async def sign_in(request: Request, remote: Remote) -> None:
        ticket = request.query_params.get("ticket")
        if ticket and request.scope["path"] == event_stream.PATH:
            await authenticator.sign_in_with_ticket(remote, ticket)
        else:
            await authenticator.sign_in_with_header(
                remote, request.headers.get("authorization", "")
            )

    scrape = Declared("GET", "/metrics", "", metrics, session_routes.session_error)
    declared = (
        scrape,
        task_routes.state_route(streams.pages),
        *map(streams.counting, task_routes.ROUTES),
        streams.route,
        *session_routes.ROUTES,
        streams.counting(Exports().route),
        *notify_routes.ROUTES,
        *tidying_routes.ROUTES,
        *usage_routes.ROUTES,
    )
    routes = [Mounted(route, router, sign_in).for_starlette() for route in declared]
    cors = Middleware(
        CORSMiddleware,
        allow_origins=list(allowed_origins),
        allow_methods=["*"],
        allow_headers=["authorization"],
    )
    return Starlette(
        routes=[
            Route("/healthz", health),
            Route("/livez", json_response({"alive": True}), methods=["GET"]),
            *routes,
            *console.routes(),
        ],
        middleware=[cors] if allowed_origins else [],
    )
