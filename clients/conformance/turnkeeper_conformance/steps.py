"""Runs one case's steps."""

from contextlib import suppress

import anyio
import httpx
from msgspec import UNSET
from websockets.exceptions import ConnectionClosed, InvalidStatus

from turnkeeper_conformance.case import Json, Step
from turnkeeper_conformance.http_steps import HttpSteps
from turnkeeper_conformance.patterns import Mismatch, Variables, brief
from turnkeeper_conformance.player import Player, bearer
from turnkeeper_conformance.receiver import Receiver
from turnkeeper_conformance.restarting import restart
from turnkeeper_conformance.target import Target
from turnkeeper_conformance.transcript import Transcript
from turnkeeper_conformance.validation import SchemaMismatch, required_params

_QUIET_S = 0.15
_POLL_S = 0.05
_USUAL_PARAMS = {"agentSessionId": "$session", "key": "$task"}


class StepRunner:
    """Holds the connections and the variables of one case.

    A player connects when it first acts. `harness#2` is a second socket of `harness`.
    """

    def __init__(
        self, target: Target, known: dict[str, Json], client: httpx.AsyncClient, receiver: Receiver
    ) -> None:
        self.transcript = Transcript(known[name] for name in known if name.startswith("token."))
        addresses = {"origin": target.origin, "host": receiver.host, "port": receiver.port}
        self._target = target
        self._variables = Variables(known | addresses)
        self._http = HttpSteps(client, receiver, self._variables, self.transcript)
        self._players: dict[str, Player] = {}
        self._pending: dict[str, tuple[Player, str | int]] = {}

    async def close(self) -> None:
        self._abort_sockets()
        await self._http.close()

    async def run(self, step: Step) -> None:
        """With `until`, a step that doesn't match is taken again for as long as there is time."""
        why = "it didn't happen in time"
        # A restart waits for the command, for the old server's end and for the new one's start.
        waits = 3 if step.restart else 1
        seconds = step.within + (step.sleep or 0) + self._target.timeout * waits
        for _ in range(step.times):
            with anyio.move_on_after(seconds) as waiting:
                while mismatch := await self._attempt(step):
                    why = f"it didn't happen in time. The last try ended with {mismatch}"
                    await anyio.sleep(_POLL_S + step.within / 100 if step.call else 0)
            if waiting.cancelled_caught:
                raise Mismatch(why)

    async def _attempt(self, step: Step) -> Mismatch | None:
        try:
            await self._take(step)
        except Mismatch as mismatch:
            if not step.until or isinstance(mismatch, SchemaMismatch):
                raise
            return mismatch
        return None

    async def _take(self, step: Step) -> None:
        fill, match = self._variables.fill, self._variables.match
        if step.sleep:
            await anyio.sleep(step.sleep)
        elif step.restart and self._target.restart:
            await restart(self._target.restart, self._target, self.transcript)
            self._abort_sockets()
        elif step.upgrade is not None:
            match(step.status or 101, await self._upgrade(fill(step.upgrade)), "the status")
        elif step.http:
            await self._http.request(step.http, step)
        elif step.stream:
            await self._http.open_stream(step.stream, step)
        elif step.event is not UNSET:
            match(step.event, await self._http.next_event(step.by), "the event")
        elif step.posted is not UNSET:
            await self._http.take_post(step)
        elif step.collect in self._http.pending:
            self._http.check(await self._http.pending.pop(step.collect), step)
        elif step.collect:
            player, request_id = self._pending.pop(step.collect)
            self._check_reply(await player.reply_to(request_id), step)
        else:
            await self._play(await self._player(step.by), step)

    async def _play(self, player: Player, step: Step) -> None:
        fill, match = self._variables.fill, self._variables.match
        if step.call:
            await self._call(player, step.call, step)
        elif step.expect:
            await self._expect(player, step.expect, step)
        elif step.respond:
            await player.send(id=fill(step.id), **fill(step.respond))
        elif step.log is not None:
            for index, pattern in enumerate(step.log):
                match(pattern, await player.take_from(player.log), f"log[{index}]")
        elif step.quiet:
            await _expect_nothing(player, step.quiet)
        elif step.send is not UNSET:
            # The server may close the socket before an overlong frame is through.
            with suppress(ConnectionClosed):
                await player.send_frame(fill(step.send))
            if step.answer is not UNSET:
                answer = await player.take_from(player.unmatched)
                match(step.answer, _in_id_order(answer), "the answer")
        elif step.drop:
            await self._players.pop(step.by).socket.close()
        else:
            with suppress(ConnectionClosed):
                await player.read_until(lambda: False)
            match(step.closed, self._players.pop(step.by).socket.close_code, "the close code")

    async def _player(self, name: str) -> Player:
        if name not in self._players:
            headers = bearer(self._variables.known.get(f"token.{name.partition('#')[0]}"))
            self._players[name] = await Player.open(name, self._target, headers, self.transcript)
        return self._players[name]

    def _abort_sockets(self) -> None:
        while self._players:
            self._players.popitem()[1].socket.transport.abort()

    async def _upgrade(self, headers: dict[str, str]) -> int:
        headers |= bearer(headers.pop("token", None))
        try:
            await (await Player.open("", self._target, headers, self.transcript)).socket.close()
        except InvalidStatus as refusal:
            return refusal.response.status_code
        return 101

    async def _call(self, player: Player, method: str, step: Step) -> None:
        usual = {name: _USUAL_PARAMS[name] for name in required_params(method) & {*_USUAL_PARAMS}}
        own_id = None if step.id is UNSET else self._variables.fill(step.id)
        request_id = await player.ask(method, self._variables.fill(usual | step.params), own_id)
        if step.later:
            self._pending[step.later] = player, request_id
        else:
            self._check_reply(await player.reply_to(request_id), step)

    def _check_reply(self, reply: Json, step: Step) -> None:
        wanted, pattern = ("result", step.result) if step.error is None else ("error", step.error)
        if wanted not in reply:
            other = reply.get("error", reply.get("result"))
            raise Mismatch(f"expected {wanted} {brief(pattern)}, got {brief(other)}")
        if isinstance(step.error, str):
            pattern = {"data": {"reason": step.error}}
        self._variables.match(pattern, reply[wanted], wanted)

    async def _expect(self, player: Player, method: str, step: Step) -> None:
        message = await player.take_from(player.messages[method])
        pattern = {"params": step.params} | ({} if step.id is UNSET else {"id": step.id})
        self._variables.match(pattern, {"params": {}} | message, method)
        if step.reply is not None:
            await player.send(id=message.get("id"), **self._variables.fill(step.reply))


async def _expect_nothing(player: Player, what: str) -> None:
    queue = {"log": player.log, "answers": player.unmatched}.get(what, player.messages[what])
    await player.call("hello", {})
    with anyio.move_on_after(_QUIET_S):
        await player.read_until(lambda: bool(queue))
    if queue:
        raise Mismatch(f"expected no more {what}, got {brief(queue[0])}")


def _in_id_order(answer: Json) -> Json:
    """A batch's replies may come in any order."""
    return sorted(answer, key=lambda each: str(each["id"])) if isinstance(answer, list) else answer
