"""A scripted ACP agent that needs no model, and edits files only in a demo project.

It repeats a prompt back, unless the prompt starts with one of the words in `_KEYWORDS` or is an
edit such as `write notes.txt hello`. It plays a task through in one round.
"""

import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import anyio
import msgspec

from turnkeeper_client.peer import Peer
from turnkeeper_harness import demo_project
from turnkeeper_protocol import RELEASE
from turnkeeper_protocol.errors import Reason, RpcError
from turnkeeper_protocol.jsonrpc import Envelope
from turnkeeper_protocol.wire import JsonObject

_SECONDS_A_WORD = {"quick": 0.0, "slow": 0.2}
_WORDS_STREAMED = 200
_TASK_INSTRUCTIONS = "Make its last line `GOAL: complete`"
_PROTECTED_FILES = re.compile(r"The task isn't complete: .* protected files: ")
_NOTES = re.compile(r"(?:\[Since your last turn.*\]\n)?(?P<limit>\[A usage limit.*\]\n)?(?<=\n)\n")
_QUOTA_EXCEEDED = -32003
_LONGEST_S = 365 * 24 * 3600
# The file's name has a dot or a slash, so that "write the tests" is no edit.
_EDIT = re.compile(rf"({'|'.join(demo_project.VERBS)}) +(\S*[./]\S*[^\s.]) ?(.*)", re.DOTALL)
_PARAGRAPH = "\n\n"
_INITIALIZE_RESULT = {
    "protocolVersion": 1,
    "agentInfo": {"name": "turnkeeper-demo", "version": RELEASE},
    "agentCapabilities": {"sessionCapabilities": {"resume": {}}, "auth": {"status": {}}},
    "_meta": {"steering": {"supported": True}},
}


