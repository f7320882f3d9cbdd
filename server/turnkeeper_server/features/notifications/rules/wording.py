"""Words for chat services, in which an agent's text mentions nobody and formats nothing."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from turnkeeper_protocol.console import digest_link, session_link, task_link
from turnkeeper_protocol.digest import Attention, CapReached, Totals
from turnkeeper_protocol.wording import counted, start_of
from turnkeeper_server.features.notifications.model.targets import Item, Wait
from turnkeeper_server.features.sessions.model import Failure

_MARKDOWN = re.compile(r"[\\*_~`|<>\[\]]")
_CAUSE_LENGTH = 300
_LINE_LENGTH = 200
_LINK_LENGTH = 350
# Pushover takes the fewest characters, 1,024.
_MESSAGE_LENGTH = 1000
_EVENTS_BY_URGENCY = ("question", "attention", "finished")


class Line(NamedTuple):
    """`link` is a page of the console, without the server's address."""

    text: str
    link: str = ""


class Message(NamedTuple):
    """The lines that don't fit are counted, together with `more`."""

    lines: Sequence[Line]
    more: int = 0

    def written(self, public_url: str | None, *, as_markdown: bool) -> str:
        def write(line: Line) -> str:
            text = one_quiet_line(line.text, _LINE_LENGTH)
            text = without_markdown(text) if as_markdown else text
            if not (public_url and line.link):
                return text
            url = public_url + (line.link if len(line.link) <= _LINK_LENGTH else digest_link(""))
            return f"{text} <{url}>" if as_markdown else f"{text} {url}"

        def rest(number: int) -> str:
            return write(Line(f"And {number} more.", digest_link("")))

        total = len(self.lines) + self.more
        shown: list[str] = []
        for line in map(write, self.lines):
            if shown and len("\n".join([*shown, line, rest(total)])) > _MESSAGE_LENGTH:
                break
            shown.append(line)
        return "\n".join([*shown, rest(total - len(shown))] if len(shown) < total else shown)


def one_quiet_line(text: str, length: int) -> str:
    """With a space of no width after each `@`, so that no chat service finds a mention in it."""
    printable = "".join(c if c.isprintable() else " " for c in start_of(text, length))
    return " ".join(printable.split()).replace("@", "@\u200b")


def without_markdown(line: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", line)


def with_cause(text: str, error: str | None) -> str:
    return f"{text}: {start_of(error, _CAUSE_LENGTH)}" if error else text


def failure_in_words(failure: Failure) -> str:
    text = "a turn was cut off" if failure.halt.reason == "interrupted" else "a turn failed"
    return with_cause(text, failure.halt.error)


def wait_in_words(wait: Wait, waiting: Sequence[Line], zone: str) -> Line:
    """`waiting` has the name and the page of each session and task that waits."""
    first, *others = waiting
    who = f"{first.text} and {len(others)} more wait" if others else f"{first.text} waits"
    if wait.agent is None:
        why = f"the harness {wait.harness}, which is offline"
    else:
        end = datetime.fromtimestamp(wait.until // 1000, ZoneInfo(zone))
        why = f"the usage limit of {wait.agent} to reset"
        why += f", at {end:%H:%M on %A}" if wait.is_known else ""
    return Line(f"{who} for {why}", digest_link("") if others else first.link)


def message_of(items: Sequence[Item], more: int) -> Message:
    ordered = sorted(items, key=lambda each: _EVENTS_BY_URGENCY.index(each.event))
    lines = [Line(each.text, each.link) for each in ordered]
    if len(lines) + more > 1:
        finished = sum(each.event == "finished" for each in items)
        counts = (
            _need_you(len(items) - finished) if finished < len(items) else "",
            f"{finished} finished" if finished else "",
        )
        lines.insert(0, Line(f"{', and '.join(filter(None, counts))}."))
    return Message(lines, more)


def digest_message(totals: Totals, needs: Sequence[Attention], cap: CapReached | None) -> Message:
    facts = (
        (totals.runs, f"{totals.runs_done} of {counted(totals.runs, 'run')} done"),
        (totals.runs_landed, f"{totals.runs_landed} landed"),
        (totals.runs_in_review, f"{totals.runs_in_review} in review"),
        (
            totals.prompts,
            f"{totals.prompts_completed} of {counted(totals.prompts, 'prompt')} completed",
        ),
        (totals.waits, f"{counted(totals.waits, 'wait')} for a usage limit"),
        (
            totals.cost_usd,
            f"{'at least ' if totals.unknown_costs else ''}${totals.cost_usd or 0:.2f}",
        ),
    )
    summary = ", ".join(text for number, text in facts if number) or "nothing ended"
    heading = f"In the last 24 hours: {summary}. {_need_you(len(needs))}."
    if cap:
        heading += f" The daily cap of ${cap.max_cost_usd_per_day:g} holds tasks back today."
    return Message([Line(heading, digest_link("")), *map(_line_of, needs)])


def _need_you(number: int) -> str:
    if number == 0:
        return "Nothing needs you"
    return f"{counted(number, 'thing')} {'needs' if number == 1 else 'need'} you"


def _line_of(need: Attention) -> Line:
    session = need.agent_session_id
    if need.key:
        is_in_session = session and need.kind in ("question", "queue")
        link = session_link("", session) if session and is_in_session else task_link("", need.key)
        return Line(f"Task {need.key}: {need.text}", link)
    if session:
        return Line(f"Session {session[:8]}: {need.text}", session_link("", session))
    return Line(f"Also, {need.text}")
