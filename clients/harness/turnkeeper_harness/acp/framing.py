"""Finds the JSON-RPC objects in a line that holds other things too, in linear time.

It works outwards from each `"jsonrpc"` member, so whatever stands around an object is never parsed.
"""

import re
from collections.abc import Iterator

from turnkeeper_protocol.limits import MIB

_VERSION = re.compile(rb'"jsonrpc"\s*+:')
# Each runs to the next bracket that is outside a string.
_FORWARDS = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])?')
_BACKWARDS = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"]++|"(?=(?:\\\\)*+\\))*+")*+([\[\]{}])?')
# Work is counted in bytes looked at. What runs in Python costs as much as many of them.
_STEP = 128
_ATTEMPT = 1024
_SPARE_WORK = 32 * MIB
# Deeper than any update may be, and shallow enough to decode.
_DEEPEST = 100


def lines_with_messages(lines: bytes) -> Iterator[bytes]:
    """The others are passed over in bulk, so that a million blank lines cost next to nothing."""
    end = 0
    while (found := lines.find(b'"jsonrpc"', end)) >= 0:
        start, end = lines.rfind(b"\n", 0, found) + 1, lines.index(b"\n", found)
        yield lines[start:end]


def objects_in(line: bytes) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. They may overlap, and need not be valid JSON."""
    scanner, position = _Scanner(line), 0
    while scanner.has_work_left and (version := _VERSION.search(line, position)):
        position = version.end()
        if span := scanner.object_around(version.start()):
            yield span
    # The last is the likeliest to be the response that a turn is waiting for.
    last = line.rfind(b'"jsonrpc"', position)
    if last >= 0 and (span := _Scanner(line).object_around(last)):
        yield span


def pruned(text: bytes) -> bytes:
    """With null for whatever is nested too deep. The rest is still too deep to be stored."""
    kept, depth, resume_at = [], 0, 0
    for step in _FORWARDS.finditer(text):
        if not step[1]:
            break
        if step[1] in b"[{":
            if (depth := depth + 1) == _DEEPEST:
                kept += [text[resume_at : step.start(1)], b"null"]
        elif (depth := depth - 1) == _DEEPEST - 1:
            resume_at = step.end()
    return b"".join([*kept, text[resume_at:]])


class _Scanner:
    def __init__(self, line: bytes) -> None:
        self._line, self._reversed = line, line[::-1]
        self._work_left = 2 * len(line) + _SPARE_WORK

    @property
    def has_work_left(self) -> bool:
        return self._work_left > 0

    def object_around(self, member: int) -> tuple[int, int] | None:
        size = len(self._line)
        self._work_left -= _ATTEMPT
        from_end = self._leave(_BACKWARDS, self._reversed, size - member, deeper=b"]}")
        end = from_end and self._leave(_FORWARDS, self._line, member, deeper=b"[{")
        if not (from_end and end):
            return None
        return size - from_end, end

    def _leave(
        self, steps: re.Pattern[bytes], text: bytes, start: int, deeper: bytes
    ) -> int | None:
        """The position just past the bracket that encloses `start`."""
        depth = 1
        for step in steps.finditer(text, start):
            if not step[1]:
                self._work_left -= _STEP + len(text) - step.start()
                break
            self._work_left -= _STEP + step.end() - step.start()
            if not (depth := depth + (1 if step[1] in deeper else -1)):
                return step.end()
            if not self.has_work_left:
                break
        return None
