"""Tells from a command's output that the `workspace` sandbox has refused it a write."""

import re
import sys
from collections.abc import Iterator

from turnkeeper_protocol.wire import JsonObject

_SIGN = re.compile(
    "operation not permitted" if sys.platform == "darwin" else r"read-only file ?system|\bEROFS\b",
    re.IGNORECASE,
)
_AROUND = 200


def blocked_write(output: str) -> str | None:
    """What to tell the person, if the output shows one."""
    if not (found := _SIGN.search(output)):
        return None
    before = output[max(found.start() - _AROUND, 0) : found.start()].rpartition("\n")[2]
    after = output[found.start() : found.end() + _AROUND].partition("\n")[0]
    line = "".join(filter(str.isprintable, before + after)).strip()
    advice = "To allow it, add the path to the workspace's `writable` list."
    if ".git/" in line:
        advice = "Git can write only in a worktree of the session's own, whatever `writable` lists."
    return f'The sandbox seems to have blocked a write: "{line}". {advice}'


def blocked_in(update: JsonObject) -> str | None:
    """The same for an agent's tool call."""
    if update.get("sessionUpdate") not in ("tool_call", "tool_call_update"):
        return None
    outputs = _texts([update.get(each) for each in ("rawOutput", "content", "_meta")])
    return next(filter(None, map(blocked_write, outputs)), None)


def _texts(tree: object) -> Iterator[str]:
    unread = [tree]
    while unread:
        match unread.pop():
            case str(text):
                yield text
            case list(items):
                unread += reversed(items)
            case dict(fields) if fields.get("type") != "diff":
                unread += reversed(fields.values())
