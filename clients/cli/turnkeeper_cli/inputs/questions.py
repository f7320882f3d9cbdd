"""Puts a running turn's questions to the person at the keyboard, one at a time."""

import os
import stat
import sys
import termios
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import anyio
from anyio.abc import TaskGroup

from turnkeeper_cli import terminal
from turnkeeper_cli.failures import Failure
from turnkeeper_cli.inputs import answers
from turnkeeper_cli.output.transcript import Page
from turnkeeper_cli.output.wording import question_lines
from turnkeeper_client import Reason, RpcError, Session
from turnkeeper_protocol.questions import Answer, Elicitation, Elicited, Question

_STDIN = 0


def stdin_is_a_pipe() -> bool:
    return stat.S_ISFIFO(os.fstat(_STDIN).st_mode)


class QuestionPrompter:
    """Shows each open question, and reads its answer from stdin.

    Without `listens`, it only says how to answer.
    """

    def __init__(
        self,
        session: Session,
        page: Page,
        tasks: TaskGroup,
        *,
        listens: bool,
        pause_display: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._session = session
        self._page = page
        self._tasks = tasks
        self._listens = listens
        self._pause_display = pause_display
        self._request_id: str | None = None
        self._asking = anyio.CancelScope()
        self._keyboard = anyio.Lock()

    def follow(self, questions: tuple[Question, ...]) -> None:
        """Ask the first open question. One that has closed elsewhere is dropped."""
        request_id = questions[0].request_id if questions else None
        if request_id != self._request_id:
            self._request_id = request_id
            self._asking.cancel()
            if questions:
                self._asking = anyio.CancelScope()
                self._tasks.start_soon(self._ask, questions[0], self._asking)

    async def _ask(self, question: Question, scope: anyio.CancelScope) -> None:
        with scope:
            async with self._keyboard:
                with self._pause_display():
                    for text, color in question_lines(question):
                        self._page.line(text, color)
                    await self._get_answered(question)

    async def _get_answered(self, question: Question) -> None:
        if self._listens and sys.stdin.isatty():
            # What was typed before the question was shown mustn't approve it.
            termios.tcflush(_STDIN, termios.TCIFLUSH)
        while self._listens:
            try:
                if isinstance(question, Elicitation):
                    await self._session.answer(question.request_id, await _read_form(question))
                else:
                    typed = await _read_line("Your answer")
                    await answers.answer_permission(self._session, question, typed)
                return
            except EOFError:
                self._listens = False
            except Failure as mistake:
                self._page.line(f"{mistake}. {mistake.advice}", "red")
            except RpcError as error:
                if error.reason is not Reason.INVALID_PARAMS:
                    self._page.line(f"  {error}")
                    return
                self._page.line(error.message, "red")
        self._page.line(f"  Answer with `turnkeeper answer --session {self._session.id[:8]}`.")


async def _read_form(question: Elicitation) -> Answer:
    content = {}
    for name, schema in (fields := answers.form_fields(question)).items():
        if typed := await _read_line(answers.field_label(name, schema)):
            content[name] = answers.field_value(name, schema, typed)
    while True:
        match (await _read_line("Send it? (y/n)" if fields else "Accept? (y/n)")).lower():
            case "y" | "yes":
                return Elicited("accept", content or None)
            case "n" | "no":
                return Elicited("decline")


async def _read_line(label: str) -> str:
    """Byte by byte and not on a thread, so that cancelling it leaves nothing reading stdin."""
    terminal.note(f"{label}: ", None, newline=False)
    line = b""
    try:
        while not line.endswith(b"\n"):
            await anyio.wait_readable(_STDIN)
            if not (byte := os.read(_STDIN, 1)):
                raise EOFError
            line += byte
    finally:
        if not (line.endswith(b"\n") and sys.stdin.isatty()):
            terminal.note()
    return line.decode(errors="replace").strip()
