"""`turnkeeper send` queues a prompt, and can wait for the reply."""

import asyncio
import mimetypes
import os
import select
import sys
from typing import BinaryIO
from uuid import uuid4

import anyio
import click
import msgspec

from turnkeeper_cli import terminal
from turnkeeper_cli.connection import lookup, own_sessions
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.failures import Exit, Failure
from turnkeeper_cli.inputs import options
from turnkeeper_cli.inputs.questions import QuestionPrompter, stdin_is_a_pipe
from turnkeeper_cli.output.change_wording import summary_of
from turnkeeper_cli.output.transcript import PlainPage, Transcript
from turnkeeper_cli.output.wording import note_if_unasked, wait_in_full
from turnkeeper_client import Client, Session
from turnkeeper_client.errors import ungrouped
from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import Accepted, ActionInfo
from turnkeeper_protocol.fold import Reply
from turnkeeper_protocol.limits import LIMITS, MIB
from turnkeeper_protocol.log import FinishLogged, InjectionLogged, QuestionLogged, UpdateLogged
from turnkeeper_protocol.questions import Permissions
from turnkeeper_protocol.queue import FAILURE_REASONS, Snapshot
from turnkeeper_protocol.sessions import SessionCreate, SessionInfo, SessionUpdate


def _read_prompt(_: click.Context, __: click.Parameter, words: tuple[str, ...]) -> str:
    text = options.text_from(words)
    if not text.strip():
        raise click.UsageError("The prompt is blank. Give it as an argument, or on stdin.")
    unread = words and words[-1] != "-" and stdin_is_a_pipe()
    if unread and select.select([sys.stdin], [], [], 0)[0]:
        terminal.note("stdin was not read. To add it to the prompt, end the command with `-`.")
    return text


def _read_files(
    _: click.Context, __: click.Parameter, files: tuple[BinaryIO, ...]
) -> list[tuple[str, bytes]]:
    """All before anything is sent, so that a bad one leaves nothing behind."""
    if len(files) > LIMITS.attachments:
        raise click.BadParameter(f"a prompt takes up to {LIMITS.attachments} files")
    contents = []
    for file in files:
        name = click.format_filename(os.fsdecode(file.name), shorten=True)
        if len(data := file.read(LIMITS.file_bytes + 1)) > LIMITS.file_bytes:
            raise click.BadParameter(f"{name} is over the limit of {LIMITS.file_bytes // MIB} MiB")
        contents.append((name, data))
    return contents


@click.command("send")
@click.argument("prompt", nargs=-1, callback=_read_prompt)
@click.option("-w", "--wait", is_flag=True, help="Stream the reply, and exit as the turn ends.")
@click.option(
    "--attach",
    "files",
    multiple=True,
    type=click.File("rb"),
    callback=_read_files,
    help="Upload a file for the agent. Repeat it for more.",
)
@click.option("--new", is_flag=True, help="Start another session for this folder.")
@options.worktree_option
@options.base_option
@options.session_option
@options.agent_option
@options.workspace_option
@options.harness_option
@options.permissions_option
@options.connected
async def command(
    client: Client,
    prompt: str,
    wait: bool,
    files: list[tuple[str, bytes]],
    new: bool,
    worktree: bool,
    base: str | None,
    session_id: str | None,
    agent: str | None,
    workspace: str | None,
    harness: str | None,
    permissions: Permissions | None,
    as_json: bool,
) -> None:
    """Queue a prompt for this folder's session, making it if need be.

    Without PROMPT, stdin is the prompt. A last argument of `-` adds stdin to PROMPT.

    With --worktree it goes to the session that has a worktree, and without to the one that works
    in the folder itself.

    If a turn has failed and you haven't been shown that, the prompt is held until you resume.
    """
    wanted = SessionCreate(agent, workspace, harness, permissions=permissions, reuse=not new)
    wanted.isolation, wanted.base = options.isolation_of(worktree, base), base
    describes_one = new or worktree or agent or workspace or harness
    if describes_one and session_id is not None:
        raise click.UsageError(
            "--session goes without --new, --worktree, --agent, --workspace and --harness."
        )
    if not describes_one and (named := options.named_session(session_id)):
        info = await lookup.find_session(client, named)
    else:
        info = await own_sessions.to_prompt(client, wanted)
    session = client.session(info.agent_session_id)
    if permissions not in (None, info.permissions):
        update = SessionUpdate(session.id, permissions=permissions)
        info = await client.call(methods.SESSION_UPDATE, update)
        policy = options.permissions_in_words(info.permissions)
        terminal.note(f"The session's permissions are now {policy}, for all of its prompts.")

    last_seq = (await session.get()).last_seq if wait else 0
    attachments = [await session.upload(name, data, _type_of(name)) for name, data in files]
    # Random from the first digit, so that a short prefix names it.
    accepted = await session.prompt(prompt, attachments, str(uuid4()), hold_after_failure=True)
    if info.permissions != "allow":
        note_if_unasked(info.agent_preset, info.may_act_unasked)
    attended = wait and sys.stdin.isatty()
    if not attended and info.permissions not in ("allow", "deny"):
        _warn_of_questions(info)
    if wait:
        await _wait_for_reply(session, accepted.action_id, last_seq, attended, as_json)
    else:
        await _confirm(session, info, accepted, as_json)


