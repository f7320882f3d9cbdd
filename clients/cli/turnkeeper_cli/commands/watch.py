"""`turnkeeper watch` follows a session's queue and transcript."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import anyio
import click

from turnkeeper_cli import terminal
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import options
from turnkeeper_cli.inputs.questions import QuestionPrompter, stdin_is_a_pipe
from turnkeeper_cli.output.transcript import Page, PlainPage, Transcript
from turnkeeper_cli.output.wording import Line, queue_lines
from turnkeeper_client import Client, Session
from turnkeeper_protocol.actions import ENDED_BADLY
from turnkeeper_protocol.log import FinishLogged, Message
from turnkeeper_protocol.queue import Snapshot

_MESSAGES_OF_HISTORY = 6


@click.command("watch")
@partial(options.in_session, stays=True)
async def command(client: Client, session: Session, as_json: bool) -> None:
    """Follow a session's queue and transcript, and answer its questions.

    With --json, each snapshot and each new log entry is printed on a line of its own.
    """
    info = await session.get()
    if as_json:
        async with session.subscribe(info.last_seq) as events:
            async for event in events:
                terminal.say_json(event)
                if isinstance(event, FinishLogged):
                    await _mark_seen(session, event)

    may_answer = info.level != "view" and client.principal.role in ("admin", "user")
    watch = partial(
        _watch, client, session, may_answer and (sys.stdin.isatty() or stdin_is_a_pipe())
    )
    if sys.stdout.isatty():
        from turnkeeper_cli.output.live_page import LivePage

        name = terminal.one_line(info.title or info.workspace or "scratch")
        with LivePage(f"{short_id(session.id)} · {info.agent_preset} · {name}") as live:
            await watch(live, live.show_queue, live.paused)
    else:
        page = PlainPage()
        await watch(page, partial(_print_queue, page), nullcontext)


async def _watch(
    client: Client,
    session: Session,
    listens: bool,
    page: Page,
    show_queue: Callable[[Iterable[Line]], None],
    pause_display: Callable[[], AbstractContextManager[object]],
) -> None:
    transcript = Transcript(page)
    history = await session.messages(_MESSAGES_OF_HISTORY)
    transcript.show_messages(history.messages)
    for message in history.messages:
        await _mark_seen(session, message)
    async with session.subscribe(history.through_seq) as events, anyio.create_task_group() as tasks:
        prompter = QuestionPrompter(
            session, page, tasks, listens=listens, pause_display=pause_display
        )
        async for event in events:
            if isinstance(event, Snapshot):
                show_queue(queue_lines(event))
                prompter.follow(event.running.questions if event.running else ())
            else:
                await transcript.show_any(client, session.id, event)
                if isinstance(event, FinishLogged):
                    await _mark_seen(session, event)


async def _mark_seen(session: Session, shown: FinishLogged | Message) -> None:
    if shown.state in ENDED_BADLY and shown.request_id and not shown.continued_by:
        await session.mark_seen(shown.request_id)


def _print_queue(page: Page, lines: Iterable[Line]) -> None:
    for text, color in lines:
        page.line(f"| {text}", color)
