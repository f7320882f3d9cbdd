"""Serves the web console, which is built into this package when the package is installed."""

from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import PlainTextResponse
from starlette.routing import BaseRoute, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

FOLDER = Path(__file__).parents[2] / "console"

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


def why_missing() -> str | None:
    if (FOLDER / "index.html").exists():
        return None
    excuse = FOLDER / "not-built.txt"
    cause = excuse.read_text("utf-8").strip() if excuse.exists() else "its files are missing"
    return f"This installation has no web console: {cause}. Install Turnkeeper again to get it."


def routes() -> list[BaseRoute]:
    """The console routes by the `#` part of its address, so it has only the one page."""
    if why := why_missing():
        return [Route("/", PlainTextResponse(why, 503), methods=["GET"])]
    files = GZipMiddleware(_GuardedFiles(directory=FOLDER, html=True), compresslevel=5)
    return [Route(path, files, methods=["GET"]) for path in ("/", "/assets/{name}")]


class _GuardedFiles(StaticFiles):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await super().__call__(scope, receive, send_with_headers)