def _type_of(name: str) -> str | None:
    """For `log.txt.gz` the guess is text, which its bytes are not."""
    mime_type, compression = mimetypes.guess_type(name)
    return None if compression else mime_type


def _warn_of_questions(info: SessionInfo) -> None:
    beyond = (
        ""
        if info.permissions == "ask"
        else f" beyond {options.permissions_in_words(info.permissions)}"
    )
    terminal.note(
        f"If the agent needs permission{beyond}, the queue stops until someone answers in "
        "`turnkeeper watch`. For unattended work, add --permissions allow (or read,edit)."
    )


async def _confirm(session: Session, info: SessionInfo, accepted: Accepted, as_json: bool) -> None:
    snapshot = await session.snapshot()
    ids = [entry.action_id for entry in snapshot.entries]
    where = f"session {short_id(session.id)} ({info.agent_preset})"
    if accepted.action_id in ids:
        place = ids.index(accepted.action_id) + 1
        is_held = snapshot.waiting and snapshot.waiting.reason in FAILURE_REASONS
        verb = "Held" if is_held else "Queued"
        words = f"{verb} {short_id(accepted.action_id)} as number {place} in {where}."
    else:
        words = f"Sent {short_id(accepted.action_id)} to {where}."
    terminal.report(as_json, _with_session(session, accepted), words)
    if snapshot.running and snapshot.running.questions:
        terminal.note("The running turn is waiting for `turnkeeper answer`.", "yellow")
    if snapshot.waiting:
        terminal.note(f"Queue: {wait_in_full(snapshot.waiting)}", "yellow")


async def _wait_for_reply(
    session: Session, action_id: str, last_seq: int, attended: bool, as_json: bool
) -> None:
    page, reply = PlainPage(notes_to_stderr=True), Reply()
    try:
        await _follow(session, action_id, last_seq, page, attended, reply if as_json else None)
    except asyncio.CancelledError:
        page.line("The prompt goes on without you. `turnkeeper queue` shows and stops it.")
        raise
    page.end_line()
    ending = await session.wait(action_id)
    if as_json:
        terminal.say_json(_with_session(session, ending) | {"reply": reply.text()})
    for line in summary_of(ending.changes):
        terminal.note(*line)
    if ending.state != "completed":
        await session.mark_seen(action_id)
        why = ending.error or (ending.state == "failed" and ending.stop_reason)
        message = f"the prompt ended as {ending.state}{f': {why}' if why else ''}"
        advice = f"Send it again with `turnkeeper queue retry {short_id(action_id)}`."
        raise Failure(message, "" if ending.state == "removed" else advice, Exit.TURN_ENDED_BADLY)


async def _follow(
    session: Session,
    action_id: str,
    last_seq: int,
    page: PlainPage,
    attended: bool,
    reply: Reply | None,
) -> None:
    """Until the action ends. Its updates go into `reply` if there is one, and else on the page."""
    transcript, said, own = Transcript(page), "", {action_id}
    with ungrouped():
        async with session.subscribe(last_seq) as events, anyio.create_task_group() as tasks:
            prompter = QuestionPrompter(session, page, tasks, listens=attended)
            async for event in events:
                if isinstance(event, Snapshot):
                    if (delay := _delay_of(action_id, event)) and delay != said:
                        page.line(said := delay, "yellow" if event.waiting else "dim")
                    prompter.follow(event.running.questions if event.running else ())
                elif event.request_id not in own:
                    continue
                elif isinstance(event, InjectionLogged):
                    own.add(event.into)
                elif isinstance(event, FinishLogged):
                    break
                elif reply is None:
                    transcript.show_entry(event)
                elif isinstance(event, UpdateLogged):
                    reply.add(event.update)
                elif isinstance(event, QuestionLogged):
                    reply.interject()
            tasks.cancel_scope.cancel()


def _delay_of(action_id: str, snapshot: Snapshot) -> str | None:
    ids = [entry.action_id for entry in snapshot.entries]
    waiting = snapshot.waiting
    if waiting and (action_id in ids or waiting.reason == "harnessOffline"):
        return f"Queue: {wait_in_full(waiting)}"
    return (
        f"Waiting as number {ids.index(action_id) + 1} in the queue." if action_id in ids else None
    )


def _with_session(session: Session, result: Accepted | ActionInfo) -> dict[str, object]:
    return {"agentSessionId": session.id, **msgspec.to_builtins(result)}
