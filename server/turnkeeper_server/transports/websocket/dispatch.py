"""The only module that knows jsonrpcserver, which finds each call's method and decodes its params.

We split frames ourselves, because it would refuse a whole batch for one bad member. It then gets
the calls of all sockets as one batch. We admit them afterwards, since that depends on what a socket
sent before, and since its asynchronous dispatcher would start a task for every call.
"""

import inspect
from typing import Any

from jsonrpcserver import Error, Result, Success, dispatch_to_response
from jsonrpcserver.response import to_serializable_one
from msgspec import Raw

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.methods import METHODS, Method
from turnkeeper_server.api.request import LARGE_BYTES, Request
from turnkeeper_server.transports.websocket.faults import as_refusal
from turnkeeper_server.transports.websocket.frames import Asked, ParsedFrame


class _AlwaysFits(inspect.Signature):
    """The library binds every call to its handler's signature. Ours all take the raw params."""

    def bind(self, *_: Any, **__: Any) -> Any:
        return None


def dispatch(frames: list[ParsedFrame]) -> None:
    """Give each call its `request`, or its `error`. One whose params are bad gets both."""
    calls = [
        each for frame in frames for each in frame.members if type(each) is Asked and not each.error
    ]
    batch = [{"method": each.method, "params": [each.params], "id": 0} for each in calls]
    responses: Any = dispatch_to_response(
        "",
        _METHODS,
        deserializer=lambda _: batch,
        validator=lambda _: batch,
        post_process=to_serializable_one,
    )
    for call, response in zip(calls, responses or (), strict=True):
        if "result" in response:
            call.request = response["result"]
        elif response["error"]["code"] == Reason.METHOD_NOT_FOUND.code:
            call.error = refusal(Reason.METHOD_NOT_FOUND, f"there is no method {call.method!r}")
        else:
            call.request, call.error = response["error"]["data"]


def _handler(method: Method[Any, Any]) -> Any:
    def handle(raw: bytes | Raw) -> Result:
        request = Request(method, raw)
        try:
            if len(raw) <= LARGE_BYTES:
                request.decoded = request.params()
        except Exception as error:
            refused = as_refusal(error, method.name)
            return Error(refused.code, refused.message, (request, refused))
        return Success(request)

    handle.__signature__ = _AlwaysFits()  # type: ignore[attr-defined]
    return handle


_METHODS = {name: _handler(method) for name, method in METHODS.items()}
