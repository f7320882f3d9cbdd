"""`send --wait`: streams the reply, through any usage limits, and says how the prompt ended."""

import asyncio

import anyio
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs.questions import QuestionPrompter
from turnkeeper_cli.output.change_wording import summary_of
from turnkeeper_cli.output.transcript import PlainPage, Transcript
from turnkeeper_cli.output.wording import (
    CONTINUATION_REMOVED,
    CUT_OFF,
    silence_in_words,
    wait_in_full,
)
from turnkeeper_client import Session
from turnkeeper_client.errors import ungrouped
from turnkeeper_protocol.actions import Accepted, ActionInfo
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.log import FinishLogged, InjectionLogged, QuestionLogged, UpdateLogged
from turnkeeper_protocol.queue import Snapshot


async def wait_for_reply(
    session: Session, action_id: str, last_seq: int, attended: bool, as_json: bool
) -> None:
    """It exits with 5 unless the last turn completes."""
    page = PlainPage(notes_to_stderr=True)
    try:
        reply = await _follow(session, action_id, last_seq, page, attended, streams=not as_json)
    except asyncio.CancelledError:
        page.line("The prompt goes on without you. `turnkeeper queue` shows and stops it.")
        raise
    page.end_line()
    *cut_off, ending = await session.follow(action_id)
    if as_json:
        earlier = {"cutOff": cut_off} if cut_off else {}
        terminal.say_json(with_session(session, ending) | {"reply": reply.text()} | earlier)
    for turn in (*cut_off, ending):
        for text, color in summary_of(turn.changes):
            terminal.note(text + " (before a usage limit)" * (turn is not ending), color)
    if ending.state != "completed":
        await session.mark_seen(ending.action_id)
        raise _failure_of(ending)


def with_session(session: Session, result: Accepted | ActionInfo) -> dict[str, object]:
    return {"agentSessionId": session.id, **msgspec.to_builtins(result)}


def _failure_of(ending: ActionInfo) -> Failure:
    if ending.state == "removed" and ending.continues:
        return Failure(CONTINUATION_REMOVED, "", Exit.TURN_ENDED_BADLY)
    why = ending.error or (ending.state == "failed" and ending.stop_reason)
    message = f"the prompt ended as {ending.state}{f': {why}' if why else ''}"
    advice = f"Send it again with `turnkeeper queue retry {short_id(ending.action_id)}`."
    return Failure(message, "" if ending.state == "removed" else advice, Exit.TURN_ENDED_BADLY)


async def _follow(
    session: Session,
    action_id: str,
    last_seq: int,
    page: PlainPage,
    attended: bool,
    *,
    streams: bool,
) -> Reply:
    """Until the real ending. Updates go on the page if it `streams`, and else into the result."""
    transcript, reply, own = Transcript(page), Reply(), {action_id}
    snapshot, said = Snapshot(session.id, 0, []), None
    with ungrouped():
        async with session.subscribe(last_seq) as events, anyio.create_task_group() as tasks:
            prompter = QuestionPrompter(session, page, tasks, listens=attended)
            async for event in events:
                if isinstance(event, Snapshot):
                    snapshot = event
                    prompter.follow(event.running.questions if event.running else ())
                elif event.request_id not in own:
                    continue
                elif isinstance(event, InjectionLogged):
                    own.add(event.into)
                elif isinstance(event, FinishLogged):
                    if not event.continued_by:
                        break
                    page.line(f"The turn was {CUT_OFF}.", "yellow")
                    transcript, reply, own = Transcript(page), Reply(), {event.continued_by}
                    said = None
                elif streams:
                    transcript.show_entry(event)
                elif isinstance(event, UpdateLogged):
                    reply.add(event.update)
                elif isinstance(event, QuestionLogged):
                    reply.interject()
                # A snapshot may show a continuation before the log has named it.
                is_news = isinstance(event, Snapshot | FinishLogged)
                if is_news and (delay := _delay_of(own, snapshot)) and delay != said:
                    page.line(said := delay, "yellow" if snapshot.waiting else "dim")
            tasks.cancel_scope.cancel()
    return reply


def _delay_of(own: set[str], snapshot: Snapshot) -> str | None:
    places = (n for n, entry in enumerate(snapshot.entries, start=1) if entry.action_id in own)
    place, waiting, running = next(places, None), snapshot.waiting, snapshot.running
    if waiting and (place or waiting.reason == "harnessOffline"):
        return f"Queue: {wait_in_full(waiting)}"
    if running and running.silent_since:
        return silence_in_words(running.silent_since)
    return f"Waiting as number {place} in the queue." if place else None
