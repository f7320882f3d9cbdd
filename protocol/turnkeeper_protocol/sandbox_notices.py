"""How a harness tells, among a turn's updates, what its sandbox has blocked."""

from uuid import uuid4

from turnkeeper_protocol.wire import JsonObject, dig

_LENGTH = 1000


def sandbox_notice(text: str) -> JsonObject:
    """A failed tool call, which every client shows, and none takes for the agent's words."""
    return {
        "sessionUpdate": "tool_call",
        "toolCallId": f"sandbox-{uuid4()}",
        "title": text[:_LENGTH],
        "kind": "other",
        "status": "failed",
        "_meta": {"turnkeeper": {"blocked": True}},
    }


def notice_in(update: JsonObject) -> str | None:
    is_notice = dig(update, "_meta", "turnkeeper", "blocked") is True
    return str(update.get("title"))[:_LENGTH] if is_notice else None