class Demo:
    """The agent's side of one ACP session."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._session = {"sessionId": str(uuid4())}
        self._model = "quick"
        self._task = ""
        self._is_taken_up = False
        self._turn = anyio.CancelScope()
        # While a turn runs: the prompts that were injected into it.
        self._injected: list[str] | None = None

    async def handle(self, message: Envelope) -> None:
        params = msgspec.json.decode(message.params or b"{}")
        try:
            match message.method:
                case "initialize":
                    result: JsonObject = _INITIALIZE_RESULT
                case "auth/status":
                    result = {"state": "not_required"}
                case "session/new" | "session/resume":
                    self._session["sessionId"] = params.get("sessionId", self._session["sessionId"])
                    result = self._session | self._options()
                case "session/set_config_option":
                    result = self._set_model(params["value"])
                case "session/prompt":
                    result = {"stopReason": await self._take_turn(params["prompt"][0]["text"])}
                case "_session/steering" if self._injected is not None:
                    self._injected.append(params["prompt"][0]["text"])
                    result = {"outcome": "injected"}
                case "_session/steering":
                    result = {"outcome": "promptRequired"}
                case "session/cancel":
                    self._turn.cancel()
                    return
                case _:
                    await self._peer.decline(message)
                    return
        except RpcError as error:
            await self._peer.respond(message.id, error)
            return
        await self._peer.respond(message.id, result)

    def _options(self) -> JsonObject:
        choices = [{"value": name, "name": name} for name in _SECONDS_A_WORD]
        model = {"id": "model", "name": "Model", "category": "model", "type": "select"}
        return {"configOptions": [model | {"currentValue": self._model, "options": choices}]}

    def _set_model(self, model: str) -> JsonObject:
        if model not in _SECONDS_A_WORD:
            raise RpcError(Reason.INVALID_PARAMS.code, f"no model {model!r}")
        self._model = model
        return self._options()

    async def _take_turn(self, prompt: str) -> str:
        notes = _NOTES.match(prompt)
        prompt = prompt[notes.end() :] if notes else prompt
        self._is_taken_up = bool(notes and notes["limit"])
        text, is_task, _ = prompt.rpartition(_TASK_INSTRUCTIONS)
        self._injected = None if is_task else []
        try:
            with anyio.CancelScope() as self._turn:
                if is_task:
                    await self._work_on_task(text)
                elif not await self._run_keyword(prompt):
                    await self.say(f"You said: {prompt}")
                while self._injected:
                    await self.say(f"{_PARAGRAPH}You added: {self._injected.pop(0)}")
                return "end_turn"
            return "cancelled"
        finally:
            self._injected = None

    async def _run_keyword(self, line: str) -> bool:
        if edit := _EDIT.fullmatch(line.strip()):
            await self.say(await self._edit(*edit.groups()))
            return True
        word, _, rest = line.strip().partition(" ")
        if act := _KEYWORDS.get(word):
            await act(self, rest)
        return act is not None

    async def _work_on_task(self, text: str) -> None:
        """Every round plays the task's first line, so that a failure keeps failing.

        An edit is made once. A reply that starts with a keyword takes that line's place.
        """
        line = text.strip().partition("\n")[0]
        if _PROTECTED_FILES.match(line):
            await self.say(
                "I changed those files as I was told to, so they stay.\n\nGOAL: complete"
            )
            return
        if not self._task or _EDIT.fullmatch(line) or line.partition(" ")[0] in _KEYWORDS:
            self._task = line
        call = {"toolCallId": str(uuid4()), "kind": "think", "status": "completed"}
        await self._update("tool_call", **call, title="Read the task")
        if self._task.startswith("blocked"):
            await self.say(f"I can't go on.\nGOAL: {self._task}")
            return
        if _EDIT.fullmatch(self._task):
            if line == self._task:
                await self._run_keyword(line)
            else:
                await self.say("I have done all that I can.")
        else:
            acted = await self._run_keyword(self._task)
            report = f"The demo agent read the task and changed nothing: {self._task}"
            await self.say(f"{_PARAGRAPH * acted}{report}")
        await self.say("\n\nGOAL: complete")

    async def _edit(self, verb: str, name: str, text: str) -> str:
        """Return what to say about it."""
        try:
            demo_project.require_editable(name)
            call = {"toolCallId": str(uuid4()), "locations": [{"path": str(Path.cwd() / name)}]}
            if not await self._is_allowed(call, f"{verb} {name}", "edit"):
                return "Not allowed."
            demo_project.edit(verb, name, text)
        except demo_project.EditRefused as refusal:
            return str(refusal)
        return f"I {'deleted' if verb == 'delete' else 'edited'} {name}."

    async def say(self, text: str) -> None:
        first, *others = text.split(" ", _WORDS_STREAMED)
        for chunk in (first, *(f" {word}" for word in others)):
            await self._update("agent_message_chunk", content={"type": "text", "text": chunk})
            await anyio.sleep(_SECONDS_A_WORD[self._model])

    async def sleep(self, seconds: str) -> None:
        if (duration := _seconds_in(seconds)) is None:
            await self.say("Say how many seconds, as in `sleep 10`.")
            return
        await self.say(f"Working for {duration:g} s.\n")
        await anyio.sleep(duration)
        await self.say("Done.")

    async def limit(self, seconds: str) -> None:
        if (duration := _seconds_in(seconds)) is None:
            await self.say("Say how many seconds, as in `limit 10`.")
        elif self._is_taken_up:
            await self.say("The limit has reset. Done.")
        else:
            reset = datetime.now(UTC) + timedelta(seconds=duration)
            raise RpcError(_QUOTA_EXCEEDED, "usage limit reached", {"resetsAt": reset.isoformat()})

    async def run(self, command: str) -> None:
        call = {"toolCallId": str(uuid4()), "rawInput": {"command": command or "true"}}
        allowed = await self._is_allowed(call, command or "true", "execute")
        await self.say("Allowed. A real agent would have run it." if allowed else "Not allowed.")

    async def _is_allowed(self, call: JsonObject, title: str, kind: str) -> bool:
        await self._update("tool_call", **call, title=title, kind=kind)
        options = [
            {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
            {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
        ]
        reply = await self._ask("session/request_permission", toolCall=call, options=options)
        allowed = reply["outcome"].get("optionId") == "allow"
        await self._update("tool_call_update", **call, status="completed" if allowed else "failed")
        return bool(allowed)

    async def ask(self, question: str) -> None:
        fields = {"answer": {"type": "string"}}
        form = {"type": "object", "properties": fields, "required": ["answer"]}
        message = question or "What next?"
        reply = await self._ask(
            "elicitation/create", mode="form", message=message, requestedSchema=form
        )
        accepted = reply["action"] == "accept"
        await self.say(f"You answered: {reply['content']['answer']}" if accepted else "No answer.")

    async def fail(self, message: str) -> None:
        raise RpcError(Reason.INTERNAL_ERROR.code, message or "failing, as asked")

    async def compact(self, _: str) -> None:
        await self.say("Compacted.")

    async def _update(self, kind_of_update: str, **fields: object) -> None:
        update = {"sessionUpdate": kind_of_update, **fields}
        await self._peer.notify("session/update", self._session | {"update": update})

    async def _ask(self, method: str, **params: object) -> JsonObject:
        return msgspec.json.decode(
            await self._peer.call(method, self._session | params), type=JsonObject
        )


_KEYWORDS: dict[str, Callable[[Demo, str], Awaitable[None]]] = {
    "sleep": Demo.sleep,
    "limit": Demo.limit,
    "run": Demo.run,
    "ask": Demo.ask,
    "fail": Demo.fail,
    "/compact": Demo.compact,
}


def _seconds_in(text: str) -> float | None:
    with suppress(ValueError):
        if 0 <= (seconds := float(text)) <= _LONGEST_S:
            return seconds
    return None


async def _write_line(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


async def main() -> None:
    peer = Peer(_write_line)
    demo = Demo(peer)
    async with anyio.create_task_group() as tasks:
        async for line in anyio.wrap_file(sys.stdin.buffer):
            if message := peer.receive(line):
                tasks.start_soon(demo.handle, message)
        tasks.cancel_scope.cancel()


if __name__ == "__main__":
    anyio.run(main)
