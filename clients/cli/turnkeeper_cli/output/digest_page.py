"""The digest as a page, whose first screen tells the night at a glance."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.output.change_wording import summary_of
from turnkeeper_cli.output.task_wording import RESULT_COLORS, run_in_brief
from turnkeeper_cli.output.wording import CUT_OFF, Line, cost_in_words, local_time, waits_in_words
from turnkeeper_cli.terminal import one_line
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.digest import Attention, Digest, PromptDigest
from turnkeeper_protocol.wording import counted

_SCREEN_ROWS, _SCREEN_COLUMNS = 24, 80
_WAITS_SHOWN = 3
_REPLY_LINES = 4
# By an item's result if it is a run's, and otherwise by its kind.
_WHAT_TO_DO = {
    "question": "turnkeeper answer --session {session}",
    "queue": "turnkeeper queue --session {session}",
    "failed turn": "turnkeeper queue retry --session {session}",
    "review": "turnkeeper task diff {key}, then `task accept`, `reply` or `discard`",
    "done": "turnkeeper task show {key}, then `task land`, `reply` or `discard`",
    **dict.fromkeys(
        ("failed", "interrupted", "stopped"),
        "turnkeeper task show {key}, then `task rerun` or `reply`",
    ),
    "task": "turnkeeper task show {key}",
    "notify": "turnkeeper notify list",
    "webhook": "turnkeeper webhook deliveries",
}


def page_of(digest: Digest) -> Iterator[Line]:
    top: list[Line] = [(_headline(digest), None), (_period(digest), "dim")]
    if cap := digest.daily_cap:
        top += [
            (f"The daily cap of ${cap.max_cost_usd_per_day:g} is reached.", "yellow"),
            (
                f"No run or round starts until {local_time(cap.until)}, unless it is raised:",
                "yellow",
            ),
            ("      turnkeeper config maxCostUsdPerDay=AMOUNT", "dim"),
        ]
    waits = _section("Waiting for a usage limit", "cyan", _waits(digest.waiting))
    needs = _section("Needs you", "yellow", _in_full(digest.attention))
    room = _SCREEN_ROWS - _rows([*top, *waits])
    if _rows(needs) <= room:
        yield from (*top, *needs, *waits)
    else:
        yield from (*top, *_needs_in_brief(digest.attention, room), *waits)
        yield from _section("All that needs you", "yellow", _in_full(digest.attention))
    yield from _section("Tasks", "cyan", _runs(digest))
    yield from _section("Prompts", "cyan", _prompts(digest.prompts))


def _headline(digest: Digest) -> str:
    totals, sentences = digest.totals, []
    if totals.runs:
        sentences.append(f"{counted(totals.runs, 'run')}: {_results(digest)}.")
    if totals.prompts:
        sentences.append(
            f"{totals.prompts_completed} of {counted(totals.prompts, 'prompt')} completed."
        )
    if totals.waits:
        sentences.append(f"{waits_in_words(totals.waits)}.")
    return " ".join(sentences) or "Nothing has ended."


def _results(digest: Digest) -> str:
    """Each run counts once, so `done` is for those that haven't landed."""
    totals = digest.totals
    others = [run for run in digest.runs if run.result not in ("done", "review")]
    left = [run for run in others if not (run.landing and run.landing.state == "landed")]
    done = totals.runs_done + len(others) - len(left) - totals.runs_landed
    bad = totals.runs - totals.runs_landed - done - totals.runs_in_review
    counts = {
        "landed": totals.runs_landed,
        "done": done,
        "in review": totals.runs_in_review,
        " or ".join(sorted({str(run.result) for run in left})) or "not done": bad,
    }
    return ", ".join(f"{count} {result}" for result, count in counts.items() if count > 0)


def _period(digest: Digest) -> str:
    usd, at_least = digest.totals.cost_usd, "at least " * bool(digest.totals.unknown_costs)
    cost = "" if usd is None else f", for {at_least}{cost_in_words(usd)}"
    return f"Since {local_time(digest.since)}{cost}."


