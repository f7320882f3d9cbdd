"""A call before it is admitted: its method, and its params."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_protocol.limits import KIB
from turnkeeper_protocol.methods import Method
from turnkeeper_protocol.validation import explained

LARGE_BYTES = 16 * KIB


class Request(Struct):
    """A transport may decode small params ahead. Large ones wait until it is their turn."""

    method: Method[Any, Any]
    raw: bytes | Raw
    decoded: Any = None

    def params(self) -> Any:
        if self.decoded is not None:
            return self.decoded
        try:
            return self.method.decode_params(self.raw)
        except msgspec.ValidationError as error:
            raise refusal(Reason.INVALID_PARAMS, explained(error)) from None
