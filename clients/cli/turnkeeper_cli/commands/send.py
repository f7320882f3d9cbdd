"""`turnkeeper send` queues a prompt, and can wait for the reply."""

import mimetypes
import os
import select
import sys
from typing import BinaryIO
from uuid import uuid4

import click

from turnkeeper_cli import terminal
from turnkeeper_cli.commands.send_reply import wait_for_reply, with_session
from turnkeeper_cli.connection import lookup, own_sessions
from turnkeeper_cli.connection.lookup import short_id
from turnkeeper_cli.inputs import options
from turnkeeper_cli.inputs.permissions import PermissionChoice, night_option, permission_options
from turnkeeper_cli.inputs.questions import stdin_is_a_pipe
from turnkeeper_cli.output.wording import note_if_unasked, permissions_in_words, wait_in_full
from turnkeeper_client import Client, Session
from turnkeeper_protocol import methods
from turnkeeper_protocol.actions import Accepted
from turnkeeper_protocol.limits import LIMITS, MIB
from turnkeeper_protocol.questions import spelled_out
from turnkeeper_protocol.queue import FAILURE_REASONS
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
@night_option
@options.worktree_option
@options.base_option
@options.session_option
@options.agent_option
@options.workspace_option
@options.harness_option
@permission_options
@options.connected
async def command(
    client: Client,
    prompt: str,
    wait: bool,
    files: list[tuple[str, bytes]],
    new: bool,
    night: bool,
    worktree: bool,
    base: str | None,
    session_id: str | None,
    agent: str | None,
    workspace: str | None,
    harness: str | None,
    permissions: PermissionChoice,
    as_json: bool,
) -> None:
    """Queue a prompt for this folder's session, making it if need be.

    Without PROMPT, stdin is the prompt. A last argument of `-` adds stdin to PROMPT.

    With --worktree it goes to the session that has a worktree, and without to the one that works
    in the folder itself.

    If a turn has failed and you haven't been shown that, the prompt is held until you resume.
    """
    wanted = SessionCreate(agent, workspace, harness, reuse=not new)
    if night:
        worktree, wanted.sandbox, permissions = True, "workspace", permissions.for_a_night()
    wanted.isolation, wanted.base = options.isolation_of(worktree, base), base
    describes_one = new or worktree or agent or workspace or harness
    if describes_one and session_id is not None:
        raise click.UsageError(
            "--session goes without --new, --night, --worktree, --agent, --workspace and --harness."
        )
    if not describes_one and (named := options.named_session(session_id)):
        info = await lookup.find_session(client, named)
    else:
        info = await own_sessions.to_prompt(client, wanted, permissions.applied_to)
    session = client.session(info.agent_session_id)
    if wanted.sandbox not in (None, info.sandbox):
        info = await client.call(
            methods.SESSION_UPDATE, SessionUpdate(session.id, sandbox=wanted.sandbox)
        )
    if (chosen := permissions.applied_to(info.permissions)) not in (None, info.permissions):
        update = SessionUpdate(session.id, permissions=chosen)
        info = await client.call(methods.SESSION_UPDATE, update)
        policy = permissions_in_words(info.permissions)
        terminal.note(f"The session's permissions are now {policy}, for all of its prompts.")

    last_seq = (await session.get()).last_seq if wait else 0
    attachments = [await session.upload(name, data, _type_of(name)) for name, data in files]
    # Random from the first digit, so that a short prefix names it.
    accepted = await session.prompt(prompt, attachments, str(uuid4()), hold_after_failure=True)
    if info.permissions != "allow":
        note_if_unasked(info.agent_preset, info.may_act_unasked)
    attended = wait and sys.stdin.isatty()
    if not attended and info.permissions != "deny" and spelled_out(info.permissions)[0] != "all":
        _warn_of_questions(info)
    if wait:
        await wait_for_reply(session, accepted.action_id, last_seq, attended, as_json)
    else:
        await _confirm(session, info, accepted, as_json)


def _type_of(name: str) -> str | None:
    """For `log.txt.gz` the guess is text, which its bytes are not."""
    mime_type, compression = mimetypes.guess_type(name)
    return None if compression else mime_type


def _warn_of_questions(info: SessionInfo) -> None:
    asks_all = info.permissions == "ask"
    policy = permissions_in_words(info.permissions)
    beyond = "" if asks_all else f" beyond what it has ({policy})"
    terminal.note(
        f"If the agent needs permission{beyond}, the queue stops until someone answers in "
        "`turnkeeper watch`. For unattended work, add --permissions allow"
        + (" (or read,edit)." if asks_all else ", or rules with --allow-command.")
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
    terminal.report(as_json, with_session(session, accepted), words)
    if snapshot.running and snapshot.running.questions:
        terminal.note("The running turn is waiting for `turnkeeper answer`.", "yellow")
    if snapshot.waiting:
        terminal.note(f"Queue: {wait_in_full(snapshot.waiting)}", "yellow")
