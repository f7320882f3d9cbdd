"""One prompt to an agent, from sending it until the turn has settled."""

import logging

import anyio
import msgspec
from msgspec import Raw

from turnkeeper_client import Turn, TurnFailed
from turnkeeper_client.peer import Disconnected
from turnkeeper_harness.acp import questions
from turnkeeper_harness.acp.agent_errors import words_in
from turnkeeper_harness.acp.connection import AcpConnection
from turnkeeper_harness.acp.edits import caution_for
from turnkeeper_harness.acp.late_output import LateOutput
from turnkeeper_harness.acp.silence import SilenceTimer
from turnkeeper_harness.acp.tokens import TokenMeter
from turnkeeper_harness.agents.launch import Launch
from turnkeeper_harness.config import HarnessConfig
from turnkeeper_harness.sandbox.blocked import blocked_in
from turnkeeper_protocol.errors import Reason, RpcError
from turnkeeper_protocol.questions import Answer, Cancelled, PermissionQuestion, Question, Selected
from turnkeeper_protocol.sandbox_notices import sandbox_notice
from turnkeeper_protocol.wire import JsonObject, dig

logger = logging.getLogger(__name__)

_QUESTIONS_HELD = 256
_CANCEL_FOLLOWS_WITHIN_S = 0.5
_SECOND_CANCEL_AFTER_S = 1.0
_LAST_TEXT_KEPT = 1000
# An agent sends these even when its model has failed.
_BOOKKEEPING = (
    "usage_update",
    "session_info_update",
    "available_commands_update",
    "user_message_chunk",
)
_SETTINGS = ("config_option_update", "current_mode_update")


class CancelIgnored(Exception):
    """The agent is still at work, long after being told to stop."""