def _needs_in_brief(items: Sequence[Attention], room: int) -> list[Line]:
    """As many as fit in that many rows, and then the names of the others."""
    lines: list[Line] = [("", None), ("Needs you", "yellow")]
    for place, item in enumerate(items):
        brief = [(_fitted(f"  {_subject(item)}: {one_line(item.text, 300)}"), None), *_advice(item)]
        if _rows([*lines, *brief]) >= room:
            return [*lines, _more(items[place:], ", listed below")]
        lines += brief
    return lines


def _in_full(items: Iterable[Attention]) -> Iterator[Line]:
    for item in items:
        when = f" ({local_time(item.at)})" if item.at else ""
        yield f"  {_subject(item)}{when}: {one_line(item.text, 300)}", None
        yield from _advice(item)
        if item.id:
            yield f"      turnkeeper digest --dismiss {shlex.quote(item.id)}", "dim"


def _advice(item: Attention) -> Iterator[Line]:
    # A session's item has an id only if nothing waits there, and then its queue shows nothing.
    kind = "failed turn" if item.kind == "queue" and item.id else item.kind
    if advice := _WHAT_TO_DO.get(item.result or kind):
        session, key = short_id(item.agent_session_id or ""), shlex.quote(item.key or "")
        yield f"      {advice.format(session=session, key=key)}", "dim"


def _waits(items: Iterable[Attention]) -> Iterator[Line]:
    by_end: defaultdict[str, list[Attention]] = defaultdict(list)
    for item in sorted(items, key=lambda each: each.at or ""):
        by_end[f"until {local_time(item.at)}" if item.at else "for now"].append(item)
    groups = [*by_end.items()]
    for end, waiting in groups[:_WAITS_SHOWN]:
        count = f"{len(waiting)} " * (len(waiting) > 1)
        yield _fitted(f"  {count}{end}: {', '.join(map(_subject, waiting))}"), None
    if later := [item for _, waiting in groups[_WAITS_SHOWN:] for item in waiting]:
        yield _more(later, ", until later")


def _runs(digest: Digest) -> Iterator[Line]:
    for run in digest.runs:
        yield f"  {run.key}: {run_in_brief(run)}", RESULT_COLORS.get(run.result or "")
        yield from _details(run.last_reply, run.changes)


def _prompts(prompts: Iterable[PromptDigest]) -> Iterator[Line]:
    for prompt in prompts:
        start = f"  {one_line(prompt.prompt, 50)}"
        facts = f"session {short_id(prompt.agent_session_id)}, {cost_in_words(prompt.cost_usd)}"
        if not prompt.continued_by:
            why = f": {one_line(prompt.error, 300)}" if prompt.error else ""
            yield f"{start}: {prompt.state} ({facts}){why}", RESULT_COLORS.get(prompt.state)
            yield from _details(prompt.last_reply, prompt.changes)
        elif prompt.changes and not prompt.changes.is_empty:
            # The other tries are only counted, since one limit can take dozens.
            yield f"{start}: {CUT_OFF} ({facts})", None
            yield from _details("", prompt.changes)


def _details(reply: str, changes: Changes | None) -> Iterator[Line]:
    said = [(one_line(line, 160), "dim") for line in reply.splitlines() if line.strip()]
    for text, color in (*said[-_REPLY_LINES:], *summary_of(changes)):
        yield f"      {text}", color


def _subject(item: Attention) -> str:
    session = short_id(item.agent_session_id or "")
    return item.key or (f"session {session}" if session else item.kind)


def _more(items: Sequence[Attention], remark: str) -> Line:
    return _fitted(f"  and {len(items)} more{remark}: {', '.join(map(_subject, items))}"), None


def _section(title: str, color: str, lines: Iterable[Line]) -> list[Line]:
    return [("", None), (title, color), *body] if (body := [*lines]) else []


def _fitted(text: str) -> str:
    fits = cell_len(text) <= _SCREEN_COLUMNS
    return text if fits else f"{set_cell_size(text, _SCREEN_COLUMNS - 1)}…"


def _rows(lines: Iterable[Line]) -> int:
    return sum(1 + max(cell_len(text) - 1, 0) // _SCREEN_COLUMNS for text, _ in lines)
