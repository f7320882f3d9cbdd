"""Makes each message in a line of an agent's output clean JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from turnkeeper_harness.acp.framing import objects_in, pruned
from turnkeeper_protocol import jsonrpc, log
from turnkeeper_protocol.wire import JsonObject, dig

_UPDATE_METHOD = re.compile(rb'"method"\s*+:\s*+"session\\?/update"')
_UPDATE_KIND = re.compile(rb'"sessionUpdate"\s*+:\s*+"(\w{1,100})"')
_BAD_ESCAPE = re.compile(rb'\\(?!["/bfnrt]|u[0-9a-fA-F]{4})')
# More would be slow to mend, in an update that is too large to keep anyway.
_ESCAPES_MENDED = 1_000_000
_SURROGATE = re.compile("[\ud800-\udfff]")


def omitted(was: object, why: str) -> JsonObject:
    """The marker that stands in for an update."""
    return log.omitted(str(was)[:100], why)


class Decoder:
    """Repairs lines that aren't valid JSON as they stand.

    If a text ends in half a surrogate pair, that half is held for the next chunk of its kind.
    """

    def __init__(self) -> None:
        self._halves: dict[str, str] = {}

    @property
    def awaits_more(self) -> bool:
        return bool(self._halves)

    def forget_halves(self) -> None:
        self._halves.clear()

    def messages_in(self, line: bytes) -> Iterator[bytes]:
        """A terminal's title or a progress bar may stand before or after each."""
        position = 0
        for start, end, message in _outermost_messages(line):
            yield from _marker_for(line[position:start])
            yield self._clean(message)
            position = end
        yield from _marker_for(line[position:])

    def _clean(self, message: JsonObject) -> bytes:
        update = dig(message, "params", "update")
        if isinstance(dig(update, "content", "text"), str):
            self._join_halves(str(update.get("sessionUpdate"))[:100], update["content"])
        return _SURROGATE.sub("\ufffd", json.dumps(message, ensure_ascii=False)).encode()

    def _join_halves(self, kind: str, content: JsonObject) -> None:
        """JavaScript may cut a text between the two halves of one character."""
        text = self._halves.pop(kind, "") + content["text"]
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._halves[kind] = text[:-1], text[-1]
        content["text"] = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _outermost_messages(line: bytes) -> list[tuple[int, int, JsonObject]]:
    """A tool's output may hold JSON-RPC too, which is no message to us."""
    found: list[tuple[int, int, JsonObject]] = []
    for start, end in objects_in(line):
        if (found and end <= found[-1][1]) or not (message := _decoded(line[start:end])):
            continue
        while found and found[-1][1] > start:
            found.pop()
        found.append((start, end, message))
    return found


def _decoded(text: bytes) -> JsonObject | None:
    numbers = _Numbers()
    # A backslash that begins no escape, as in a Windows path, stands for itself.
    text = _BAD_ESCAPE.sub(rb"\\\\", text.replace(b"\\\\", b"\\u005c"), count=_ESCAPES_MENDED)
    try:
        message: Any = numbers.decoder.decode(pruned(text).decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict):
        return None
    if numbers.overflowed and isinstance(update := dig(message, "params", "update"), dict):
        why = "it has a number that is out of range"
        message["params"]["update"] = omitted(update.get("sessionUpdate"), why)
    return message


def _marker_for(junk: bytes) -> Iterator[bytes]:
    if b'"jsonrpc"' in junk and _UPDATE_METHOD.search(junk):
        was = kind[1].decode() if (kind := _UPDATE_KIND.search(junk)) else "unknown"
        yield jsonrpc.notification("session/update", {"update": omitted(was, "it is not JSON")})


class _Numbers:
    """Reads as null what JSON can't hold: the NaN that Python programs write, and 1e999."""

    def __init__(self) -> None:
        self.overflowed = False
        self.decoder = json.JSONDecoder(
            parse_constant=lambda _: None,
            parse_float=self._number,
            parse_int=self._number,
            # Lets a tab or an ESC stand raw in a string.
            strict=False,
        )

    def _number(self, text: str) -> float | None:
        if abs(float(text)) < float("inf"):
            return int(text) if text.lstrip("-").isdigit() else float(text)
        self.overflowed = True
        return None
