"""Finds the messages in a line of an agent's output, and makes each one clean JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from turnkeeper_client.turn import OMITTED
from turnkeeper_protocol.wire import dig

_MESSAGE_START = re.compile(r'\{\s*"(?:jsonrpc|id|method|params|result|error)"\s*:')
_STARTS_TRIED = 20
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
# Deeper than any update may be, and shallow enough to decode.
_DEEPEST = 100
_SURROGATE = re.compile("[\ud800-\udfff]")


class Decoder:
    """Repairs lines that aren't valid JSON as they stand.

    If a text ends in half a surrogate pair, that half is held for the next chunk.
    """

    def __init__(self) -> None:
        self._half = ""

    @property
    def awaits_more(self) -> bool:
        return bool(self._half)

    def messages_in(self, line: bytes) -> Iterator[bytes]:
        """A terminal's title or a progress bar may stand before or after each."""
        text, position, failures = line.decode(errors="replace"), 0, 0
        while failures < _STARTS_TRIED and (start := _MESSAGE_START.search(text, position)):
            numbers = _Numbers()
            try:
                message, position = numbers.decoder.raw_decode(text, start.start())
            except RecursionError:
                text, position = _pruned(text[start.start() :]), 0
                failures += _STARTS_TRIED // 2
            except ValueError:
                position, failures = start.end(), failures + 1
            else:
                if "jsonrpc" in message:
                    yield self._clean(message, numbers.overflowed)

    def _clean(self, message: dict[str, Any], overflowed: bool) -> bytes:
        if isinstance(update := dig(message, "params", "update"), dict):
            self._join_halves(update.get("content"))
            if overflowed:
                why = "it has a number that is out of range"
                was = str(update.get("sessionUpdate"))[:100]
                message["params"]["update"] = {"sessionUpdate": OMITTED, "was": was, "why": why}
        return _SURROGATE.sub("\ufffd", json.dumps(message, ensure_ascii=False)).encode()

    def _join_halves(self, content: Any) -> None:
        """JavaScript may cut a text between the two halves of one character."""
        if isinstance(text := dig(content, "text"), str):
            text, self._half = self._half + text, ""
            if "\ud800" <= text[-1:] <= "\udbff":
                text, self._half = text[:-1], text[-1]
            content["text"] = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Numbers:
    """Reads as null what JSON can't hold: the NaN that Python programs write, and 1e999."""

    def __init__(self) -> None:
        self.overflowed = False
        self.decoder = json.JSONDecoder(
            parse_constant=lambda _: None, parse_float=self._number, parse_int=self._number
        )

    def _number(self, text: str) -> float | None:
        if abs(float(text)) < float("inf"):
            return int(text) if text.lstrip("-").isdigit() else float(text)
        self.overflowed = True
        return None


def _pruned(text: str) -> str:
    """With null for whatever is nested too deep. The rest is still too deep to be stored."""
    kept, depth, resume_at = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += token[0] in "[{"
        if depth == _DEEPEST and token[0] in "[{":
            kept += [text[resume_at : token.start()], "null"]
        elif depth == _DEEPEST and token[0] in "]}":
            resume_at = token.end()
        depth -= token[0] in "]}"
    return "".join([*kept, text[resume_at:]])
