"""An export as Markdown. Whatever a person or an agent wrote is inside code, so it stays text."""

import re
from collections.abc import Iterator

import msgspec

from turnkeeper_protocol import log
from turnkeeper_protocol.access import BUILT_IN_HARNESS
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.escaping import escaped, escaped_json, literal
from turnkeeper_protocol.export.items import ExportedPrompt, ExportedReply, Item
from turnkeeper_protocol.questions import Elicitation, Elicited, Question, Selected, question_title
from turnkeeper_protocol.sessions import SessionDetail
from turnkeeper_protocol.wire import JsonObject
from turnkeeper_protocol.wording import counted

_BACKTICKS = re.compile(r"`+")
# Some renderers stop counting a delimiter's length, so there a longer one could still be closed.
_TOO_MANY_BACKTICKS = re.compile(r"`{64,}")


def heading(session: SessionDetail) -> str:
    facts = {
        "Session": session.agent_session_id,
        "Owner": session.owner,
        "Agent": session.agent_preset,
        "Workspace": session.workspace,
        "Task": session.task_key,
        "Created": session.created_at,
    }
    listed = "".join(f"- {label}: {_code(fact)}\n" for label, fact in facts.items() if fact)
    return f"# {_code(session.title) if session.title else 'A session'}\n\n{listed}"


class Page:
    """Turns items into blocks. It keeps the open questions, to word their answers."""

    def __init__(self) -> None:
        self._open: dict[str, Question] = {}
        self._is_agents_turn = False

    def blocks(self, item: Item) -> Iterator[str]:
        if isinstance(item, ExportedReply | log.QuestionLogged) and not self._is_agents_turn:
            self._is_agents_turn = True
            yield f"### The agent{'' if item.request_id else ', between turns'}"
        match item:
            case ExportedPrompt():
                self._is_agents_turn = False
                yield from _prompt(item)
            case ExportedReply():
                for part in item.parts:
                    yield from _part(part)
            case log.QuestionLogged(question=question):
                self._open[question.request_id] = question
                yield from _question(question)
            case log.AnswerLogged():
                yield from _answer(item, self._open.pop(item.question_id, None))
            case log.FinishLogged():
                self._is_agents_turn = False
                yield from _ending(item)
            case log.ChangesLogged():
                yield f"The changes of the turn {_code(item.request_id)} came late."
                yield from _changes(item.changes)
            case log.ActionLogged():
                yield f"**{_who(item, 'Someone')} {_deed(item)}.**"
            case log.UpdateLogged(update=update):
                yield f"**An update wasn't stored:** {_code(update.get('why'))}"


def _prompt(prompt: ExportedPrompt) -> Iterator[str]:
    what = "### Injected prompt" if prompt.injected_into else f"## {prompt.type.capitalize()}"
    who = "the task" if prompt.bot == BUILT_IN_HARNESS else _who(prompt, "a bot")
    yield f"{what} from {who}, {prompt.created_at}"
    facts = [
        f"Its id is {_code(prompt.request_id)}.",
        prompt.continues and "It takes up a turn that a usage limit cut off.",
        None if prompt.cost_usd is None else f"The turn cost ${prompt.cost_usd:.4f}.",
        prompt.undone_by and "The turn has been undone.",
    ]
    yield " ".join(filter(None, facts))
    if prompt.text:
        yield _fenced(prompt.text)
    for attachment in prompt.attachments:
        yield f"Attached: {_code(attachment.name)}, at {_code(attachment.uri)}"


def _part(part: log.Part) -> Iterator[str]:
    match part:
        case log.TextPart():
            yield _fenced(part.text)
        case log.ThoughtPart():
            yield from ("**Thought**", _fenced(part.text))
        case log.ToolCallPart():
            yield from _tool_call("Tool call", part.tool_call)
        case log.PlanPart():
            yield from ("**Plan**", _fenced_json(part.plan.get("entries", part.plan)))
        case log.ContentPart():
            yield from ("**Content**", _fenced_json(part.content))


