"""The log as a person reads it."""

from typing import Protocol

from turnkeeper_cli import terminal
from turnkeeper_cli.output.change_wording import summary_of, undo_in_words
from turnkeeper_cli.output.wording import CONTINUATION_REMOVED, CUT_OFF
from turnkeeper_cli.terminal import one_line
from turnkeeper_client import Client
from turnkeeper_protocol import log
from turnkeeper_protocol.access import BUILT_IN_HARNESS
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.log import LogEntry, Message, TextPart, ToolCallPart
from turnkeeper_protocol.sandbox_notices import notice_in
from turnkeeper_protocol.wire import JsonObject


class Page(Protocol):
    """Where a transcript goes."""

    def write(self, text: str) -> None:
        """The agent's words, in pieces."""

    def line(self, text: str, color: str | None = "dim") -> None:
        """Anything else, on a line of its own."""


class PlainPage:
    """A page that only appends lines.

    With `notes_to_stderr`, stdout gets the agent's words and nothing else.
    """

    def __init__(self, *, notes_to_stderr: bool = False) -> None:
        self._print_note = terminal.note if notes_to_stderr else terminal.say
        self._mid_line = False
        # The agent's own newline, if it comes next, has been written already.
        self._has_ended_line = False

    def write(self, text: str) -> None:
        if self._has_ended_line:
            text, self._has_ended_line = text.removeprefix("\n"), not text
        if text:
            terminal.say(text, newline=False)
            self._mid_line = not text.endswith("\n")

    def line(self, text: str, color: str | None = "dim") -> None:
        self.end_line()
        self._print_note(text, color)

    def end_line(self) -> None:
        if self._mid_line:
            self.write("\n")
            self._has_ended_line = True


class Transcript:
    """Writes messages and log entries to a page."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._tool_titles: dict[str, str] = {}
        self._reply = Reply()

    def show_message(self, message: Message) -> None:
        if message.role == "user":
            text = message.text or f"[{message.kind}]"
            self.show_prompt(message.actor_user_id, text, message.continues)
        for part in message.parts:
            if isinstance(part, TextPart):
                self._reply.interject()
                chunk = {"type": "text", "text": part.text}
                self._show_update(
                    {
                        "sessionUpdate": "agent_message_chunk",
                        "content": chunk,
                        "messageId": part.message_id,
                    }
                )
            elif isinstance(part, ToolCallPart):
                self._show_update(part.tool_call | {"sessionUpdate": "tool_call"})
        if message.truncated:
            self._page.line("  (the rest is in `turnkeeper session log`)")

    def show_messages(self, messages: list[Message]) -> None:
        for message, following in zip(messages, [*messages[1:], None], strict=False):
            self.show_message(message)
            if following is None or _turn_of(following) != _turn_of(message):
                self.show_ending(message)
                if message.undone_by:
                    self._page.line("[undone]", "yellow")

    def show_prompt(self, author: str | None, text: str, continues: str | None) -> None:
        self._tool_titles.clear()
        self._reply = Reply()
        who = one_line(author or "a bot") + " (continued)" * bool(continues)
        self._page.line(f"\n{who}> {text}", "cyan")

    def show_ending(self, turn: Message | log.FinishLogged) -> None:
        why = f": {turn.error}" if turn.error else ""
        if turn.continued_by:
            self._page.line(f"[{CUT_OFF}{why}]", "yellow")
        elif turn.state in ("failed", "cancelled", "interrupted"):
            self._page.line(f"[{turn.state}{why}]", "red")
        self.show_changes(turn.changes)

    def show_changes(self, changes: Changes | None) -> None:
        for line in summary_of(changes):
            self._page.line(*line)

    async def show_any(self, client: Client, session_id: str, entry: LogEntry) -> None:
        """Like `show_entry`, with each turn's prompt and ending too."""
        match entry:
            case (
                log.StartLogged(request_id=str(action_id))
                | log.InjectionLogged(request_id=str(action_id))
            ):
                action = await client.session(session_id).action(action_id)
                author = "task" if entry.bot == BUILT_IN_HARNESS else action.actor_user_id
                self.show_prompt(author, action.prompt or f"[{action.kind}]", action.continues)
            case log.FinishLogged(state="removed", request_id=str(action_id)):
                if (await client.session(session_id).action(action_id)).continues:
                    self._page.line(f"[{CONTINUATION_REMOVED}]", "yellow")
            case log.FinishLogged():
                self.show_ending(entry)
            case log.ChangesLogged():
                self.show_changes(entry.changes)
            case log.ActionLogged(undoes=undoing) if undoing:
                turn = await client.session(session_id).action(undoing.turn_id)
                self._page.line(f"\n{undo_in_words(entry, turn)}", "yellow")
            case _:
                self.show_entry(entry)

    def show_entry(self, entry: LogEntry) -> None:
        match entry:
            case log.UpdateLogged(update=update):
                self._show_update(update)
            case log.QuestionLogged() | log.InjectionLogged():
                self._reply.interject()
            case log.AnswerLogged(actor_user_id=str(person), rule=rule):
                added = f", who added the rule {one_line(rule, 300)}" if rule else ""
                self._page.line(f"  answered by {one_line(person)}{added}")
            case log.AnswerLogged(rule=str(rule)):
                self._page.line(f"  answered by the rule {one_line(rule, 300)}", "dim")

    def _show_update(self, update: JsonObject) -> None:
        self._page.write(self._reply.add(update))
        if update.get("sessionUpdate") in ("tool_call", "tool_call_update"):
            self._show_tool_call(update)

    def _show_tool_call(self, call: JsonObject) -> None:
        call_id = str(call.get("toolCallId"))
        known = self._tool_titles.get(call_id)
        title = self._tool_titles[call_id] = one_line(str(call.get("title") or known or "a tool"))
        if notice := notice_in(call):
            self._page.line(f"  ✗ {one_line(notice, len(notice))}", "yellow")
        elif call.get("status") == "failed":
            self._page.line(f"  ✗ {title}")
        elif title != known:
            self._page.line(f"  • {title}")


def _turn_of(message: Message) -> str:
    return message.injected_into or message.request_id
