"""From a text frame to the JSON-RPC messages in it."""

import re

import msgspec
from msgspec import Raw, Struct

from turnkeeper_protocol.errors import ErrorObject, Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.jsonrpc import NULL, Envelope, check_shape, decode_envelope
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_server.api.request import Request
from turnkeeper_server.transports.websocket.faults import as_refusal

_LONGEST_ID = 1024
_FIRST_BYTE_OF_AN_ID = b'"-0123456789n'
# Some libraries send an empty list for a call without params.
_PARAMS = re.compile(rb"\{|\[(?!\s*\])")


class Asked(Struct):
    """A request, or a notification if `id` is empty. The dispatcher adds the last two fields."""

    id: bytes
    method: str
    params: bytes | Raw
    request: Request | None = None
    error: RpcError | None = None


class Answered(Struct):
    """A response to a request of ours: its result, or the message of its error."""

    id: bytes
    outcome: Raw | str


class ParsedFrame(Struct):
    members: list[Asked | Answered]
    is_batch: bool = False


class _Identified(Struct):
    """Only the id of a member that is otherwise malformed."""

    id: Raw = NULL


_decode_members = msgspec.json.Decoder(list[Raw]).decode
_decode_any = msgspec.json.Decoder(Raw).decode


def parse(data: bytes | None) -> ParsedFrame:
    """None stands for a binary frame. What is no message becomes a request with an `error`."""
    try:
        if data is None:
            raise refusal(Reason.INVALID_REQUEST, "send JSON in text frames, not binary ones")
        check_shape(data, nesting=LIMITS.nesting, values=LIMITS.values_per_frame)
        return _batch(data) if data.lstrip()[:1] == b"[" else ParsedFrame([_member(data)])
    except (msgspec.DecodeError, RecursionError) as error:
        # msgspec reports half a surrogate pair as truncated input.
        hint = " (or a string has a lone surrogate)" if data and b"\\ud" in data.lower() else ""
        refused = refusal(Reason.PARSE_ERROR, f"the frame is not JSON: {error}{hint}")
    except Exception as error:
        refused = as_refusal(error, "decoding a frame")
    return ParsedFrame([Asked(b"null", "", b"", error=refused)])


def _batch(data: bytes) -> ParsedFrame:
    if not (members := _decode_members(data)):
        raise refusal(Reason.INVALID_REQUEST, "a batch can't be empty")
    check_limit("the batch", len(members), LIMITS.batch_length, "calls")
    return ParsedFrame([*map(_member, members)], is_batch=True)


def _member(data: bytes | Raw) -> Asked | Answered:
    try:
        message = decode_envelope(data)
    except msgspec.ValidationError as error:
        # A wrong type ends the decoding early. What follows it may not be JSON at all.
        _decode_any(data)
        return _malformed(_id_of(data), str(error))
    # A copy, or a reply that comes much later would keep the whole frame in memory.
    if not _is_id(id := bytes(message.id)):
        return _malformed(b"", f"`id` must be a number or a string of up to {_LONGEST_ID} bytes")
    if message.method is None:
        is_response = message.result or message.error
        return _answered(id, message) if is_response else _malformed(id, "`method` is missing")
    if _PARAMS.match(params := memoryview(message.params)):
        return Asked(id, message.method, message.params)
    if not params or params[0] == ord("["):
        return Asked(id, message.method, b"{}")
    return _malformed(id, "`params` must be an object")


def _answered(id: bytes, response: Envelope) -> Answered:
    if not response.error or response.error == NULL:
        return Answered(id, response.result)
    try:
        return Answered(id, msgspec.json.decode(response.error, type=ErrorObject).message)
    except msgspec.ValidationError:
        return Answered(id, "the harness answered with a malformed error")


def _is_id(id: bytes) -> bool:
    return len(id) <= _LONGEST_ID and id[:1] in _FIRST_BYTE_OF_AN_ID


def _id_of(data: bytes | Raw) -> bytes:
    try:
        id = bytes(msgspec.json.decode(data, type=_Identified).id)
    except msgspec.ValidationError:
        return b""
    return id if _is_id(id) else b""


def _malformed(id: bytes, why: str) -> Asked:
    error = refusal(Reason.INVALID_REQUEST, f"not a JSON-RPC request: {why}")
    return Asked(id or b"null", "", b"", error=error)
