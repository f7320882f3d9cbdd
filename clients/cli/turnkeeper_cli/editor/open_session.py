"""One session that an editor has open: its prompts go in, and all that happens comes out."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from uuid import uuid4

import anyio
import msgspec
from anyio.abc import TaskGroup, TaskStatus

from turnkeeper_cli.editor import content, slash_commands
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.output.change_wording import undo_in_words
from turnkeeper_cli.output.wording import CONTINUATION_REMOVED, wait_in_full
from turnkeeper_client import Client, Reason, RpcError
from turnkeeper_client.peer import Disconnected, Peer
from turnkeeper_protocol import log
from turnkeeper_protocol.actions import ENDED_BADLY
from turnkeeper_protocol.agent_options import find_option
from turnkeeper_protocol.questions import Answer, Elicitation, Elicited, Question, Selected
from turnkeeper_protocol.queue import Snapshot
from turnkeeper_protocol.wire import JsonObject

_STOP_REASONS = ("max_tokens", "max_turn_requests", "refusal")
_PAUSES = ("paused", "stopped", "turnFailed", "interrupted")


class OpenSession:
    """Queues the editor's prompts, and relays the session's log and questions to the editor."""

    def __init__(
        self, client: Client, editor: Peer, session_id: str, elicitation_modes: JsonObject
    ) -> None:
        self.session = client.session(session_id)
        self.following = anyio.CancelScope()
        # The editor's prompts that the server hasn't acknowledged yet.
        self.submitting: set[str] = set()
        # Or a prompt would overtake one whose files are still being uploaded.
        self._in_order = anyio.Lock()
        self._editor = editor
        self._elicitation_modes = elicitation_modes
        # The editor's own prompts, until each has ended.
        self._own: dict[str, asyncio.Future[log.FinishLogged]] = {}
        # The entry that carries each of those. It changes when a usage limit cuts a turn off.
        self._carriers: dict[str, str] = {}
        self._snapshot = Snapshot(session_id, 0, [])
        self._cancelled: set[str] = set()
        self._asking: dict[str, anyio.CancelScope] = {}
        self._delays: dict[str, str] = {}
        self._options: list[JsonObject] = []
        self._agents_commands: object = None
        self._seen_seq = 0
        self._closed_by: RpcError | None = None

    async def replay(self) -> int:
        """Send the whole conversation, and return the last log entry that it includes."""
        newest = await self.session.messages()
        pages = [newest.messages]
        while pages[0]:
            pages.insert(0, (await self.session.messages(before_seq=pages[0][0].seq)).messages)
        for page in pages:
            await self._send(update for message in page for update in content.updates_of(message))
        return newest.through_seq

    async def greet(self, notes: list[str]) -> None:
        await self._send([slash_commands.listing(self._agents_commands)])
        await self._send(content.chunk("agent_thought", f"{note}\n") for note in notes)

    async def resume_queue(self) -> None:
        await self.session.resume()
        waiting = (await self.session.snapshot()).waiting
        words = f"Resumed. Queue: {wait_in_full(waiting)}" if waiting else "Resumed"
        await self._send([content.chunk("agent_message", f"{words}.\n")])

    async def options(self) -> list[JsonObject]:
        """As the agent last reported them, with what has been chosen since."""
        detail = await self.session.get()
        chosen = dict(detail.settings.options)
        if detail.settings.model and (model := find_option(detail.config_options, None)):
            chosen[model["id"]] = detail.settings.model
        self._options = [
            each | {"currentValue": chosen.get(str(each.get("id")), each.get("currentValue"))}
            for each in detail.config_options
        ]
        return self._options

    async def prompt(self, action_id: str, blocks: list[JsonObject]) -> str:
        """Return the stop reason, once all of the turn's updates have gone to the editor."""
        if self._closed_by:
            raise Failure(f"this session was closed: {self._closed_by.message}", "Load it again.")
        self._own[action_id] = future = asyncio.get_running_loop().create_future()
        self._carriers[action_id] = action_id
        self.submitting.add(action_id)
        try:
            async with self._in_order:
                text, attachments = await content.prompt_of(self.session, blocks)
                if action_id in self._cancelled:
                    return "cancelled"
                accepted = await self.session.prompt(text, attachments, action_id)
            self.submitting.discard(action_id)
            if action_id in self._cancelled:
                await self._withdraw(self._carriers[action_id])
            is_open = accepted.state in ("queued", "running")
            ending = await (future if is_open else self.session.wait(action_id, follow=True))
        finally:
            del self._own[action_id]
            last_id = self._carriers.pop(action_id)
            self.submitting.discard(action_id)
            self._cancelled.discard(action_id)
            self._delays.pop(last_id, None)
        if ending.state in ENDED_BADLY:
            await self.session.mark_seen(last_id)
        if ending.state in ("completed", "cancelled", "removed"):
            return "end_turn" if ending.state == "completed" else "cancelled"
        if ending.stop_reason in _STOP_REASONS:
            return str(ending.stop_reason)
        raise RpcError(Reason.INTERNAL_ERROR.code, ending.error or f"the turn is {ending.state}")

    async def cancel(self) -> None:
        """Only the editor's own prompts. The last goes first, so that it doesn't start instead."""
        self._cancelled.update(self._own)
        for action_id in reversed([*self._carriers.values()]):
            await self._withdraw(action_id)

    async def follow(self, after_seq: int, task_status: TaskStatus[None]) -> None:
        self._asking = {}  # A load has withdrawn those that were open.
        # One of the editor's prompts may have ended in the part that a load has skipped.
        self._seen_seq = min(self._seen_seq, after_seq) if self._own else after_seq
        with anyio.CancelScope() as self.following:
            async with (
                self.session.subscribe(self._seen_seq) as events,
                anyio.create_task_group() as tasks,
            ):
                self._closed_by = None
                task_status.started()
                try:
                    async for event in events:
                        if isinstance(event, Snapshot):
                            await self._show(event, tasks)
                            continue
                        if event.seq > after_seq or isinstance(event, log.FinishLogged):
                            await self._send_entry(event)
                        self._seen_seq = event.seq
                except RpcError as error:
                    self.close_with(error)

    def close_with(self, error: RpcError) -> None:
        """Nothing follows the session any more, so no prompt would ever be answered."""
        self._closed_by = error
        for future in self._own.values():
            if not future.done():
                future.set_exception(error)
        self.following.cancel()

    async def _withdraw(self, action_id: str) -> None:
        try:
            await self.session.remove(action_id)
        except RpcError:
            running = (await self.session.snapshot()).running
            joined = (
                (running.injecting, *(each.action_id for each in running.injected))
                if running
                else ()
            )
            if running and action_id in (running.action_id, *joined):
                await self.session.stop(running.action_id)

    async def _send_entry(self, entry: log.LogEntry) -> None:
        action_id = entry.request_id or ""
        match entry:
            case log.UpdateLogged(update={"sessionUpdate": slash_commands.LISTING} as update):
                self._agents_commands = update.get("availableCommands")
                await self._send([update | slash_commands.listing(self._agents_commands)])
            case log.UpdateLogged(update=update) if update.get("sessionUpdate") != log.OMITTED:
                await self._send([update])
            case log.StartLogged() | log.InjectionLogged():
                if action_id not in self._carriers.values():
                    await self._send(
                        content.updates_of_prompt(await self.session.action(action_id))
                    )
                await self._send_options()
            case log.ActionLogged(type="setModel" | "setConfigOption"):
                await self._send_options()
            case log.ActionLogged(undoes=undoing) if undoing:
                words = undo_in_words(entry, await self.session.action(undoing.turn_id))
                await self._send([content.chunk("agent_thought", f"{words}\n")])
            case log.FinishLogged():
                for own_id in [own for own, id in self._carriers.items() if id == action_id]:
                    await self._take_ending(own_id, entry)

    async def _take_ending(self, own_id: str, ending: log.FinishLogged) -> None:
        if not (future := self._own.get(own_id)) or future.done():
            return
        is_cancelled = own_id in self._cancelled
        if next_id := ending.continued_by:
            self._delays.pop(self._carriers[own_id], None)
            self._carriers[own_id] = next_id
            # The editor's cancel, or the snapshot, may have come before this entry.
            await (self._withdraw(next_id) if is_cancelled else self._show_delays())
            return
        if ending.state == "removed" and ending.request_id != own_id and not is_cancelled:
            await self._send([content.chunk("agent_thought", f"Ended: {CONTINUATION_REMOVED}.\n")])
        if not future.done():
            future.set_result(ending)

    async def _send_options(self) -> None:
        if self._options != (options := await self.options()):
            await self._send([{"sessionUpdate": "config_option_update", "configOptions": options}])

    async def _show(self, snapshot: Snapshot, tasks: TaskGroup) -> None:
        questions = {
            each.request_id: each
            for each in (snapshot.running.questions if snapshot.running else ())
        }
        for request_id in self._asking.keys() - questions.keys():
            self._asking.pop(request_id).cancel()
        for request_id in [each for each in questions if each not in self._asking]:
            self._asking[request_id] = scope = anyio.CancelScope()
            tasks.start_soon(self._ask, questions[request_id], scope)
        self._snapshot = snapshot
        await self._show_delays()

    async def _show_delays(self) -> None:
        waiting = self._snapshot.waiting
        for place, entry in enumerate(self._snapshot.entries, start=1):
            delay = f"Queue: {wait_in_full(waiting)}" if waiting else f"Waiting as number {place}"
            if waiting and waiting.reason in _PAUSES:
                delay += f". Send {slash_commands.RESUME} to go on"
            is_own = entry.action_id in self._carriers.values()
            if is_own and self._delays.get(entry.action_id) != delay:
                self._delays[entry.action_id] = delay
                await self._send([content.chunk("agent_thought", f"{delay}.\n")])

    async def _ask(self, question: Question, scope: anyio.CancelScope) -> None:
        """If the editor gives no answer, the question stays open for someone else."""
        with suppress(RpcError, Disconnected, msgspec.ValidationError):
            # Not the question's id, since a load asks it again.
            request_id = str(uuid4())
            with scope:
                try:
                    answer = await self._answer_to(question, request_id)
                except asyncio.CancelledError:
                    await self._editor.notify("$/cancel_request", {"requestId": request_id})
                    raise
            if not scope.cancelled_caught and answer:
                await self.session.answer(question.request_id, answer)

    async def _answer_to(self, question: Question, request_id: str) -> Answer | None:
        params = msgspec.to_builtins(question) | {"sessionId": self.session.id}
        del params["kind"], params["requestId"]
        ask = partial(self._editor.call, request_id=request_id)
        if not isinstance(question, Elicitation):
            match msgspec.json.decode(await ask("session/request_permission", params)):
                case {"outcome": {"outcome": "selected", "optionId": str(option_id)}}:
                    return Selected(option_id)
            return None
        mode = "url" if question.url else "form"
        if self._elicitation_modes.get(mode) is None:
            note = f"The agent asks: {question.message}\nAnswer with `turnkeeper answer`.\n"
            await self._send([content.chunk("agent_thought", note)])
            return None
        params |= {"mode": mode} | ({"elicitationId": question.request_id} if question.url else {})
        match msgspec.json.decode(await ask("elicitation/create", params)):
            case {"action": "accept" | "decline" as action} as reply:
                return Elicited(action, reply.get("content"))
        return None

    async def _send(self, updates: Iterable[JsonObject]) -> None:
        for update in updates:
            await self._editor.notify(
                "session/update", {"sessionId": self.session.id, "update": update}
            )
