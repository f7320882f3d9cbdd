"""Runs one case's steps."""

import json
from contextlib import suppress

import anyio
from msgspec import UNSET
from websockets.exceptions import ConnectionClosed, InvalidStatus

from turnkeeper_conformance.case import Json, Step
from turnkeeper_conformance.patterns import Mismatch, Variables, brief
from turnkeeper_conformance.player import Player
from turnkeeper_conformance.validation import needs_session

_QUIET_S = 0.15
_POLL_S = 0.05


class StepRunner:
    """Holds the connections and the variables of one case.

    A player connects when it first acts. `harness#2` is a second socket of `harness`.
    """

    def __init__(self, url: str, variables: Variables) -> None:
        self._url = url
        self._variables = variables
        self._players: dict[str, Player] = {}
        self._pending: dict[str, tuple[Player, str | int]] = {}

    async def close(self) -> None:
        for player in self._players.values():
            player.socket.transport.abort()

    async def run(self, step: Step) -> None:
        fill, match = self._variables.fill, self._variables.match
        if step.upgrade is not None:
            match(step.status, await self._upgrade_status(fill(step.upgrade)), "the status")
            return
        player = await self._player(step.by)
        if step.call:
            await self._call(player, step.call, step)
        elif step.collect:
            player, request_id = self._pending.pop(step.collect)
            self._check_reply(await player.reply_to(request_id), step)
        elif step.expect:
            await self._expect(player, step.expect, step)
        elif step.log is not None:
            for index, pattern in enumerate(step.log):
                match(pattern, await player.take_from(player.log), f"log[{index}]")
        elif step.quiet:
            await _expect_nothing(player, step.quiet)
        elif step.send is not UNSET:
            await player.socket.send(
                step.send if isinstance(step.send, str) else json.dumps(fill(step.send))
            )
            if step.answer is not UNSET:
                match(
                    step.answer,
                    _in_id_order(await player.take_from(player.unmatched)),
                    "the answer",
                )
        elif step.drop:
            await self._players.pop(step.by).socket.close()
        else:
            with suppress(ConnectionClosed):
                await player.read_until(lambda: False)
            match(step.closed, self._players.pop(step.by).socket.close_code, "the close code")

    async def _player(self, name: str) -> Player:
        if name not in self._players:
            token = self._variables.known.get(f"token.{name.partition('#')[0]}")
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            self._players[name] = await Player.open(self._url, headers)
        return self._players[name]

    async def _upgrade_status(self, headers: dict[str, str]) -> int:
        if "token" in headers:
            headers["Authorization"] = f"Bearer {headers.pop('token')}"
        try:
            await (await Player.open(self._url, headers)).socket.close()
        except InvalidStatus as refusal:
            return refusal.response.status_code
        return 101

    async def _call(self, player: Player, method: str, step: Step) -> None:
        params = (
            {"agentSessionId": "$session"} | step.params if needs_session(method) else step.params
        )
        params = self._variables.fill(params)
        own_id = None if step.id is UNSET else self._variables.fill(step.id)
        left = step.times
        while left:
            request_id = await player.ask(method, params, own_id)
            if step.later:
                self._pending[step.later] = player, request_id
                return
            reply, known = await player.reply_to(request_id), dict(self._variables.known)
            try:
                self._check_reply(reply, step)
                left -= 1
            except Mismatch:
                if not step.until:
                    raise
                self._variables.known = known
                await anyio.sleep(_POLL_S)

    def _check_reply(self, reply: Json, step: Step) -> None:
        wanted, pattern = ("result", step.result) if step.error is None else ("error", step.error)
        if isinstance(step.error, str):
            pattern = {"data": {"reason": step.error, "retryable": False}}
        if wanted not in reply:
            raise Mismatch(
                f"expected {wanted} {brief(step.error or step.result)}, got {brief(reply)}"
            )
        self._variables.match(pattern, reply[wanted], wanted)

    async def _expect(self, player: Player, method: str, step: Step) -> None:
        message = await player.take_from(player.messages[method])
        self._variables.match(step.params, message.get("params"), "params")
        if step.id is not UNSET:
            self._variables.match(step.id, message.get("id"), "id")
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
