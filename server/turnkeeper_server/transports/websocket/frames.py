"""From a text frame to the JSON-RPC messages in it."""

import msgspec
from msgspec import Raw, Struct

from turnkeeper_protocol.errors import Reason, RpcError, check_limit, refusal
from turnkeeper_protocol.jsonrpc import NULL, Envelope, check_shape, decode_envelope
from turnkeeper_protocol.limits import LIMITS

_LONGEST_ID = 1024
_FIRST_BYTE_OF_AN_ID = b'"-0123456789n'


class Malformed(Struct):
    """A member that is no message, and the id under which to say so."""

    id: Raw
    error: RpcError


class _Identified(Struct):
    """Only the id of a member that is otherwise malformed."""

    id: Raw = NULL


_decode_members = msgspec.json.Decoder(list[Raw]).decode
_decode_any = msgspec.json.Decoder(Raw).decode


def parse(data: bytes) -> tuple[list[Envelope | Malformed], bool]:
    """Return the members, and whether they are a batch. Raise if the whole frame is bad."""
    check_shape(data, nesting=LIMITS.nesting, values=LIMITS.values_per_frame)
    try:
        if not data.lstrip().startswith(b"["):
            return [_member(data)], False
        members = _decode_members(data)
    except (msgspec.DecodeError, RecursionError) as error:
        # msgspec reports half a surrogate pair as truncated input.
        hint = " (or a string has a lone surrogate)" if b"\\ud" in data.lower() else ""
        raise refusal(Reason.PARSE_ERROR, f"the frame is not JSON: {error}{hint}") from None
    if not members:
        raise refusal(Reason.INVALID_REQUEST, "a batch can't be empty")
    check_limit("the batch", len(members), LIMITS.batch_length, "calls")
    return [_member(member) for member in members], True


def _member(data: bytes | Raw) -> Envelope | Malformed:
    try:
        message = decode_envelope(data)
    except msgspec.ValidationError as error:
        # A wrong type ends the decoding early. What follows it may not be JSON at all.
        _decode_any(data)
        return _malformed(_id_of(data), str(error))
    if not _is_id(message.id):
        return _malformed(NULL, f"`id` must be a number or a string of up to {_LONGEST_ID} bytes")
    if message.method is None and not (message.result or message.error):
        return _malformed(message.id or NULL, "`method` is missing")
    if message.params and memoryview(message.params)[0] not in b"{[":
        return _malformed(message.id or NULL, "`params` must be an object")
    # A copy, or a reply that comes much later would keep the whole frame in memory.
    message.id = message.id.copy()
    return message


def _is_id(raw: Raw) -> bool:
    return not raw or (len(raw) <= _LONGEST_ID and memoryview(raw)[0] in _FIRST_BYTE_OF_AN_ID)


def _id_of(data: bytes | Raw) -> Raw:
    try:
        raw = msgspec.json.decode(data, type=_Identified).id
    except msgspec.ValidationError:
        return NULL
    return raw if _is_id(raw) else NULL


def _malformed(request_id: Raw, why: str) -> Malformed:
    return Malformed(request_id, refusal(Reason.INVALID_REQUEST, f"not a JSON-RPC request: {why}"))
