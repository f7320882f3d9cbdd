"""A turn as a bot sees it: what was asked, and how to report back."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable
from typing import Any

import anyio
from msgspec import Raw

from turnkeeper_client.link import Link
from turnkeeper_protocol import jsonrpc, methods
from turnkeeper_protocol.attachments import AttachmentGet
from turnkeeper_protocol.changes import Changes
from turnkeeper_protocol.errors import RpcError, check_limit
from turnkeeper_protocol.harness import TurnAsk, TurnStart, TurnUpdate
from turnkeeper_protocol.limits import KIB, LIMITS, MIB
from turnkeeper_protocol.log import omitted
from turnkeeper_protocol.questions import Answer, Question
from turnkeeper_protocol.wire import JsonObject, encode

logger = logging.getLogger(__name__)


_BUFFER_BYTES = 16 * MIB
_BYTES_A_CALL = 256 * KIB
_UPDATES_A_CALL = 1000
# Room for the call or the notification around an update.
_UPDATE_NESTING = LIMITS.nesting - 8


def storable(update: JsonObject, limit: int = LIMITS.update_bytes) -> Raw:
    """The update as JSON, or a marker that says why it was left out."""
    try:
        encoded = encode(update)
        check_limit("the update", len(encoded), limit)
        jsonrpc.check_shape(encoded, nesting=_UPDATE_NESTING, values=LIMITS.values_per_frame // 2)
    except (RpcError, UnicodeEncodeError, RecursionError) as error:
        kind = ascii(update.get("sessionUpdate"))[:100].strip("'")
        encoded = encode(omitted(kind, str(error)))
    return Raw(encoded)


def next_batch(updates: Iterable[Raw]) -> list[Any]:
    """The first few, since other sessions' calls wait behind them on the connection."""
    batch, size = [], 0
    for update in updates:
        batch.append(update)
        size += len(update)
        if size >= _BYTES_A_CALL or len(batch) == _UPDATES_A_CALL:
            break
    return batch


class Turn:
    """The prompt that a bot is running, and the way to send its reply.

    Updates are kept until the server has them, so a turn rides out a dropped connection.
    """

    def __init__(self, link: Link, start: TurnStart) -> None:
        self.start = start
        self.cancelled = anyio.Event()
        # Set it in `prepare` if the bot's `inject` can give this turn more prompts.
        self.can_inject = False
        # Set these in `run` if the bot can do `changes`. They are sent however the turn ends.
        self.changes: Changes | None = None
        self.total_changes: Changes | None = None
        # Set it in `run` to the tokens used so far. It is sent with updates, and at the end.
        self.tokens: int | None = None
        self._link = link
        self._unsent: deque[Raw] = deque()
        self._unsent_bytes = 0
        self._next_seq = 1
        self._added = 0
        self._more = asyncio.Event()
        self._progress = asyncio.Event()
        self._questions = asyncio.Semaphore(LIMITS.open_questions)

    @property
    def prompt(self) -> str:
        """Empty for a `compact`."""
        return self.start.prompt or ""

    async def download(self, uri: str) -> bytes:
        """The file of an attachment whose `uri` starts with `turnkeeper-file:`."""
        wanted = AttachmentGet(self.start.agent_session_id, uri)
        return (await self._link.call(methods.ATTACHMENT_GET, wanted)).data

    async def say(self, text: str) -> None:
        content = {"type": "text", "text": text}
        await self.update({"sessionUpdate": "agent_message_chunk", "content": content})

    async def update(self, update: JsonObject) -> None:
        """Add an ACP session update. This waits only while the server is far behind."""
        while self._unsent_bytes > _BUFFER_BYTES:
            await self._progress.wait()
        self._unsent.append(encoded := storable(update))
        self._unsent_bytes += len(encoded)
        self._added += 1
        self._more.set()

    async def ask(self, question: Question) -> Answer:
        """Wait for a person's answer, or the policy's. Give each question a new UUID."""
        async with self._questions:
            await self.flush()
            ask = TurnAsk(self.start.action_id, question)
            return (await self._link.call(methods.TURN_ASK, ask)).answer

    async def flush(self) -> None:
        """Wait until the server has every update added so far."""
        target = self._added
        while self._added - len(self._unsent) < target:
            await self._progress.wait()

    async def send_updates(self) -> None:
        """The bot runs this beside the turn. What gathers during one call goes in the next."""
        while True:
            if not self._unsent:
                self._more.clear()
                await self._more.wait()
            batch = next_batch(self._unsent)
            try:
                update = TurnUpdate(self.start.action_id, self._next_seq, batch, self.tokens)
                await self._link.call(methods.TURN_UPDATE, update)
                self._next_seq += len(batch)
            except RpcError as error:
                logger.warning("updates of %s were refused: %s", self.start.action_id, error)
            for _ in batch:
                self._unsent_bytes -= len(self._unsent.popleft())
            self._progress.set()
            self._progress.clear()
