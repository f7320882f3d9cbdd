"""What people and bots do to a queue: add, change and order its entries, stop it and resume it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from turnkeeper_protocol.errors import Reason, refusal
from turnkeeper_server.features.sessions.model import (
    Entry,
    Halt,
    Pause,
    prompt_content,
)
from turnkeeper_server.features.sessions.rules import (
    commands,
    edit_holds,
    events,
)
from turnkeeper_server.features.sessions.rules import jobs as job_rules
from turnkeeper_server.features.sessions.rules.editor import SessionEditor


def _enqueue(editor: SessionEditor, command: commands.Enqueue, retry_of: str | None = None) -> None:
    editor.check_room_in_queue(entries=1, weight=command.content.weight)
    entry = Entry(command.action_id, command.kind, command.content, editor.actor, editor.now)
    editor.keep(entry)
    session = editor.session
    session.queue += (entry.action_id,)
    # A person's prompt goes before the goal loop's next round.
    if session.round_id and session.round_id in session.queue:
        editor.place(entry.action_id, before=session.round_id)
    editor.events.append(events.Queued(entry, retry_of))


def _enqueue_or_hold(editor: SessionEditor, command: commands.EnqueueOrHold) -> None:
    _enqueue(editor, command)
    session = editor.session
    if (failure := session.failure_unseen_by(editor.actor.name)) and session.on_failure == "pause":
        session.halt = session.halt or failure.halt


def _see(editor: SessionEditor, command: commands.See) -> None:
    if editor.session.failure and editor.session.failure.action_id == command.action_id:
        editor.note_failure_seen()


def _retry(editor: SessionEditor, command: commands.Retry) -> None:
    for copy, original_id in command.copies:
        _enqueue(editor, copy, retry_of=original_id)
    for copy, _ in reversed(command.copies):
        editor.place_first(copy.action_id)
    pause = editor.session.pause
    editor.lift_pauses()
    editor.session.pause = pause if command.keep_pause else None


def _edit(editor: SessionEditor, command: commands.Edit) -> None:
    entry = editor.waiting_entry(command.action_id)
    if entry.kind != "prompt":
        raise refusal(Reason.NOT_EDITABLE, f"a {entry.kind} entry has no text to edit")
    files = entry.content.attachments if command.attachments is None else command.attachments
    content = prompt_content(command.prompt, files)
    if command.expected_version not in (None, entry.version):
        message = f"expected version {command.expected_version}, but the entry is {entry.version}"
        raise refusal(Reason.VERSION_CONFLICT, message, version=entry.version)
    editor.check_room_in_queue(entries=0, weight=content.weight - entry.content.weight)
    entry = replace(entry, content=content, actor=editor.actor, version=entry.version + 1)
    editor.keep(entry)
    edit_holds.end_on(editor.session, entry.action_id)
    editor.events.append(events.Edited(entry, command.attachments))


def _remove(editor: SessionEditor, command: commands.Remove) -> None:
    editor.waiting_entry(command.action_id)
    editor.settle(command.action_id, "removed")
    if editor.session.halt:
        editor.note_failure_seen()


def _clear(editor: SessionEditor, _: commands.Clear) -> None:
    for action_id in editor.session.queue:
        if action_id != editor.session.injecting:
            editor.settle(action_id, "removed")
    if editor.session.halt:
        editor.note_failure_seen()


def _move(editor: SessionEditor, command: commands.Move) -> None:
    editor.waiting_entry(command.action_id)
    if (
        command.before_action_id is not None
        and command.before_action_id != editor.session.injecting
    ):
        editor.waiting_entry(command.before_action_id)
    editor.place(command.action_id, before=command.before_action_id)
    editor.events.append(events.Rearranged("move", editor.actor, command.action_id))


def _steer(editor: SessionEditor, command: commands.Steer) -> None:
    editor.waiting_entry(command.action_id)
    editor.events.append(events.Rearranged("steer", editor.actor, command.action_id))
    editor.place_first(command.action_id)
    edit_holds.end_on(editor.session, command.action_id)
    editor.lift_pauses()
    editor.try_in_spite_of_limit()
    editor.cancel_turn()


def _stop(editor: SessionEditor, command: commands.Stop) -> None:
    editor.events.append(events.Applied(command.action_id, "stop", editor.actor))
    turn, jobs = editor.session.turn, editor.session.jobs
    if jobs and not turn and command.expected_action_id in (None, jobs[0].id):
        job_rules.cancel(editor, jobs[0])
        # Otherwise the prompt that the worktree is for would have it made again at once.
        if jobs[0].order.kind == "worktree" and command.then == "pause":
            editor.session.halt = Halt("stopped")
    if not turn or command.expected_action_id not in (None, turn.action_id):
        return
    editor.stop_turn(turn)
    editor.session.halt = Halt("stopped") if command.then == "pause" else None


def _pause(editor: SessionEditor, command: commands.PauseQueue) -> None:
    # It replaces a halt, so that "pause until the usage limit resets" resumes by itself.
    if command.until is None or command.until > editor.now:
        if editor.session.halt:
            editor.session.failure = None
        editor.session.pause, editor.session.halt = Pause(command.until), None
    editor.events.append(events.Rearranged("pause", editor.actor))


def _resume(editor: SessionEditor, _: commands.Resume) -> None:
    editor.lift_pauses()
    editor.try_in_spite_of_limit()
    editor.events.append(events.Rearranged("resume", editor.actor))


RULES: dict[type[commands.Command], Callable[[SessionEditor, Any], None]] = {
    commands.Enqueue: _enqueue,
    commands.EnqueueOrHold: _enqueue_or_hold,
    commands.See: _see,
    commands.Retry: _retry,
    commands.Edit: _edit,
    commands.Remove: _remove,
    commands.Clear: _clear,
    commands.Move: _move,
    commands.Steer: _steer,
    commands.Stop: _stop,
    commands.PauseQueue: _pause,
    commands.Resume: _resume,
}
