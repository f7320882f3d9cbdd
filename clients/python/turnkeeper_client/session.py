"""One session's calls, as methods."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AbstractAsyncContextManager
from datetime import datetime

import anyio

from turnkeeper_client.holds import held
from turnkeeper_client.link import Link
from turnkeeper_client.subscriptions import Subscription, Subscriptions
from turnkeeper_protocol import actions, changes, methods, queue
from turnkeeper_protocol.actions import Accepted, ActionInfo, ActionList
from turnkeeper_protocol.attachments import AttachmentGet, AttachmentUpload
from turnkeeper_protocol.errors import Reason, RpcError, check_limit
from turnkeeper_protocol.limits import LIMITS
from turnkeeper_protocol.log import HistoryRange, MessagePage
from turnkeeper_protocol.questions import Answer, Elicited
from turnkeeper_protocol.queue import Attachment, Injected, Retried, Revision, Snapshot
from turnkeeper_protocol.sessions import SessionDetail
from turnkeeper_protocol.wire import ActionParams, SessionParams


class Session:
    """One session, with a method for each common call. `Client.call` makes any other."""

    def __init__(self, link: Link, subscriptions: Subscriptions, session_id: str) -> None:
        self.id = session_id.lower()
        self._link = link
        self._call = link.call
        self._subscriptions = subscriptions

    async def prompt(
        self,
        text: str,
        attachments: Iterable[Attachment] = (),
        action_id: str | None = None,
        *,
        hold_after_failure: bool = False,
    ) -> Accepted:
        """Give `action_id` to make the prompt happen once even if your program runs again.

        With `hold_after_failure` it waits if a turn has failed that wasn't given to `mark_seen`.
        """
        files = tuple(attachments)
        prompt = actions.Prompt(self.id, text, files, hold_after_failure, action_id=action_id)
        return await self.control(prompt)

    async def prepare(self) -> None:
        """Hint that a prompt is being written, so that the agent may start meanwhile."""
        await self._call(methods.SESSION_PREPARE, SessionParams(self.id))

    async def upload(self, name: str, data: bytes, mime_type: str | None = None) -> Attachment:
        check_limit(f"the file {name!r}", len(data), LIMITS.file_bytes)
        return await self._call(
            methods.ATTACHMENT_UPLOAD, AttachmentUpload(self.id, name, data, mime_type)
        )

    async def download(self, uri: str) -> bytes:
        return (await self._call(methods.ATTACHMENT_GET, AttachmentGet(self.id, uri))).data

    async def compact(self) -> Accepted:
        return await self.control(actions.Compact(self.id))

    async def stop(self, expected: str | None = None, then: actions.Then = "pause") -> Accepted:
        return await self.control(actions.Stop(self.id, expected, then))

    async def set_model(self, model: str) -> Accepted:
        return await self.control(actions.SetModel(self.id, model))

    async def answer(self, request_id: str, answer: Answer, *, add_rules: bool = False) -> Accepted:
        """With `add_rules`, the session also gets the rules that the question suggests."""
        if isinstance(answer, Elicited):
            form = actions.RespondElicitation(self.id, request_id, answer.action, answer.content)
            return await self.control(form)
        return await self.control(
            actions.RespondToPermission(self.id, request_id, answer, add_rules)
        )

    async def control(self, action: actions.Control) -> Accepted:
        return await self._call(methods.SESSION_CONTROL, action)

    async def edit(self, action_id: str, text: str, version: int | None = None) -> Revision:
        edit = queue.QueueEdit(self.id, action_id, text, version)
        return await self._call(methods.QUEUE_EDIT, edit)

    def hold(self, action_id: str) -> AbstractAsyncContextManager[None]:
        """Keep a waiting entry from being sent until the block ends, however long that takes."""
        return held(self._link, ActionParams(self.id, action_id))

    async def release(self, action_id: str) -> Revision:
        """End any hold on an entry, whoever has it."""
        return await self._call(methods.QUEUE_RELEASE, ActionParams(self.id, action_id))

    async def remove(self, action_id: str) -> Revision:
        return await self._call(methods.QUEUE_REMOVE, ActionParams(self.id, action_id))

    async def steer(self, action_id: str) -> Revision:
        return await self._call(methods.QUEUE_STEER, ActionParams(self.id, action_id))

    async def inject(self, action_id: str) -> Injected:
        return await self._call(methods.QUEUE_INJECT, ActionParams(self.id, action_id))

    async def move(self, action_id: str, before: str | None = None) -> Revision:
        return await self._call(methods.QUEUE_MOVE, queue.QueueMove(self.id, action_id, before))

    async def retry(self, action_id: str) -> Retried:
        return await self._call(methods.QUEUE_RETRY, queue.QueueRetry(self.id, action_id))

    async def pause(self, until: datetime | None = None) -> Revision:
        return await self._call(methods.QUEUE_PAUSE, queue.QueuePause(self.id, until))

    async def resume(self) -> Revision:
        return await self._call(methods.QUEUE_RESUME, SessionParams(self.id))

    async def clear(self) -> Revision:
        return await self._call(methods.QUEUE_CLEAR, SessionParams(self.id))

    async def get(self) -> SessionDetail:
        return await self._call(methods.SESSION_GET, SessionParams(self.id))

    async def snapshot(self) -> Snapshot:
        return await self._call(methods.QUEUE_GET, SessionParams(self.id))

    async def action(self, action_id: str) -> ActionInfo:
        return await self._call(methods.ACTION_GET, ActionParams(self.id, action_id))

    async def list_actions(self) -> AsyncIterator[ActionInfo]:
        """Newest first, through all pages, and without their prompts."""
        wanted = ActionList(self.id, limit=LIMITS.page_length)
        while True:
            page = await self._call(methods.ACTION_LIST, wanted)
            for action in page.actions:
                yield action
            if not page.next_cursor:
                return
            wanted.cursor = page.next_cursor

    async def wait(
        self, action_id: str, timeout_ms: int | None = None, *, follow: bool = False
    ) -> ActionInfo:
        """The action once it has ended, or as it stands after the timeout.

        With `follow`, a turn that a usage limit cuts off gives way to the entry that takes it up.
        """
        if follow:
            return (await self.follow(action_id, timeout_ms))[-1]
        wait = actions.ActionWait(self.id, action_id, timeout_ms)
        return await self._call(methods.ACTION_WAIT, wait)

    async def follow(self, action_id: str, timeout_ms: int | None = None) -> list[ActionInfo]:
        """Wait through usage limits. Return each turn that was cut off, and then the last."""
        began = anyio.current_time()
        turns = [await self.wait(action_id, timeout_ms)]
        while next_id := turns[-1].continued_by:
            spent_ms = int(1000 * (anyio.current_time() - began))
            turns.append(await self.wait(next_id, timeout_ms and max(timeout_ms - spent_ms, 0)))
        return turns

    async def mark_seen(self, action_id: str) -> None:
        """Say that a turn's failure was shown. For someone who can't prompt, it does nothing."""
        try:
            await self._call(methods.ACTION_SEEN, ActionParams(self.id, action_id))
        except RpcError as error:
            if error.reason is not Reason.FORBIDDEN:
                raise

    async def messages(self, limit: int = 100, before_seq: int | None = None) -> MessagePage:
        page = HistoryRange(self.id, before_seq=before_seq, limit=limit)
        return await self._call(methods.SESSION_MESSAGES, page)

    async def reply_to(self, action_id: str, *, follow: bool = False) -> str:
        """What the agent has said in a prompt's turn, or in the turn that it joined.

        With `follow`, it is what the agent has said since a usage limit last cut that prompt off.
        """
        if follow:
            if (last := await self.wait(action_id, 0, follow=True)).state in ("queued", "removed"):
                return ""
            action_id = last.action_id
        turn_id, before_seq = action_id.lower(), None
        while page := (await self.messages(before_seq=before_seq)).messages:
            own = next((each for each in page if each.request_id == turn_id), None)
            turn_id = (own and own.injected_into) or turn_id
            if said := [
                each for each in page if each.request_id == turn_id and each.role == "agent"
            ]:
                return said[0].text
            if own and not own.injected_into:
                break
            before_seq = page[0].seq
        return ""

    async def diff(self, action_id: str | None = None, path: str | None = None) -> changes.Diff:
        """What one turn changed, or without `action_id` the whole session."""
        return await self._call(methods.CHANGES_GET, changes.ChangesGet(self.id, action_id, path))

    async def undo(self, action_id: str) -> changes.Undone:
        """Take back one turn's changes. To redo them, undo the action that this returns."""
        return await self._call(methods.CHANGES_UNDO, ActionParams(self.id, action_id))

    async def land(self, into: str | None = None, message: str | None = None) -> changes.Landed:
        """Merge the worktree's work. This takes as long as its task's check."""
        return await self._call(methods.CHANGES_LAND, changes.ChangesLand(self.id, into, message))

    async def publish(self) -> changes.Published:
        return await self._call(methods.CHANGES_PUBLISH, SessionParams(self.id))

    async def discard(self) -> changes.Discarded:
        return await self._call(methods.CHANGES_DISCARD, SessionParams(self.id))

    def subscribe(self, after_seq: int | None = None) -> AbstractAsyncContextManager[Subscription]:
        """Snapshots, and with `after_seq` the log entries after it."""
        return self._subscriptions.open(self.id, after_seq)
