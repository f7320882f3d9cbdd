"""The queue and its questions in plain words."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.terminal import one_line
from turnkeeper_protocol.access import WorkEnded
from turnkeeper_protocol.questions import (
    Elicitation,
    Permissions,
    Question,
    question_title,
    spelled_out,
)
from turnkeeper_protocol.queue import WAIT_MEANINGS, QueueEntry, Snapshot, Waiting, WaitReason
from turnkeeper_protocol.wording import counted

Line = tuple[str, str | None]
"""Text, and its colour."""

CUT_OFF = "cut off by a usage limit, and queued again"
CONTINUATION_REMOVED = (
    "a usage limit cut the turn off, and the entry that was to take it up again was removed"
)

_RESUME = "`turnkeeper queue resume` goes on"
_RETRY = f"`turnkeeper queue retry` runs that turn again first, {_RESUME} without it"
_ADVICE: dict[WaitReason, str] = {
    "paused": _RESUME,
    "stopped": _RESUME,
    "turnFailed": _RETRY,
    "interrupted": _RETRY,
    "dispatchFailed": "it is tried again by itself",
    "usageLimit": "it goes on by itself, and `turnkeeper queue resume` tries now",
}


def local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"


def work_ended(ended: WorkEnded) -> str:
    """A sentence to append to another, or nothing if no work was ended."""
    if ended == WorkEnded():
        return ""
    stopped = f"{counted(ended.runs, 'run')} and {counted(ended.turns, 'running turn')}"
    return f" Stopped {stopped}, and removed {counted(ended.prompts, 'waiting prompt')}."


def cost_in_words(usd: float | None) -> str:
    if usd is None:
        return "cost unknown"
    return f"${usd:.4f}" if 0 < usd < 0.005 else f"${usd:.2f}"


def waits_in_words(count: int) -> str:
    return f"{counted(count, 'wait')} for a usage limit"


def limit_in_words(until: str) -> str:
    return f"waiting until {local_time(until)} for the agent's usage limit"


def cap_in_words(until: str) -> str:
    return f"waiting until {local_time(until)} because today's spending reached `maxCostUsdPerDay`"


def silence_in_words(since: str) -> str:
    return f"The agent has sent nothing since {local_time(since)}."


def wait_in_brief(waiting: Waiting) -> str:
    if waiting.reason == "usageLimit" and waiting.until:
        return limit_in_words(waiting.until)
    until = waiting.until if waiting.reason == "paused" else None
    return WAIT_MEANINGS[waiting.reason] + (f" until {local_time(until)}" if until else "")


def wait_in_full(waiting: Waiting) -> str:
    cause = f": {one_line(waiting.error, 600)}" if waiting.error else ""
    advice = _ADVICE.get(waiting.reason)
    return wait_in_brief(waiting) + cause + (f" ({advice})" if advice else "")


def unasked_warning(agent: str, why: str) -> str:
    return one_line(f"{agent} may act without asking, whatever the permissions say: {why}.", 600)


def note_if_unasked(agent: str, why: str | None) -> None:
    if why:
        terminal.note(unasked_warning(agent, why), "yellow")


def entry_text(entry: QueueEntry, width: int = 60) -> str:
    text = f"[{entry.kind}]" if entry.prompt is None else one_line(entry.prompt, width)
    files = "".join(f" [{one_line(each.name, 30)}]" for each in entry.attachments)
    marks = " (edited)" * bool(entry.version) + " (continued)" * bool(entry.continues)
    return text + files + marks


def queue_lines(snapshot: Snapshot) -> Iterator[Line]:
    running = snapshot.running
    entries = [running, *running.injected, *snapshot.entries] if running else snapshot.entries
    ids = [each.action_id for each in entries]
    short = {each: short_id(each, ids) for each in ids}
    authors = {each.action_id: one_line(each.actor_user_id or "-", 24) for each in entries}
    id_width, author_width = (max(map(len, each.values()), default=0) for each in (short, authors))

    def line(label: str, entry: QueueEntry) -> str:
        who = f"{short[entry.action_id]:{id_width}}  {authors[entry.action_id]:{author_width}}"
        return f"{label:>8}  {who}  {entry_text(entry)}"

    if running:
        yield line("stopping" if running.cancelling else "running", running), "green"
        for entry in running.injected:
            yield line("joined", entry), "green"
        for question in running.questions:
            title = one_line(question_title(question))
            yield f"    asks  {title} (`turnkeeper answer`)", "yellow"
        if running.silent_since:
            yield f"  silent  {silence_in_words(running.silent_since)}", "yellow"
    for place, entry in enumerate(snapshot.entries, start=1):
        yield line(str(place), entry), None
    if not entries:
        yield "Nothing is running or waiting.", "dim"
    if snapshot.waiting:
        text = wait_in_full(snapshot.waiting)
        yield text[0].upper() + text[1:], "yellow"


def permissions_in_words(permissions: Permissions) -> str:
    if isinstance(permissions, str):
        return permissions
    kinds, rules = spelled_out(permissions)
    parts = ["allow" if kinds == "all" else ",".join(kinds) or "ask"]
    parts += [f"runs {rules_in_words(rules.allow)}"] if rules.allow else []
    parts += [f"never {rules_in_words(rules.deny)}"] if rules.deny else []
    return "; ".join(parts)


def rules_in_words(rules: tuple[str, ...]) -> str:
    return ", ".join(f"`{rule}`" for rule in rules)


def question_lines(question: Question) -> Iterator[Line]:
    """Nothing is cut short: people must see all of what they approve."""
    if isinstance(question, Elicitation):
        yield f"The agent asks: {question.message}", "yellow"
        if question.url:
            yield f"  {question.url}", None
        return
    call = question.tool_call
    kind = f" ({call['kind']})" if call.get("kind") else ""
    yield f"The agent asks permission{kind}: {call.get('title') or 'a tool call'}", "yellow"
    if question.caution:
        yield f"  Take care: {question.caution}.", "yellow"
    if question.command and question.command != call.get("title"):
        yield f"  $ {question.command}", None
    if details := call.get("rawInput") or call.get("content") or call.get("locations"):
        yield f"  {msgspec.json.encode(details).decode()}", None
    numbered = (f"{n}) {one_line(each.name)}" for n, each in enumerate(question.options, start=1))
    yield "  " + "   ".join(numbered), None
    if rules := question.suggested_rules:
        yield f"  always) Allow it, and from now on {rules_in_words(rules)} in this session", None
