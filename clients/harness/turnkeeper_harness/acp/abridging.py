"""Cuts the messages in a huge line down to size, in a process of its own.

Decoding such a line takes seconds, for which a thread would hold the GIL.

    python -m turnkeeper_harness.acp.abridging < LINE > MESSAGES
"""

import gc
import sys
from collections.abc import Mapping
from itertools import islice

import anyio
import msgspec

from turnkeeper_client.peer import Disconnected
from turnkeeper_client.turn import storable
from turnkeeper_harness.acp.decoding import Decoder
from turnkeeper_protocol.limits import KIB, LIMITS
from turnkeeper_protocol.log import OMITTED
from turnkeeper_protocol.wire import JsonObject, dig, encode

LONGEST_MESSAGE = LIMITS.update_bytes + 64 * KIB

_FIELDS_KEPT = 256
# Innermost first, each with the room that it gets.
_PARTS = (
    (("params", "update"), LIMITS.update_bytes),
    (("params", "toolCall"), LIMITS.question_bytes),
    (("error", "data"), LIMITS.question_bytes),
    *(((name,), LIMITS.update_bytes + 32 * KIB) for name in ("params", "result", "error")),
)


async def abridged(line: bytes, env: Mapping[str, str]) -> bytes:
    """Its messages as clean JSON, one a line.

    An update that lost fields has the marker for the log beside it, under the key `OMITTED`.
    """
    command = [sys.executable, "-P", "-m", __name__]
    try:
        ran = await anyio.run_process(
            command, input=line, env=env, check=False, start_new_session=True
        )
    except (OSError, anyio.BrokenResourceError):
        ran = None
    if ran is None or ran.returncode:
        raise Disconnected(f"wrote a line of {len(line):,} bytes that couldn't be decoded")
    return ran.stdout


def fitted(fields: JsonObject, room: int) -> JsonObject:
    """With a note in place of each of the largest values, until the rest fit."""
    kept = {key: value for key, value in islice(fields.items(), _FIELDS_KEPT) if len(key) < KIB}
    sizes = {key: len(encode(value)) for key, value in kept.items()}
    while sum(sizes.values()) > room:
        largest = max(sizes, key=sizes.__getitem__)
        kept[largest] = f"[{sizes.pop(largest)} bytes left out]"
    return kept


def _abridge(text: bytes) -> bytes:
    message = msgspec.json.decode(text, type=JsonObject)
    if len(whole := encode(message)) <= LONGEST_MESSAGE:
        return whole
    if isinstance(update := dig(message, "params", "update"), dict):
        marker = msgspec.json.decode(storable(update))
        if marker.get("sessionUpdate") == OMITTED:
            message["params"] = {OMITTED: marker} | message["params"]
    for (*path, name), room in _PARTS:
        if isinstance(part := dig(message, *path, name), dict):
            dig(message, *path)[name] = fitted(part, room)
    return encode(fitted(message, LONGEST_MESSAGE))


def _messages_in(line: bytes) -> list[bytes]:
    try:
        return [_abridge(line)]
    except (ValueError, msgspec.DecodeError, RecursionError):
        return [*map(_abridge, Decoder().messages_in(line))]


if __name__ == "__main__":
    gc.disable()
    sys.stdout.buffer.writelines(each + b"\n" for each in _messages_in(sys.stdin.buffer.read()))
