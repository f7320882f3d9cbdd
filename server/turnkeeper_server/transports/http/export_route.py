"""`/agent-sessions/{id}/export`: a whole session as a download, read as fast as it is taken."""

from typing import Any

import msgspec
from starlette.responses import Response, StreamingResponse

from turnkeeper_protocol import methods
from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.export.document import exported
from turnkeeper_protocol.export.items import Export, ExportFormat
from turnkeeper_protocol.wire import encode
from turnkeeper_server.api.shares import Shares
from turnkeeper_server.transports.http.routes import JSON, PRIVATE, Exchange, Route
from turnkeeper_server.transports.http.session_routes import session_error

PATH = "/agent-sessions/{agentSessionId}/export"
SUMMARY = "Get a whole session as Markdown or JSON."

_MEDIA: dict[ExportFormat, tuple[str, str]] = {
    "markdown": ("text/markdown; charset=utf-8", "md"),
    "json": (JSON, "json"),
}
# Each holds a page of the log while it waits for its reader.
_AT_ONCE, _AT_ONCE_FOR_A_PERSON = 32, 8


class Exports:
    """Serves the route, and bounds how many exports go on at once."""

    def __init__(self) -> None:
        self._open = Shares("exports", _AT_ONCE, _AT_ONCE_FOR_A_PERSON)
        self.route = Route(
            "GET",
            PATH,
            SUMMARY,
            self._serve,
            session_error,
            Export,
            None,
            ("format",),
            is_long=True,
        )

    async def _serve(self, exchange: Exchange) -> Response:
        async def call(method: methods.Method[Any, Any], params: Any) -> Any:
            # A handler may pass on stored JSON without decoding it.
            return method.decode_result(encode(await exchange.call(method, params)))

        try:
            asked = exchange.request.query_params.get("format", "markdown")
            format: ExportFormat = msgspec.convert(asked, ExportFormat)
        except msgspec.ValidationError:
            raise refusal(Reason.INVALID_PARAMS, "`format` must be markdown or json") from None
        session = await call(methods.SESSION_GET, exchange.request.path_params)
        if identity := exchange.remote.identity:
            self._open.admit(exchange.remote, identity.grantee)
        media_type, suffix = _MEDIA[format]
        disposition = f'attachment; filename="session-{session.agent_session_id}.{suffix}"'
        headers = PRIVATE | {"content-disposition": disposition}
        return StreamingResponse(exported(call, session, format), 200, headers, media_type)
