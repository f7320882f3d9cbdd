"""The end of an agent's reply, read backwards from the log so that a long turn costs no more."""

from msgspec import Struct

from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.limits import KIB, MIB
from turnkeeper_protocol.log import (
    InjectionLogged,
    LogEntry,
    QuestionLogged,
    StartLogged,
    UpdateLogged,
)
from turnkeeper_protocol.sandbox_notices import notice_in
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_protocol.wording import end_of

_SCANNED_BYTES = 8 * MIB


class LastReply(Struct, frozen=True):
    """A turn too long to read back to its start counts as having used tools."""

    text: str
    used_tools: bool
    # What the sandbox last blocked in it.
    blocked: str | None = None


class ReplyReader:
    """Give it entries from the newest back, for as long as it wants more."""

    def __init__(self, action_id: str | None = None, characters: int = 256 * KIB) -> None:
        """Without `action_id`, it reads the latest turn."""
        self._action_id = action_id
        self._characters = characters
        # Newest first. None stands where someone else spoke.
        self._updates: list[JsonObject | None] = []
        self._length = 0
        self._scanned = 0
        self._used_tools = False
        self._at_start = False
        self._blocked: str | None = None

    @property
    def is_empty(self) -> bool:
        return not self._updates

    def take(self, entry: LogEntry, size: int) -> bool:
        """Return whether it wants more."""
        self._scanned += size
        if isinstance(entry, StartLogged):
            self._at_start = True
        elif isinstance(entry, InjectionLogged | QuestionLogged):
            self._updates.append(None)
        elif isinstance(entry, UpdateLogged) and entry.request_id:
            if self._action_id not in (None, entry.request_id):
                self._at_start = True  # Ours never began: this is the turn before it.
                return False
            update = entry.update
            match update:
                case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                    self._length += len(text)
                case {"sessionUpdate": "tool_call" | "tool_call_update" as kind}:
                    self._used_tools = True
                    self._blocked = self._blocked or notice_in(update)
                    update = {"sessionUpdate": kind, "toolCallId": update.get("toolCallId")}
            self._updates.append(update)
        enough = self._length > self._characters or self._scanned >= _SCANNED_BYTES
        return not (self._at_start or enough)

    def reply(self) -> LastReply:
        folded = Reply()
        for update in reversed(self._updates):
            if update is None:
                folded.interject()
            else:
                folded.add(update)
        text = end_of(folded.text().strip(), self._characters)
        return LastReply(text, self._used_tools or not self._at_start, self._blocked)