class AcpTurn:
    """Sends one prompt, relays the agent's updates and questions, and handles a cancel."""

    def __init__(
        self,
        acp: AcpConnection,
        launch: Launch,
        acp_session_id: str,
        turn: Turn,
        config: HarnessConfig,
        tokens: TokenMeter,
    ) -> None:
        self._spec = spec = launch.spec
        self._folder = launch.launcher.folder
        self._looks_for_blocks = launch.launcher.limits is not None
        self._late_output = LateOutput(spec.late_output_seconds)
        self._acp = acp
        self._session = {"sessionId": acp_session_id}
        self._turn = turn
        self._tokens = tokens
        self._cancel_seconds = config.cancel_seconds
        self._silence = SilenceTimer(config.silence_seconds)
        self._tasks = anyio.create_task_group()
        self._tool_calls = questions.ToolCalls()
        self._asking: set[anyio.CancelScope] = set()
        # So that its questions can't take the threads that other sessions start with.
        self._own_thread = anyio.CapacityLimiter(1)
        self._has_failed = self._was_rejected = self._lost_a_question = False
        self.used_tools = self.fell_silent = False
        self._last_text = ""
        first_word = turn.prompt.split(maxsplit=1)[:1]
        self._is_compaction = turn.start.kind == "compact" or first_word == [spec.compact]
        self._has_responded = self._is_compaction
        self.over = self._has_ended = False

    async def run(self, blocks: list[JsonObject]) -> str:
        """Return the stop reason. The agent's own error, or its end, is raised as it is."""
        outcome: JsonObject | Exception = CancelIgnored()
        async with self._tasks:
            self._tasks.start_soon(self._cancel_when_asked)
            self._tasks.start_soon(self._cancel_when_silent)
            try:
                self._acp.decoder.forget_halves()
                self._tokens.start_turn()
                prompt = self._session | {"prompt": blocks}
                outcome = await self._acp.call("session/prompt", prompt, self._turn.start.action_id)
                self._has_ended = True
                self._tokens.note_reply(outcome, used_tools=self.used_tools)
                self._turn.tokens = self._tokens.of_turn
                is_mute = outcome.get("stopReason") == "end_turn" and not self._has_responded
                await self._late_output.wait(is_likely=is_mute)
            except (RpcError, Disconnected) as error:
                outcome = error
            finally:
                self.over = True
                self._tasks.cancel_scope.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return self._normalized_stop_reason(str(outcome.get("stopReason")))

    async def inject(self, blocks: list[JsonObject]) -> bool:
        if self.over or self._has_ended or self._turn.cancelled.is_set():
            return False
        # Without this, a prompt that comes as the turn ends starts a turn that no request owns.
        only_mid_turn = {"steering": {"idleBehavior": "promptRequired"}}
        self._silence.restart()
        try:
            reply = await self._acp.call(
                "_session/steering", self._session | {"prompt": blocks, "_meta": only_mid_turn}
            )
        except RpcError:
            return False
        return reply.get("outcome") not in ("promptRequired", "failed")

    def _normalized_stop_reason(self, reason: str) -> str:
        if reason == "end_turn" and self._has_failed:
            why = self._last_text.strip() or "it reported a system error"
            raise RpcError(Reason.INTERNAL_ERROR.code, why)
        by_rejection = self._spec.rejection_cancels and self._was_rejected
        if reason == "cancelled" and by_rejection and not self._turn.cancelled.is_set():
            return "end_turn"
        # An agent that is slow to act on the cancel takes its cancelled question for a rejection.
        if reason == "end_turn" and self._lost_a_question and self._turn.cancelled.is_set():
            return "cancelled"
        if reason == "end_turn" and not self._has_responded:
            if self._turn.cancelled.is_set():
                return "cancelled"
            raise TurnFailed(
                f"{self._spec.id} ended its turn without a word or a tool call, which is how some "
                f"agents show an error of their model{self._acp.process.stderr_suffix}"
            )
        return reason

    def _is_response(self, update: JsonObject) -> bool:
        match update.get("sessionUpdate"), update.get("content"):
            case "agent_message_chunk" | "agent_thought_chunk", {"text": str(text)}:
                return bool(text.strip()) and not text.startswith(self._spec.notices)
            case kind, _ if kind in _SETTINGS:
                return self._turn.prompt.lstrip().startswith("/")
        return update.get("sessionUpdate") not in _BOOKKEEPING

    async def take_update(self, update: JsonObject, logged: JsonObject) -> None:
        """`logged` is the update itself, or the marker for one that was abridged."""
        match update.get("sessionUpdate"):
            case "tool_call" | "tool_call_update":
                self._tool_calls.note(update)
                self._silence.note_tool_call(update)
                self.used_tools = True
                # A failed compaction may show only in the tool call that stands for it.
                if self._is_compaction and update.get("status") == "failed":
                    self._has_failed = True
                    self._last_text = words_in(update.get("rawOutput"))[:_LAST_TEXT_KEPT]
            case "agent_message_chunk":
                self._last_text = str(dig(update, "content", "text") or "")[-_LAST_TEXT_KEPT:]
        if update.get("sessionUpdate") not in _BOOKKEEPING:
            self._late_output.expect_more()
        self._has_responded = self._has_responded or self._is_response(update)
        self._turn.tokens = self._tokens.of_turn
        if sign := self._spec.failure_sign:
            self._has_failed |= dig(update, *sign[0]) == sign[1]
        with self._silence.paused():
            await self._turn.update(logged)
            if self._looks_for_blocks and (notice := blocked_in(update)):
                self._looks_for_blocks = False
                await self._turn.update(sandbox_notice(notice))

    async def take_question(self, method: str, request_id: Raw, params: JsonObject) -> None:
        self._has_responded = True
        try:
            question = questions.question_from(method, params, self._tool_calls)
        except msgspec.ValidationError as error:
            invalid = RpcError(Reason.INVALID_PARAMS.code, str(error))
            await self._acp.peer.respond(request_id, invalid)
            return
        if self._turn.cancelled.is_set() or len(self._asking) >= _QUESTIONS_HELD:
            await self._acp.peer.respond(request_id, questions.reply_to(method, Cancelled()))
            return
        self._asking.add(scope := anyio.CancelScope())
        self._tasks.start_soon(self._ask, scope, method, request_id, question)

    async def _ask(
        self, scope: anyio.CancelScope, method: str, request_id: Raw, question: Question
    ) -> None:
        answer: Answer = Cancelled()
        try:
            with scope, self._silence.paused():
                if isinstance(question, PermissionQuestion) and not question.caution:
                    question.caution = await anyio.to_thread.run_sync(
                        caution_for, question.tool_call, self._folder, limiter=self._own_thread
                    )
                answer = await self._turn.ask(question)
                if answer == Cancelled():
                    # After a stop the turn's cancel is right behind, and must reach it first.
                    await anyio.sleep(_CANCEL_FOLLOWS_WITHIN_S)
        except RpcError as error:
            logger.warning("a question was refused, so it counts as cancelled: %s", error)
        finally:
            self._asking.discard(scope)
            if isinstance(question, PermissionQuestion) and _is_rejection(question, answer):
                self._was_rejected = True
                # Not every agent says that a rejected call has ended.
                self._silence.end_tool_call(question.tool_call)
            self._lost_a_question |= answer == Cancelled()
            # ACP wants an answer even when the turn is cancelled or over.
            with anyio.move_on_after(1, shield=True):
                await self._acp.peer.respond(request_id, questions.reply_to(method, answer))

    async def _cancel_when_silent(self) -> None:
        await self._silence.run_out()
        if not (self._has_ended or self._turn.cancelled.is_set()):
            self.fell_silent = True
            self._turn.cancelled.set()

    async def _cancel_when_asked(self) -> None:
        """Cancel, answer, cancel once more, then give up."""
        await self._turn.cancelled.wait()
        with anyio.move_on_after(self._cancel_seconds), self._acp.process.pacer.without_rests():
            await self._acp.peer.notify("session/cancel", self._session)
            for scope in self._asking:
                scope.cancel()
            # Some agents lose a cancel that comes right behind the prompt.
            await anyio.sleep(min(_SECOND_CANCEL_AFTER_S, self._cancel_seconds / 2))
            await self._acp.peer.notify("session/cancel", self._session)
            await anyio.sleep_forever()
        self._tasks.cancel_scope.cancel()


def _is_rejection(question: PermissionQuestion, answer: Answer) -> bool:
    return any(
        each.kind.startswith("reject") and answer == Selected(each.option_id)
        for each in question.options
    )