def _tool_call(label: str, call: JsonObject) -> Iterator[str]:
    """Its texts as they read, and whatever else it has as JSON."""
    rest = dict(call)
    call_id = rest.pop("toolCallId", None)
    facts = (rest.pop("title", call_id), rest.pop("kind", None), rest.pop("status", None))
    yield f"**{label}:** " + ", ".join(_code(each) for each in facts if each)
    texts: list[str] = []
    for content in rest.pop("content") if isinstance(rest.get("content"), list) else ():
        match content:
            case {"type": "content", "content": {"type": "text", "text": str(text)}}:
                texts.append(text)
            case _:
                rest.setdefault("content", []).append(content)
    if rest:
        yield _fenced_json(rest)
    yield from map(_fenced, texts)


def _question(question: Question) -> Iterator[str]:
    if isinstance(question, Elicitation):
        yield "**Question**" + (f" at {_code(question.url)}" if question.url else "")
        yield _fenced(question.message)
        if question.requested_schema:
            yield _fenced_json(question.requested_schema)
        return
    yield from _tool_call("Request for permission", question.tool_call)
    if question.command:
        yield _fenced(question.command)
    if question.caution:
        yield f"Caution: {_code(question.caution)}"


def _answer(entry: log.AnswerLogged, question: Question | None) -> Iterator[str]:
    match answer := entry.answer:
        case Selected(option_id=chosen):
            options = getattr(question, "options", ())
            words = _code(next((each.name for each in options if each.option_id == chosen), chosen))
        case Elicited():
            words = answer.action
        case _:
            words = "cancelled"
    to = f" to {_code(question_title(question))}" if question else ""
    rule = f", with the rule {_code(entry.rule)}" if entry.rule else ""
    yield f"**Answer**{to} from {_who(entry, 'the server')}{rule}: {words}"
    if isinstance(answer, Elicited) and answer.content:
        yield _fenced_json(answer.content)


def _ending(ending: log.FinishLogged) -> Iterator[str]:
    if ending.continued_by:
        yield "**A usage limit cut the turn off.**"
    elif ending.state != "completed":
        yield f"**The turn ended as {ending.state}.**"
    elif ending.stop_reason not in (None, "end_turn"):
        yield f"**The turn stopped for** {_code(ending.stop_reason)}"
    if ending.error:
        yield _fenced(ending.error)
    if ending.changes:
        yield from _changes(ending.changes)


def _changes(changes: Changes) -> Iterator[str]:
    if changes.is_empty:
        return
    files = counted(changes.total_files, "file")
    yield f"**Changes:** {files}, +{changes.additions} -{changes.deletions}"
    lines = []
    for file in changes.files:
        origin = f" from {_code(file.from_)}" if file.from_ else ""
        size = "" if file.additions is None else f", +{file.additions} -{file.deletions or 0}"
        lines.append(f"{_code(file.path)}: {file.status}{origin}{size}")
    if (unlisted := changes.total_files - len(changes.files)) > 0:
        lines.append(f"and {unlisted} more")
    lines += [f"{_code(each.path)}: skipped, {_code(each.reason)}" for each in changes.skipped]
    if changes.error:
        lines.append(f"No checkpoint, so files may have changed unseen: {_code(changes.error)}")
    if changes.overlapped:
        lines.append("Another session worked in the folder meanwhile. Its edits are here too.")
    yield "\n".join(f"- {line}" for line in lines)


def _deed(action: log.ActionLogged) -> str:
    if undoing := action.undoes:
        return f"{'redid' if undoing.redo else 'undid'} the turn {_code(undoing.turn_id)}"
    if action.type == "setModel":
        return f"chose the model {_code(action.model)}"
    return f"set {_code(action.config_id)} to {_code(action.value)}"


def _who(entry: log.LogHeader, otherwise: str) -> str:
    name = entry.actor_user_id or entry.bot
    return _code(name) if name else otherwise


def _code(value: object) -> str:
    text, delimiter = _with_delimiter(literal(str(value)) or " ", 1)
    padding = " " * ("`" in text)
    return f"{delimiter}{padding}{text}{padding}{delimiter}"


def _fenced(text: str, language: str = "text") -> str:
    text, fence = _with_delimiter(escaped(text).removesuffix("\n"), 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fenced_json(value: object) -> str:
    return _fenced(msgspec.json.format(escaped_json(value)), "json")


def _with_delimiter(text: str, least: int) -> tuple[str, str]:
    """The text, and a run of backticks that is longer than any in it."""
    text = _TOO_MANY_BACKTICKS.sub(lambda run: r"\x60" * len(run[0]), text)
    longest = max(map(len, _BACKTICKS.findall(text)), default=0)
    return text, "`" * max(least, longest + 1)
