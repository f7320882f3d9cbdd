"""The only module that knows jsonrpcserver, which finds a call's method and admits or refuses it.

We split and decode frames ourselves and hand it single requests, because it would refuse a whole
batch for one bad member. What an admitted call then does is awaited here, and not in its
asynchronous dispatcher, which would start a task for every call.
"""

import inspect
import logging
import re
from typing import Any

from jsonrpcserver import Error, Result, Success, dispatch_to_response
from jsonrpcserver.response import to_serializable_one
from msgspec import Raw

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.methods import METHODS, Method
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.db.errors import StorageError
from turnkeeper_server.engine.committer import internal_error, storage_unavailable, without_frames

logger = logging.getLogger(__name__)

_Context = tuple[Remote, str | None, bytes | Raw]
_NO_PARAMS = re.compile(rb"(\[\s*\])?")


class _AlwaysFits(inspect.Signature):
    """The library binds every call to its handler's signature. Ours take only the context."""

    def bind(self, *_: Any, **__: Any) -> Any:
        return None


class Dispatcher:
    def __init__(self, router: Router) -> None:
        router.check_complete()
        self._methods = {name: _handler(router, method) for name, method in METHODS.items()}

    async def dispatch(self, remote: Remote, request: Envelope, call_id: str | None) -> Any:
        """Return the call's result, its error, or a future of either."""
        # Some libraries send an empty list for a call without params.
        params = b"{}" if _NO_PARAMS.fullmatch(memoryview(request.params)) else request.params
        response: Any = dispatch_to_response(
            request.method or "",
            self._methods,
            context=(remote, call_id, params),
            deserializer=_request_for,
            validator=_as_it_is,
            post_process=to_serializable_one,
        )
        if error := response.get("error"):
            if error["code"] == Reason.METHOD_NOT_FOUND.code:
                return refusal(Reason.METHOD_NOT_FOUND, f"there is no method {request.method!r}")
            return error["data"]
        try:
            return await response["result"]
        except Exception as failure:
            return _as_refusal(failure, request.method)


def _handler(router: Router, method: Method[Any, Any]) -> Any:
    def handle(context: _Context) -> Result:
        try:
            return Success(router.admit(method, *context))
        except Exception as error:
            refused = _as_refusal(error, method.name)
            return Error(refused.code, refused.message, refused)

    handle.__signature__ = _AlwaysFits()  # type: ignore[attr-defined]
    return handle


def _as_refusal(error: Exception, method: str | None) -> RpcError:
    """No text of a fault reaches the caller."""
    if isinstance(error, RpcError):
        return without_frames(error)
    if isinstance(error, StorageError):
        logger.error("storage is failing: %s", error)
        return storage_unavailable()
    logger.error("%s failed", method, exc_info=error)
    return internal_error()


def _request_for(method: str) -> dict[str, Any]:
    """The params travel in the context, still as bytes, for msgspec to decode."""
    return {"method": method, "id": 0}


def _as_it_is(request: Any) -> Any:
    return request
