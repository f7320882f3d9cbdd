"""The only module that knows jsonrpcserver.

Its public `async_dispatch` refuses a whole batch for one bad member, hides the request id and
sends exception text to the client. So we split and decode frames, and hand it single requests,
past its check of the handler's signature, which costs more than the rest and could never fail.
"""

import logging
from typing import Any

from jsonrpcserver import Result, Success
from jsonrpcserver.async_dispatcher import call
from jsonrpcserver.request import Request

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.methods import METHODS, Method
from turnkeeper_server.api.remote import Remote
from turnkeeper_server.api.router import Router
from turnkeeper_server.engine.committer import internal_error, storage_unavailable
from turnkeeper_server.store.changes import StorageError

logger = logging.getLogger(__name__)

_Context = tuple[Remote, str | None, bytes]


class Dispatcher:
    def __init__(self, router: Router) -> None:
        router.check_complete()
        self._methods = {name: _handler(router, method) for name, method in METHODS.items()}

    async def dispatch(self, remote: Remote, request: Envelope, call_id: str | None) -> Any:
        """Return the call's result, its error, or a future of either."""
        params = bytes(request.params)
        # Some libraries send an empty list for a call without params.
        if not params.strip(b"[] \t\r\n") and params.count(b"[") <= 1:
            params = b"{}"
        context: _Context = (remote, call_id, params)
        if (handler := self._methods.get(request.method or "")) is None:
            return refusal(Reason.METHOD_NOT_FOUND, f"there is no method {request.method!r}")
        result = await call(Request(str(request.method), [], None), context, handler)
        return result._value.result


def _handler(router: Router, method: Method[Any, Any]) -> Any:
    async def handle(context: _Context) -> Result:
        try:
            return Success(await router.invoke(method, *context))
        except RpcError as error:
            return Success(error)
        except StorageError as error:
            logger.error("storage is failing: %s", error)
            return Success(storage_unavailable())
        except Exception:
            logger.exception("%s failed", method.name)
            return Success(internal_error())

    return handle
