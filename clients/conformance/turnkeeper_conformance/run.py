"""Runs cases under names of their own, and removes what they made."""

import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio
from websockets.exceptions import WebSocketException

from turnkeeper_conformance.case import Case, Json, Step
from turnkeeper_conformance.patterns import Mismatch, Variables, brief
from turnkeeper_conformance.player import Player
from turnkeeper_conformance.steps import StepRunner

_ROLES = {
    "owner": "user",
    "editor": "user",
    "viewer": "user",
    "stranger": "user",
    "bot": "bot",
    "harness": "harness",
    "rival": "harness",
}
_FAILURES = (Mismatch, OSError, WebSocketException)


class CannotRun(Exception):
    """The kit couldn't set itself up, or clean up."""


@dataclass(frozen=True)
class Verdict:
    """How one case went. `failure` is None if it passed."""

    case: Case
    seconds: float
    failure: str | None


async def run_cases(
    url: str,
    token: str,
    cases: Iterable[Case],
    timeout: float,
    on_verdict: Callable[[Verdict], None],
) -> None:
    accounts = _Accounts(url, token, timeout)
    try:
        await accounts.create()
        for case in cases:
            started = time.monotonic()
            failure = await _failure_of(case, StepRunner(url, Variables(accounts.known)), timeout)
            on_verdict(Verdict(case, time.monotonic() - started, failure))
            await accounts.remove_work()
    finally:
        with anyio.CancelScope(shield=True):
            await accounts.revoke()


async def _failure_of(case: Case, runner: StepRunner, timeout: float) -> str | None:
    try:
        for number, step in enumerate(case.steps, start=1):
            try:
                with anyio.fail_after((step.within or 0) + timeout):
                    await runner.run(step)
            except _FAILURES as error:
                why = "it didn't happen in time" if isinstance(error, TimeoutError) else error
                return f"step {number}, {_in_words(step)}: {why}"
    finally:
        await runner.close()
    return None


def _in_words(step: Step) -> str:
    doing = {
        "calls": step.call,
        "expects": step.expect or (step.log and "the log"),
        "collects": step.collect,
    }
    return next((f"{step.by} {verb} {what}" for verb, what in doing.items() if what), step.by)


class _Accounts:
    """The temporary names and tokens that cases run under.

    The admin token only makes and revokes them. All else is done, and undone, under those names.
    """

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._prefix = f"conformance-{secrets.token_hex(4)}"
        self._made: list[str] = []
        names = {role: f"{self._prefix}-{role}" for role in (*_ROLES, "passer", "agent", "task")}
        self.known: dict[str, Json] = {**names, "token.admin": token}

    async def create(self) -> None:
        async with self._as("admin") as admin:
            for player, role in _ROLES.items():
                acts_for = {"actsFor": self.known["owner"]} if role == "bot" else {}
                params = {"name": self.known[player], "role": role, **acts_for}
                self.known[f"token.{player}"] = (await _result(admin, "token.create", params))[
                    "token"
                ]
                self._made.append(self.known[player])

    async def remove_work(self) -> None:
        async with self._as("owner") as owner:
            await owner.call("task.stop", {"key": self.known["task"]})
            await owner.call("task.delete", {"key": self.known["task"]})
            for session in (await _result(owner, "session.list", {}))["sessions"]:
                # A faulty server may list other people's.
                if session["owner"] == self.known["owner"]:
                    await owner.call(
                        "session.delete", {"agentSessionId": session["agentSessionId"]}
                    )

    async def revoke(self) -> None:
        if not self._made:
            return
        try:
            await self.remove_work()
        finally:
            async with self._as("admin") as admin:
                for name in (*self._made, self.known["passer"]):
                    await admin.call("token.revoke", {"name": name})

    @asynccontextmanager
    async def _as(self, name: str) -> AsyncIterator[Player]:
        try:
            with anyio.fail_after(self._timeout + 10):
                headers = {"Authorization": f"Bearer {self.known[f'token.{name}']}"}
                player = await Player.open(self._url, headers)
                async with player.socket:
                    yield player
        except _FAILURES as error:
            raise CannotRun(f"as the {name} on {self._url}: {error or 'no answer'}") from error


async def _result(player: Player, method: str, params: Json) -> Json:
    if "result" not in (reply := await player.call(method, params)):
        raise Mismatch(f"{method} was refused: {brief(reply['error']['message'])}")
    return reply["result"]
